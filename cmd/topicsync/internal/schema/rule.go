package schema

import "topicsync/reconcile/resource"

const ruleDoc = "A guardrail in CEL, which definitions must meet. It also has `name`, `description` and `clusters`."

var ruleKeys = []*resource.Field{
	{Name: "match", Doc: "Which definitions the rule is for. Omitted, all."},
	{Name: "require", Doc: "The condition that they must meet."},
	{Name: "message", Doc: "What to say of one that does not."},
	{Name: "severity", Type: resource.Enum, Choices: []string{string(resource.Error), string(resource.Warning)},
		Doc: "Whether breaking the rule is an error, which is the default."},
}

func rule() *node {
	n := document(object(), resource.RuleKind, ruleDoc)
	n.Required = append(n.Required, "require")
	n.Properties[descriptionKey.Name], n.Properties[clustersKey.Name] = description(), clusters()
	for _, key := range ruleKeys {
		if key.Type == resource.Text {
			n.Properties[key.Name] = word().described(key.Doc)
		} else {
			n.Properties[key.Name] = valueOf(key)
		}
	}
	return n
}
