package manifest

import (
	"path"
	"slices"

	"topicsync/reconcile/resource"
)

// Other tools spread a principal over several documents, none of which need be its
// definition. Those are parts; where there is nothing else, the first stands in for one.

func isPrincipal(key resource.Key) bool { return key.Kind == resource.Principal.Name }

func principalKey(name string) resource.Key {
	return resource.Key{Kind: resource.Principal.Name, Name: name}
}

// leadParts returns the first part of each principal that has no definition, and takes it from the parts.
func (s *Set) leadParts(definitions []placed) (leaders []placed) {
	if len(s.parts) == 0 {
		return nil
	}
	defined := map[resource.Key]bool{}
	for _, p := range definitions {
		defined[p.Key] = isPrincipal(p.Key)
	}
	for _, key := range resource.SortedKeys(s.parts) {
		if isPrincipal(key) && !defined[key] {
			leaders, s.parts[key] = append(leaders, s.parts[key][0]), s.parts[key][1:]
		}
	}
	return leaders
}

// leaderless takes out the parts of principals that have no definition anywhere.
// With no configuration to go by, those in one folder for one cluster belong together.
func leaderless(documents []placed) (others []placed, groups [][]placed) {
	defined, places := map[resource.Key]bool{}, map[[3]string]int{}
	for _, p := range documents {
		if isPrincipal(p.Key) && !p.isPart {
			defined[p.Key] = true
		}
	}
	for _, p := range documents {
		if !isPrincipal(p.Key) || defined[p.Key] {
			others = append(others, p)
			continue
		}
		id := [3]string{p.Name, p.wants, path.Dir(p.file.Path)}
		if _, seen := places[id]; !seen {
			places[id], groups = len(groups), append(groups, nil)
		}
		groups[places[id]] = append(groups[places[id]], p)
	}
	return others, groups
}

// asPrincipal gives a principal its parts' settings, and refuses the fields that its name cannot have.
// One that has only parts leaves alone the section that none of them could hold.
func (r resolution) asPrincipal(p placed, parts []placed) resolution {
	if r.failure != nil || !isPrincipal(p.Key) {
		return r
	}
	def, all := *r.definition, append([]placed{p}, parts...)
	for _, doc := range all {
		if doc.isPart {
			doc.base.apply(&def)
		}
	}
	if p.isPart && !slices.ContainsFunc(all, func(doc placed) bool { return doc.format.acls != nil }) {
		def.IgnoreFields = slices.Concat(def.IgnoreFields, []string{resource.ACLPrefix + "*"})
	} else if p.isPart && !slices.ContainsFunc(all, func(doc placed) bool { return doc.format.acls == nil }) {
		def.IgnoreFields = slices.Concat(def.IgnoreFields, []string{resource.QuotaPrefix + "*"})
	}
	for _, field := range sortedKeys(def.Fields) {
		if err := resource.CheckPrincipalField(p.Name, field, def.Fields[field]); err != nil {
			problem := p.problem(resource.Error, max(def.Lines[field], p.line), "%v", err)
			return resolution{failure: &problem, problems: append(r.problems, problem)}
		}
	}
	r.definition = &def
	return r
}
