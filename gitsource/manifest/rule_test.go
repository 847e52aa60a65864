package manifest_test

import (
	"strings"
	"testing"
)

const replicated = "kind: Rule\nname: replicated\nmatch: kind == \"Topic\"\nrequire: replicationFactor >= 3\nmessage: Use three.\n"

func TestRuleIsReadAndIsNoResource(t *testing.T) {
	catalog := files{"a.yaml": orders + "---\n" + replicated + "severity: Warning\n"}.load(t, prod)
	set := catalog.For("prod")
	if len(set.Rules) != 1 || len(set.Definitions) != 1 || len(catalog.Problems()) > 0 {
		t.Fatalf("got %+v with %v", set, catalog.Problems())
	}
	if r := set.Rules[0]; r.File != "a.yaml" || r.Require != "replicationFactor >= 3" || r.RequireLine != r.MatchLine+1 || r.Severity != "warning" || r.Invalid {
		t.Errorf("got %+v", r)
	}
	if changes, err := catalog.Edit("prod", ordersKey, values(gone)); err != nil || !strings.Contains(string(changes["a.yaml"]), replicated) {
		t.Errorf("removing the topic left %q, %v", changes, err)
	}
}

func TestRuleWithAnErrorFailsClosed(t *testing.T) {
	for name, text := range map[string]string{
		"misspelt key":  strings.Replace(replicated, "match", "macth", 1),
		"misspelt kind": strings.Replace(replicated, "Rule", "Rulle", 1),
		"no condition":  "kind: Rule\nname: empty\n",
		"not YAML":      replicated + "clusters: [\n",
	} {
		catalog := files{"rules.yaml": text}.load(t, prod)
		if rules := catalog.For("prod").Rules; len(rules) == 0 || !rules[len(rules)-1].Invalid || len(catalog.Problems()) == 0 {
			t.Errorf("%s: got %+v with %v", name, rules, catalog.Problems())
		}
	}
}
