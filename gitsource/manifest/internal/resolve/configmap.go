package resolve

import (
	"fmt"
	"maps"
	"slices"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/reconcile/resource"
)

// overlayConfigMaps gives a definition the settings of each ConfigMap that it names, the last winning.
func (all Shared) overlayConfigMaps(p Placed, def *resource.Definition) (problems []resource.Problem, failure *resource.Problem) {
	for _, name := range p.ConfigMaps {
		found := all[p.SharedNameOf(name)]
		if len(found) == 1 {
			for _, problem := range found[0].ProblemsIfUsed {
				problems = append(problems, found[0].locate(problem))
			}
		}
		if fault := configMapFault(found); fault != "" {
			problem := p.Problem(resource.Error, p.ConfigMapsLine, "%s uses %s %s, which %s", advice.ShownKey(p.Key), p.SharedKind(), advice.Shown(name), fault)
			return append(problems, problem), &problem
		}
		maps.Copy(def.Fields, found[0].Base.Fields)
		maps.DeleteFunc(def.Lines, func(field string, _ int) bool { return found[0].Base.Mentions(field) })
	}
	return problems, nil
}

func configMapFault(found []Placed) string {
	switch {
	case len(found) == 0:
		return "is not defined. Add it under the cluster's path"
	case len(found) > 1:
		return fmt.Sprintf("is defined at both %s and %s. Remove one", found[0], found[1])
	case found[0].Base.Failure != nil:
		return fmt.Sprintf("has an error at %s:%d. Fix that first", found[0].File.Path, found[0].Base.Failure.Line)
	}
	return ""
}

// ConfigMapWith returns the ConfigMap that gives a definition a field, if one does.
func (all Shared) ConfigMapWith(p Placed, field string) (Placed, bool) {
	for _, name := range slices.Backward(p.ConfigMaps) {
		if found := all[p.SharedNameOf(name)]; len(found) == 1 && found[0].Base.Mentions(field) {
			return found[0], true
		}
	}
	return Placed{}, false
}
