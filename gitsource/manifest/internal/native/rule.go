package native

import (
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// RuleKeys describes the keys that only a rule has.
var RuleKeys = []*resource.Field{
	{Name: "match", Doc: "Which definitions the rule is for. Omitted, all."},
	{Name: "require", Doc: "The condition that they must meet."},
	{Name: "message", Doc: "What to say of one that does not."},
	severityKey,
}

var severityKey = &resource.Field{
	Name: "severity", Type: resource.Enum, Choices: []string{string(resource.Error), string(resource.Warning)},
	Doc: "Whether breaking the rule is an error, which is the default.",
}

// readRule keeps a rule with an error too, since leaving it out would let through what it forbids.
func readRule(r *document.Reader, root *yamldoc.Node) *document.Document {
	r.Kind, r.Layer = &resource.Kind{Name: resource.RuleKind}, &document.Layer{}
	rule := resource.Rule{Line: root.Line, Severity: resource.Error}
	rule.Name, _ = required(r, root, NameKey.Name, "Add one")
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
		case severityKey.Name:
			if r.Option(e, *severityKey) == string(resource.Warning) {
				rule.Severity = resource.Warning
			}
		case ClustersKey.Name:
			var scope document.Document
			readClusters(r, &scope, e)
			rule.Clusters = scope.Clusters
		default:
			if !readIdentity(r, e) {
				r.Fail(e.Key.Line, "%s is not a field of a Rule. %s", advice.Shown(key),
					advice.Among(key, slices.Concat(identityKeys, namesOf(ClustersKey), namesOf(RuleKeys...))))
			}
		}
	}
	rule.Message, rule.Invalid = strings.TrimSpace(rule.Message), r.Layer.Failure != nil
	r.Rule = &rule
	return nil
}
