package manifest

import (
	"slices"
	"strconv"
	"strings"

	"topicsync/reconcile/resource"
)

// ceilings lists the fields that a broker lets exceed another, though the resource then cannot work.
var ceilings = []struct{ kind, field, ceiling, otherwise string }{
	{resource.Topic.Name, "config.min.insync.replicas", resource.ReplicationFactor, "producers that ask for all replicas can be refused"},
}

// checkCeilings only warns, because live resources like this exist and their definitions must load.
func checkCeilings(p placed, def *resource.Definition) []resource.Problem {
	var problems []resource.Problem
	for _, rule := range ceilings {
		value, ceiling := def.Fields[rule.field], def.Fields[rule.ceiling]
		if rule.kind != def.Kind || value == "" || ceiling == "" || number(value) <= number(ceiling) {
			continue
		}
		problems = append(problems, p.problem(resource.Warning, max(def.Lines[rule.field], def.Lines[rule.ceiling], def.Line),
			"%s has %s %s and %s %s, so %s. Lower the first or raise the second",
			shownKey(def.Key), resource.ShortName(rule.field), value, rule.ceiling, ceiling, rule.otherwise))
	}
	return problems
}

// number reads a value that Field.Parse has already accepted.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// checkIgnoreFields refuses a misspelt field, since the one meant would be written to.
func checkIgnoreFields(r *reader, line int) {
	for _, pattern := range r.layer.ignoreFields {
		covers := func(f *resource.Field) bool { return resource.IgnoresField([]string{pattern}, f.Name) }
		if r.overwhelmed(line) || strings.ContainsAny(pattern, "*?") || slices.ContainsFunc(r.kind.Fields, covers) {
			continue
		}
		if meant := mistakenSetting(r.kind, pattern); meant != nil {
			r.fail(line, "ignoreFields has %s, which is not a field. Did you mean %s?", shown(pattern), meant.Name)
		}
	}
}

// checkScope warns of the clusters that a definition names to no effect.
// They are not errors, because several controllers can share a repository.
func (c *Catalog) checkScope(p placed) {
	check := func(name string, line int) {
		switch cluster, configured := c.cluster(name); {
		case !configured:
			c.report(p.problem(resource.Warning, line, "cluster %s is not in the configuration. %s",
				shown(name), advise(name, c.clusterNames(), "Correct the name, unless another controller has that cluster")))
		case p.allows(name) && !p.appliesTo(cluster, p.file.Path):
			c.report(p.problem(resource.Warning, line, "this has no effect on cluster %s: the file is outside its path, or its broker has no %s. Move the file, or remove the name", name, p.Kind))
		}
	}
	for _, name := range p.clusters {
		check(name, p.clustersLine)
	}
	for name, override := range p.overrides {
		check(name, override.line)
	}
}

func checkOverrides(p placed) []resource.Problem {
	var problems []resource.Problem
	for name, override := range p.overrides {
		if !p.allows(name) {
			problems = append(problems, p.problem(resource.Warning, override.line, "the override for %s has no effect, because clusters leaves it out. Add it there, or remove the override", shown(name)))
		}
	}
	return problems
}
