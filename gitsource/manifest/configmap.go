package manifest

import (
	"fmt"
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// configMapKind is the kind of Jikkou's shared settings. Unlike a profile's, they win over the definition's own.
const configMapKind = "ConfigMap"

// sharedKind is the kind of the documents that a Jikkou definition names: a principal's roles act as ConfigMaps do.
func (d *document) sharedKind() string {
	if isPrincipal(d.Key) {
		return roleKind
	}
	return configMapKind
}

// sharedNameOf keeps their names apart from those of the profiles that they are held with.
func (d *document) sharedNameOf(name string) string { return d.sharedKind() + " " + name }

// overlayConfigMaps gives a definition the settings of each ConfigMap that it names, the last winning.
func (all profiles) overlayConfigMaps(p placed, def *resource.Definition) (problems []resource.Problem, failure *resource.Problem) {
	for _, name := range p.configMaps {
		found := all[p.sharedNameOf(name)]
		if len(found) == 1 {
			for _, problem := range found[0].ifUsed {
				problems = append(problems, found[0].locate(problem))
			}
		}
		if fault := configMapFault(found); fault != "" {
			problem := p.problem(resource.Error, p.configMapsLine, "%s uses %s %s, which %s", shownKey(p.Key), p.sharedKind(), shown(name), fault)
			return append(problems, problem), &problem
		}
		maps.Copy(def.Fields, found[0].base.fields)
		maps.DeleteFunc(def.Lines, func(field string, _ int) bool { return found[0].base.mentions(field) })
	}
	return problems, nil
}

func configMapFault(found []placed) string {
	switch {
	case len(found) == 0:
		return "is not defined. Add it under the cluster's path"
	case len(found) > 1:
		return fmt.Sprintf("is defined at both %s and %s. Remove one", found[0], found[1])
	case found[0].base.failure != nil:
		return fmt.Sprintf("has an error at %s:%d. Fix that first", found[0].file.Path, found[0].base.failure.Line)
	}
	return ""
}

// configMapWith returns the ConfigMap that gives a definition a field, if one does.
func (all profiles) configMapWith(p placed, field string) (placed, bool) {
	for _, name := range slices.Backward(p.configMaps) {
		if found := all[p.sharedNameOf(name)]; len(found) == 1 && found[0].base.mentions(field) {
			return found[0], true
		}
	}
	return placed{}, false
}
