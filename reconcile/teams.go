package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"topicsync/reconcile/internal/access"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file is what teams and grants mean for a pass.

// TeamReport is where a team stands on one cluster.
type TeamReport struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	// Use counts what Git defines. A figure of Budget is -1 if there is no limit.
	Use       resource.Use `json:"use"`
	Budget    resource.Use `json:"budget"`
	Channel   string       `json:"notify,omitempty"`
	Discovery *Review      `json:"discovery,omitempty"`
}

// Teams returns those of every cluster on the tracked branch. It asks no broker.
func (r *Reconciler) Teams(ctx context.Context) ([]*resource.Team, error) {
	r.running.Lock()
	defer r.running.Unlock()
	snap, err := r.snapshot(ctx, Options{})
	if err != nil {
		return nil, err
	}
	return snap.Catalog.Teams(), nil
}

func (p *pass) teamReports() (all []TeamReport) {
	for _, t := range p.set.Teams() {
		all = append(all, TeamReport{p.Name, t.Name, p.sorted.use[t.Name], t.Budget, t.Notify, shownReview(p.record.DiscoveryOf(t.Name))})
	}
	return all
}

// teamOf names the owner of a resource, or returns "".
func (p *pass) teamOf(key resource.Key) string {
	if owner := p.set.Owner(key); owner != nil {
		return owner.Name
	}
	return ""
}

// keepToBudgets blocks each write that would take its team further past its budget.
// Use is what has been applied, so that one definition too many holds up none that fit.
func (p *pass) keepToBudgets(s *stock, all []*review.Planned) {
	var used map[string]resource.Use
	for _, step := range all {
		if len(step.Step.Set) == 0 || step.Definition == nil || step.Definition.Team == "" || alreadyAnnounced(step) {
			continue
		}
		before, after := resource.UseOf(step.Kind, step.Live.Fields), resource.UseOf(step.Kind, step.Definition.Fields)
		growth := after
		if _, grows := step.Step.Set[resource.Partitions]; step.Live.Found && grows {
			growth = resource.Use{Partitions: after.Partitions - before.Partitions}
		} else if step.Live.Found || onlyRestores(step) {
			continue
		}
		if used == nil {
			used = appliedUse(s)
		}
		team := p.set.Owner(step.Key)
		total := used[team.Name].Plus(growth)
		switch over := "It would give team %s %d %s on %s, and its budget is %d. Remove some, or ask for the budget in %s to be raised."; {
		case growth.Topics > 0 && team.Budget.Topics >= 0 && total.Topics > team.Budget.Topics:
			veto(step, fmt.Sprintf(over, team.Name, total.Topics, "topics", p.Name, team.Budget.Topics, team.File))
		case growth.Partitions > 0 && team.Budget.Partitions >= 0 && total.Partitions > team.Budget.Partitions:
			veto(step, fmt.Sprintf(over, team.Name, total.Partitions, "partitions", p.Name, team.Budget.Partitions, team.File))
		default:
			used[team.Name] = total
		}
	}
}

func appliedUse(s *stock) map[string]resource.Use {
	used := map[string]resource.Use{}
	for _, d := range s.defined {
		if e := d.item.Entry; e != nil && e.Standing != plan.Creating {
			used[d.Team] = used[d.Team].Plus(resource.UseOf(d.Kind, e.Declared))
		} else if d.listed {
			used[d.Team] = used[d.Team].Plus(resource.UseOf(d.Kind, d.Fields))
		}
	}
	return used
}

// grantsChanged returns the grants that a step gives or takes away.
func grantsChanged(s *review.Planned) (acls []resource.ACL) {
	for _, diff := range s.Step.Diffs {
		granted := s.Definition != nil && slices.Contains(s.Definition.Granted, diff.Field) || s.Entry != nil && slices.Contains(s.Entry.Granted, diff.Field)
		if acl, _ := resource.ParseACL(diff.Field); granted && diff.Outcome == plan.Write {
			acls = append(acls, acl)
		}
	}
	return acls
}

// grantVeto keeps a topic that cannot be read from passing for one that has no readers.
func (p *pass) grantVeto(s *review.Planned) string {
	for _, acl := range grantsChanged(s) {
		topic := resource.Key{Kind: resource.Topic.Name, Name: acl.Name}
		if file := cmp.Or(p.brokenPlace(topic, p.record.Get(topic).Entry), p.set.SkippedMention(topic.Name)); file != "" && p.definition(topic) == nil && !s.Step.Set[acl.Field()].IsSet {
			return "It is left as it is until " + file + ", which may give it access to " + topic.Name + ", can be read."
		} else if !p.inScope(topic) && s.Step.Set[acl.Field()].IsSet {
			return topic.String() + " names it among its readers or writers, and is out of this cluster's scope. Change include or exclude, or name the topic's clusters with clusters:."
		}
	}
	return ""
}

// sayGrants words what a step's grants let a principal do, going by all of its own ACLs.
func sayGrants(s *review.Planned) (sentences []string) {
	changed := grantsChanged(s)
	if len(changed) == 0 {
		return nil
	}
	after := resource.Fields{}
	maps.Copy(after, s.Live.Fields)
	for field, v := range s.Step.Set {
		after.Put(field, v)
	}
	acls := access.ACLs{s.Name: resource.ACLs(after)}
	for _, acl := range changed {
		verb := map[string]string{"read": "read", "write": "write to"}[acl.Operation]
		can := len(acls.Who(access.Request{Operation: acl.Operation, Resource: "topic", Name: acl.Name})) > 0
		how := map[[2]bool]string{{true, true}: "%s can now %s %s", {true, false}: "%s still cannot %s %s, since an ACL denies it",
			{false, false}: "%s can no longer %s %s", {false, true}: "%s can still %s %s, through another ACL"}[[2]bool{s.Step.Set[acl.Field()].IsSet, can}]
		if verb != "" {
			sentences = append(sentences, fmt.Sprintf(how, s.Name, verb, acl.Name))
		}
	}
	return sentences
}

// OfTeam returns the report of one team's resources, and of the problems in their files or in no file.
func (r Report) OfTeam(team string) Report {
	files := map[string]bool{"": true}
	r.Resources = slices.DeleteFunc(slices.Clone(r.Resources), func(res Resource) bool {
		files[res.File] = files[res.File] || res.Team == team
		return res.Team != team
	})
	r.Teams = slices.DeleteFunc(slices.Clone(r.Teams), func(t TeamReport) bool { return t.Name != team })
	r.Problems = slices.DeleteFunc(slices.Clone(r.Problems), func(p resource.Problem) bool { return !files[p.File] && r.TeamAt(p.File) != team })
	if r.Summary, r.Released = (Summary{}), nil; len(r.Teams) == 0 && len(r.Clusters) > 0 {
		r.fail("--team: no team is named %q", team)
	}
	r.Clusters = slices.Clone(r.Clusters)
	for i := range r.Clusters {
		r.Clusters[i].Discovered, r.Clusters[i].Discovery, r.Clusters[i].Internal = 0, nil, 0
	}
	r.finish()
	return r
}

// TeamAt names the team whose folder holds a file, or returns "".
func (r Report) TeamAt(file string) string {
	for folder := path.Dir(file); folder != path.Dir(folder); folder = path.Dir(folder) {
		if team := r.folders[folder]; team != "" {
			return team
		}
	}
	return ""
}
