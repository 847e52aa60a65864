package schema

import (
	"strings"

	"topicsync/reconcile/resource"
)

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

const teamDoc = "Who owns some names, and the folder in which they define them. It also has `name` and `description`."

func team() *node {
	n, budget := document(object(), resource.TeamKind, teamDoc), object()
	n.Required, budget.Type = append(n.Required, "path", "owns"), mapOrNothing
	n.Properties[keys.Description.Name], n.Properties["budget"] = description(), budget.described("The most that it may have on each cluster.")
	for _, key := range keys.Team {
		if limit, is := strings.CutPrefix(key.Name, "budget."); is {
			budget.Properties[limit] = valueOf(key)
		} else if key.Type == resource.Text {
			n.Properties[key.Name] = word().described(key.Doc)
		} else {
			n.Properties[key.Name] = textOrList().described(key.Doc)
		}
	}
	return n
}
