package native

import (
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var ruleKeys = []string{"kind", "name", "description", "clusters", "match", "require", "message", "severity"}

func IsRule(root *yamldoc.Node) bool {
	kind := root.Get("kind")
	return kind != nil && kind.Text == resource.RuleKind
}

// AddRule keeps a rule with an error too, since leaving it out would let through what it forbids.
func AddRule(c *document.Content, root *yamldoc.Node) {
	r := &document.Reader{Kind: &resource.Kind{Name: resource.RuleKind}, Layer: &document.Layer{}}
	rule := resource.Rule{Line: root.Line, Severity: resource.Error}
	rule.Name, _ = required(r, root, "name", "Add one")
	rule.Require, _ = required(r, root, "require", "Add the condition that definitions must meet")
	for _, e := range root.Entries {
		switch key := e.Key.Text; key {
		case "require":
			rule.RequireLine = e.Key.Line
		case "match":
			rule.Match, _ = r.Text(e)
			rule.MatchLine = e.Key.Line
		case "message":
			rule.Message, _ = r.Text(e)
		case "severity":
			if r.Choice(e, string(resource.Error), string(resource.Warning)) == string(resource.Warning) {
				rule.Severity = resource.Warning
			}
		case "clusters":
			var scope document.Document
			readClusters(r, &scope, e)
			rule.Clusters = scope.Clusters
		default:
			if !readIdentity(r, e) {
				r.Fail(e.Key.Line, "%s is not a field of a Rule. %s", advice.Shown(key), advice.Among(key, ruleKeys))
			}
		}
	}
	rule.Message, rule.Invalid = strings.TrimSpace(rule.Message), r.Layer.Failure != nil
	c.Rules, c.Problems = append(c.Rules, rule), append(c.Problems, r.Problems...)
}
