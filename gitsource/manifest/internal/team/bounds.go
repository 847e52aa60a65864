package team

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// This file is what a team's folder may not hold.

// Trespass returns what is wrong, if a document in a team's folder defines, or adds to, what the team does not own alone.
func (t Teams) Trespass(p resolve.Placed) *resource.Problem {
	team := t.At(p.File.Path)
	if team == nil || p.SharedName() != "" {
		return nil
	}
	fail := func(format string, args ...any) *resource.Problem {
		return new(p.Problem(resource.Error, p.Line, "%s is in the folder of team %s, %s", advice.ShownKey(p.Key), advice.Shown(team.Name), fmt.Sprintf(format, args...)))
	}
	rival := slices.IndexFunc(t.rivals[team], func(other *resource.Team) bool { return owns(other, p.Key) })
	switch {
	case document.IsSingleton(p.Kind):
		return fail("and belongs to the platform. Move it outside all teams' folders")
	case owns(team, p.Key) && rival >= 0:
		return fail("and team %s claims it too. Narrow one team's owns", advice.Shown(t.rivals[team][rival].Name))
	case owns(team, p.Key):
		return nil
	case t.Owner(p.Key) != nil:
		return fail("and belongs to team %s. Ask them to define it in %s", advice.Shown(t.Owner(p.Key).Name), t.Owner(p.Key).Path)
	}
	return fail("and belongs to the platform, since the team owns only %s. Use one of those names", cmp.Or(strings.Join(team.Owns, ", "), "what its Team says once that is mended"))
}

// Admits reports whether a file could hold a definition.
func (t Teams) Admits(file string, def resource.Definition) bool {
	p := resolve.Placed{Document: &document.Document{Key: def.Key}, File: &resolve.File{File: gitsource.File{Path: file}}}
	return t.Trespass(p) == nil && t.overreach(p, def.Fields, nil) == nil
}

// Bound gives a definition its team, and fails it if a document in a team's folder allows anything on what the team does not own alone.
func (t Teams) Bound(p resolve.Placed, parts []resolve.Placed, r resolve.Result) resolve.Result {
	if len(t.All) == 0 || r.Failure != nil {
		return r
	}
	if owner := t.At(p.File.Path); owner != nil {
		r.Definition.Team = owner.Name
	} else if owner = t.Owner(p.Key); owner != nil {
		r.Definition.Team = owner.Name
	}
	if !document.IsPrincipal(p.Key) {
		return r
	}
	// What is in effect is judged, so that it does not matter which profile or role it came from.
	own, failure := maps.Clone(r.Definition.Fields), (*resource.Problem)(nil)
	for _, part := range parts {
		failure = cmp.Or(failure, t.overreach(part, part.Base.Fields, part.Base.Lines))
		maps.DeleteFunc(own, func(field, _ string) bool { return part.Base.Mentions(field) })
	}
	if failure = cmp.Or(t.overreach(p, own, r.Definition.Lines), failure); failure != nil {
		return resolve.Result{Failure: failure, Problems: append(r.Problems, *failure)}
	}
	return r
}

func (t Teams) overreach(p resolve.Placed, fields resource.Fields, lines map[string]int) *resource.Problem {
	team := t.At(p.File.Path)
	if team == nil {
		return nil
	}
	for _, acl := range resource.ACLs(fields) {
		prefix, open := acl.Name, acl.Prefixed
		if acl.Name == "*" && !acl.Prefixed {
			prefix, open = "", true
		}
		within := func(pattern string) bool {
			return forPrincipals(pattern) == (acl.Resource == "user") && resource.MatchAny([]string{pattern}, prefix) && (!open || strings.HasSuffix(pattern, "*"))
		}
		owners := t.reached(team, acl, prefix, open)
		if acl.Deny || acl.Resource != resource.ClusterResource && slices.ContainsFunc(team.Owns, within) && len(owners) == 0 {
			continue
		}
		way := "Ask the platform to define that access outside all teams' folders"
		if len(owners) > 0 && acl.Resource == "topic" {
			way = "Ask them to add " + advice.Shown(p.Name) + " to the topic's readers or writers"
		}
		return new(p.Problem(resource.Error, max(lines[acl.Field()], p.Line), "team %s cannot give %s the ACL %s, which reaches what belongs to %s. %s",
			advice.Shown(team.Name), advice.Shown(p.Name), advice.Shown(acl.String()), cmp.Or(strings.Join(owners[:min(len(owners), 5)], ", "), "the platform"), way))
	}
	return nil
}

// reached names the other teams that own something which an entry covers.
func (t Teams) reached(team *resource.Team, acl resource.ACL, prefix string, open bool) (owners []string) {
	for _, other := range t.All {
		covers := func(pattern string) bool {
			if !open {
				return resource.MatchAny([]string{pattern}, prefix)
			}
			return overlap(pattern, prefix+"*")
		}
		if other != team && acl.Resource != resource.ClusterResource && slices.ContainsFunc(other.Owns, func(pattern string) bool {
			return forPrincipals(pattern) == (acl.Resource == "user") && covers(pattern)
		}) {
			owners = append(owners, "team "+advice.Shown(other.Name))
		}
	}
	return owners
}

// Shared is the profiles and ConfigMaps that definitions can use. A team's own are for its folder alone.
type Shared struct {
	teams  Teams
	byTeam map[*resource.Team]resolve.Shared
}

// Share sorts shared documents by who can see them.
func (t Teams) Share(all []resolve.Placed) Shared {
	s := Shared{t, map[*resource.Team]resolve.Shared{nil: {}}}
	for _, inTeam := range []bool{false, true} {
		for _, p := range all {
			team := t.At(p.File.Path)
			if inTeam != (team != nil) {
				continue
			} else if s.byTeam[team] == nil {
				s.byTeam[team] = maps.Clone(s.byTeam[nil])
			}
			s.byTeam[team][p.SharedName()] = append(slices.Clip(s.byTeam[team][p.SharedName()]), p)
		}
	}
	return s
}

// For returns those that a document can see.
func (s Shared) For(p resolve.Placed) resolve.Shared {
	if own := s.byTeam[s.teams.At(p.File.Path)]; own != nil {
		return own
	}
	return s.byTeam[nil]
}

// Confine keeps each rule in a team's folder to that folder.
func (t Teams) Confine(rules []resource.Rule) []resource.Rule {
	for i, rule := range rules {
		if team := t.At(rule.File); team != nil {
			rules[i].Within = team.Path + "/"
		}
	}
	return rules
}
