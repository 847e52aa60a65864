package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"topicsync/gitsource/manifest"
	"topicsync/provider"
	"topicsync/reconcile/hold"
	"topicsync/reconcile/internal/access"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
)

// This file reads who has access.

// Access is who can do what on a topic, or what a principal can do.
type Access struct {
	// Allowed has had what is denied taken out, wherever that is all that an entry covers.
	Allowed []Entry `json:"access"`
	Denied  []Entry `json:"denials"`
	// Caveats says what the answer cannot know.
	Caveats  []string           `json:"caveats"`
	Problems []resource.Problem `json:"-"`
}

// Entry is what one ACL or permission means for one principal or role.
type Entry struct {
	Cluster    string   `json:"cluster"`
	Principal  string   `json:"principal"`
	Resource   string   `json:"resource"`
	Name       string   `json:"name"`
	Operations []string `json:"operations"`
	// Via is the entry, and where it is defined. File is empty if Git does not have it.
	Via  string `json:"via"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Access answers for a topic, a principal or a role: from the live clusters or, with a time, from their records.
func (r *Reconciler) Access(ctx context.Context, cluster, name string, at time.Time) (a Access) {
	a.Problems = r.askEach(ctx, cluster, func(p *pass) ([]resource.Problem, error) { return p.access(ctx, name, at, &a) })
	slices.Sort(a.Caveats)
	a.Caveats = slices.Compact(a.Caveats)
	return a
}

var caveats = map[string]string{
	resource.Kafka:  "Super users can do everything, and the brokers do not say who they are. With allow.everyone.if.no.acl.found, so can anyone on what no ACL covers.",
	resource.Pulsar: "Super users can do everything, and are not listed. A role with a * stands for others only if the brokers allow wildcards.",
}

func (p *pass) access(ctx context.Context, name string, at time.Time, a *Access) (problems []resource.Problem, err error) {
	var state access.State
	var keys []resource.Key
	if at.IsZero() {
		var inventory provider.Inventory
		if inventory, err = p.list(ctx); err == nil {
			keys = inventory.Keys
			state, err = p.liveAccess(ctx, keys, pulsarSubject(keys, name))
		}
	} else {
		state, err = p.recordedAccess(ctx, at, a)
		keys = resource.SortedKeys(state)
	}
	if err != nil {
		return nil, fmt.Errorf("who has access on %s cannot be read: %w", p.Name, err)
	}
	rows := accessRows(p.Broker, state, keys, name)
	if p.Broker == resource.Kafka && at.IsZero() && !strings.Contains(name, ":") && !slices.Contains(keys, resource.Key{Kind: resource.Topic.Name, Name: name}) {
		problems = append(problems, p.problem(resource.Warning, "%s lists no topic %s, so this is the access that one would have. A principal's name starts with its type, as in User:%[2]s", p.Name, name))
	}
	for _, row := range rows {
		if entry := entryOf(p.Name, p.set, row); row.Denies {
			a.Denied = append(a.Denied, entry)
		} else {
			a.Allowed = append(a.Allowed, entry)
		}
	}
	a.Caveats = append(a.Caveats, caveats[p.Broker])
	return problems, nil
}

func accessRows(broker string, state access.State, keys []resource.Key, name string) (rows []access.Row) {
	switch subject := pulsarSubject(keys, name); {
	case broker == resource.Kafka && strings.Contains(name, ":"):
		return state.About(resource.Key{Kind: resource.Principal.Name, Name: name})
	case broker == resource.Kafka:
		return state.About(resource.Key{Kind: resource.Topic.Name, Name: name})
	case len(subject) > 0:
		return state.About(subject[0])
	}
	for _, key := range keys {
		rows = append(rows, slices.DeleteFunc(state.OnPulsar(key), func(row access.Row) bool { return !resource.MatchAny([]string{row.Principal}, name) })...)
	}
	return rows
}

// pulsarSubject returns the topic or namespace that a name means, with what holds it, or nothing if it is a role's.
func pulsarSubject(keys []resource.Key, name string) []resource.Key {
	topic := resource.Key{Kind: resource.PulsarTopic.Name, Name: resource.PulsarTopic.Normalize(name)}
	if namespace := (resource.Key{Kind: resource.PulsarNamespace.Name, Name: name}); slices.Contains(keys, namespace) {
		return access.Lineage(namespace)
	} else if slices.Contains(keys, topic) || strings.HasPrefix(name, resource.PersistentScheme) {
		return access.Lineage(topic)
	}
	return nil
}

func entryOf(cluster string, set *manifest.Set, row access.Row) Entry {
	e := Entry{Cluster: cluster, Principal: row.Principal, Resource: row.Resource, Name: row.Name, Operations: row.Operations}
	acl, isACL := resource.ParseACL(row.Field)
	if e.Via = row.Field + " of " + row.Holder.String(); isACL {
		e.Via = acl.String()
	}
	if isACL && row.Holder.Name != row.Principal {
		e.Via += " for " + row.Holder.Name
	}
	def := set.Definitions[row.Holder]
	switch {
	case def == nil || !def.Fields.Get(row.Field).IsSet:
		e.Via += ", not in Git"
		return e
	case slices.Contains(def.Granted, row.Field):
		def = set.Definitions[resource.Key{Kind: resource.Topic.Name, Name: acl.Name}]
		e.Via += ", by the topic's readers or writers"
	}
	e.File, e.Line = def.File, cmp.Or(def.Lines[row.Field], def.Line)
	e.Via += fmt.Sprintf(", at %s:%d", e.File, e.Line)
	return e
}

// liveAccess reads what gives access, in scope or not: every principal or, on Pulsar, some resources or else all.
func (c *Cluster) liveAccess(ctx context.Context, listed, some []resource.Key) (access.State, error) {
	if c.Broker == resource.Kafka {
		// With no right to read ACLs none is listed, and only asking for one shows why.
		everyone := resource.Key{Kind: resource.Principal.Name, Name: access.Everyone}
		some = append(slices.DeleteFunc(slices.Clone(listed), func(key resource.Key) bool { return key.Kind != everyone.Kind || key == everyone }), everyone)
	} else if some == nil {
		some = listed
	}
	var query provider.Query
	for _, key := range some {
		query.Wanted = append(query.Wanted, provider.Want{Key: key})
	}
	lives, err := c.ask(ctx, query)
	state := access.State{}
	for i, live := range lives {
		if reason := cmp.Or(live.Unreadable, live.WhyUnread(resource.ACLPrefix+"any"), live.WhyUnread(resource.PermissionsPrefix+"any")); reason != "" {
			return nil, errors.New(strings.TrimPrefix(reason, "its ACLs cannot be read: "))
		}
		state[some[i]] = live.Fields
	}
	return state, err
}

// recordedAccess returns the values that the record had last seen by some time, and turns the pass to the definitions of then.
func (p *pass) recordedAccess(ctx context.Context, at time.Time, a *Access) (access.State, error) {
	var oldest time.Time
	for commit, err := range p.history.Line(ctx, p.record.Tip()) {
		if oldest = commit.Time; err == nil && commit.Time.After(at) {
			continue
		}
		var then *record.Record
		if err == nil {
			then, err = (&record.Store{Git: p.cfg.Git, Branch: p.store.Branch}).Load(commit.ID)
		}
		if err != nil {
			return nil, err
		}
		state := access.State{}
		for key, item := range then.All() {
			if item.Entry != nil {
				state[key] = item.Entry.LastSeen()
			}
		}
		if p.set, err = p.setAt(then.Commit); err != nil {
			p.set, a.Caveats = &manifest.Set{}, append(a.Caveats, "The definitions of that time are no longer in the repository, so nothing is shown as being in Git.")
		}
		a.Caveats = append(a.Caveats, fmt.Sprintf("For %s this is the record as saved at %s. It cannot know of what topicsync did not manage then, of the ACLs of "+
			"a principal that only readers and writers named, of ignored fields, or of a hand change that no pass had seen.", p.Name, hold.Moment(commit.Time)))
		return state, nil
	}
	if oldest.IsZero() {
		return nil, errors.New("it has no record yet")
	}
	return nil, errors.New("its record begins at " + hold.Moment(oldest))
}

// whoMayChange returns the principals or roles that are allowed to change some fields, super users aside.
func (p *pass) whoMayChange(ctx context.Context, s *stock, keys []resource.Key, fields []string) (names []string, err error) {
	tenants := map[resource.Key]bool{}
	for _, key := range keys {
		if holders := access.Lineage(key)[1:]; len(holders) > 0 {
			tenants[holders[len(holders)-1]] = true
		}
	}
	state, err := p.liveAccess(ctx, s.Keys, slices.AppendSeq([]resource.Key{}, maps.Keys(tenants)))
	acls := state.ACLs()
	for _, key := range keys {
		for _, field := range fields {
			names = append(names, acls.Who(access.ToChange(key, field))...)
		}
	}
	for tenant := range tenants {
		names = append(names, resource.Members(state[tenant][resource.AdminRoles])...)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}
