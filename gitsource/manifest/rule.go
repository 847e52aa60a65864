package manifest

import (
	"path"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
	"topicsync/reconcile/rule"
)

var ruleKeys = []string{"kind", "name", "description", "clusters", "match", "require", "message", "severity"}

func isRule(root *yamldoc.Node) bool {
	kind := root.Get("kind")
	return kind != nil && kind.Text == resource.RuleKind
}

// addRule keeps a rule with an error too, since leaving it out would let through what it forbids.
func (c *content) addRule(root *yamldoc.Node) {
	r := &reader{kind: &resource.Kind{Name: resource.RuleKind}, layer: &layer{}}
	rule := resource.Rule{Line: root.Line, Severity: resource.Error}
	rule.Name, _ = required(r, root, "name", "Add one")
	rule.Require, _ = required(r, root, "require", "Add the condition that definitions must meet")
	for _, e := range root.Entries {
		switch key := e.Key.Text; key {
		case "require":
			rule.RequireLine = e.Key.Line
		case "match":
			rule.Match, _ = r.text(e)
			rule.MatchLine = e.Key.Line
		case "message":
			rule.Message, _ = r.text(e)
		case "severity":
			if r.choice(e, string(resource.Error), string(resource.Warning)) == string(resource.Warning) {
				rule.Severity = resource.Warning
			}
		case "clusters":
			var scope document
			readClusters(r, &scope, e)
			rule.Clusters = scope.clusters
		default:
			if !readIdentity(r, e) {
				r.fail(e.Key.Line, "%s is not a field of a Rule. %s", shown(key), adviseAmong(key, ruleKeys))
			}
		}
	}
	rule.Message, rule.Invalid = strings.TrimSpace(rule.Message), r.layer.failure != nil
	c.rules, c.problems = append(c.rules, rule), append(c.problems, r.problems...)
}

// placedRules returns a file's rules. A broken file that seems to hold one stands in for it.
func (f *file) placedRules() []resource.Rule {
	rules := slices.Clone(f.rules)
	if f.broken && f.mentions("require") && (f.mentions(resource.RuleKind) || f.mentions("match") || f.mentions("message")) {
		rules = append(rules, resource.Rule{Name: "in a broken file", Line: 1, Severity: resource.Error, Invalid: true})
	}
	for i := range rules {
		rules[i].File = f.Path
	}
	return rules
}

// enforceLikelyRules gives each definition its rules when there are no cluster paths to go
// by. A rule is for the definitions in and below its folder or, if there are none, for all.
func (r *Report) enforceLikelyRules(files []file) {
	for i := range files {
		rules, folder := files[i].placedRules(), path.Dir(files[i].Path)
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
