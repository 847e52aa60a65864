package schema

import "topicsync/reconcile/resource"

const ruleDoc = "A guardrail in CEL, which definitions must meet. It also has `name`, `description` and `clusters`."

func rule() *node {
	n := document(object(), resource.RuleKind, ruleDoc)
	n.Required = append(n.Required, "require")
	n.Properties[keys.Description.Name], n.Properties[keys.Clusters.Name] = description(), clusters()
	for _, key := range keys.Rule {
		if key.Type == resource.Text {
			n.Properties[key.Name] = word().described(key.Doc)
		} else {
			n.Properties[key.Name] = valueOf(key)
		}
	}
	return n
}
