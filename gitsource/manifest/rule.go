package manifest

import (
	"path"
	"slices"

	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/gitsource/manifest/internal/team"
	"topicsync/reconcile/resource"
	"topicsync/reconcile/rule"
)

// enforceLikelyRules gives each definition its rules when there are no cluster paths to go
// by. A rule is for the definitions in and below its folder or, if there are none, for all.
func (r *Report) enforceLikelyRules(files []resolve.File, teams team.Teams) {
	for i := range files {
		rules, folder := teams.Confine(files[i].PlacedRules()), path.Dir(files[i].Path)
		if len(rules) == 0 {
			continue
		}
		below := func(def Resolved) bool { return inside(folder, def.File) }
		local := slices.ContainsFunc(r.Definitions, below)
		r.enforce(rules, func(def Resolved) bool { return !local || below(def) })
	}
}

func (r *Report) enforce(rules []resource.Rule, covers func(Resolved) bool) {
	set, problems := rule.Compile(rules)
	r.Problems = append(r.Problems, problems...)
	for i := 0; i < len(r.Definitions) && !set.Empty(); i++ {
		def := &r.Definitions[i]
		if def.Invalid != nil || !covers(*def) {
			continue
		}
		for _, problem := range set.Problems(def.Cluster, &def.Definition) {
			if r.Problems = append(r.Problems, problem); problem.Severity == resource.Error {
				def.Breach = problem.Message
			}
		}
	}
}
