package rule

import (
	"fmt"
	"strings"
	"testing"

	"topicsync/reconcile/resource"
)

const retention = "config.retention.ms"

var orders = &resource.Definition{
	Key: resource.Key{Kind: "Topic", Name: "orders"}, File: "orders.yaml", Line: 1,
	Fields: resource.Fields{"partitions": "12", retention: "86400000", "config.cleanup.policy": "compact,delete", "config.min.cleanable.dirty.ratio": "0.5"},
}

func compile(match, require string) (Set, []resource.Problem) {
	return Compile([]resource.Rule{{Name: "r", File: "rules.yaml", Line: 1, MatchLine: 3, RequireLine: 4, Match: match, Require: require, Message: "No.", Severity: resource.Error}})
}

func text(breaches []Breach) (all string) {
	for _, b := range breaches {
		all += b.Message
	}
	return all
}

func TestCheck(t *testing.T) {
	const digits = "[0,1,2,3,4,5,6,7,8,9]"
	for _, row := range []struct{ name, match, require, breach, problem string }{
		{name: "met", require: `partitions <= 12 && name.matches("^[a-z]+$") && onRemove == "keep"`},
		{name: "not met", require: `partitions < 12`, breach: "Topic orders on prod breaks rule r (rules.yaml:1): No."},
		{name: "another cluster", match: `cluster == "staging"`, require: `false`},
		{name: "typed values", require: `config["retention.ms"] == millis("1d") && "compact" in config["cleanup.policy"] && config["min.cleanable.dirty.ratio"] < 1`},
		{name: "omitted value fails closed", require: `replicationFactor >= 3`, breach: "could not be worked out"},
		{name: "omitted value can be asked about", require: `replicationFactor == null && config[?"segment.bytes"].orValue(0) < byteCount("1Gi")`},
		{name: "too costly", require: strings.Repeat(digits+".all(x, ", 7) + "true" + strings.Repeat(")", 7), breach: "cost limit"},
		{name: "misspelt variable", require: `partitons > 1`, breach: "until rule r", problem: "rules.yaml:4: Rule r: require is not valid: undeclared reference to 'partitons'"},
		{name: "not a condition", match: `name`, require: `true`, breach: "until rule r", problem: "rules.yaml:3"},
		{name: "broken, and about something else", match: `kind == "Principal"`, require: `(`, problem: "rules.yaml:4"},
		{name: "about a change", require: `before.partitions > 100`},
	} {
		t.Run(row.name, func(t *testing.T) {
			set, problems := compile(row.match, row.require)
			if (row.problem == "") != (len(problems) == 0) || len(problems) > 0 && !strings.Contains(problems[0].String(), row.problem) {
				t.Errorf("problems are %v, want %q", problems, row.problem)
			}
			if got := text(set.Check("prod", orders)); (row.breach == "") != (got == "") || !strings.Contains(got, row.breach) {
				t.Errorf("breach is %q, want %q", got, row.breach)
			}
		})
	}
}

func TestRuleCanCapARetentionCut(t *testing.T) {
	set, _ := compile("", `after.config["retention.ms"] >= before.config["retention.ms"] / 2`)
	live := resource.Live{Found: true, Fields: resource.Fields{retention: "1000"}, Inherited: resource.Fields{retention: "100"}}
	for _, row := range []struct {
		name   string
		live   resource.Live
		to     resource.Value
		breaks bool
	}{
		{"halved", live, resource.Of("500"), false},
		{"cut further", live, resource.Of("499"), true},
		{"reset to a shorter default", live, resource.Value{}, true},
		{"new topic", resource.Live{}, resource.Of("1"), false},
	} {
		if got := set.CheckChange("prod", orders, row.live, resource.Values{retention: row.to}); (len(got) > 0) != row.breaks {
			t.Errorf("%s: got %v", row.name, got)
		}
	}
}

func TestRuleSeesEachGrant(t *testing.T) {
	set, _ := compile(`kind == "Principal"`, `acls.all(a, a.deny || a.name != "*") && quotas["producer_byte_rate"] == 1024`)
	for name, breaks := range map[string]bool{"orders": false, "*": true} {
		grant := resource.ACL{Operation: "read", Resource: "topic", Name: name, Host: resource.AnyHost}
		def := &resource.Definition{
			Key:    resource.Key{Kind: "Principal", Name: "User:billing"},
			Fields: resource.Fields{grant.Field(): resource.ACLPresent, "quotas.producer_byte_rate": "1024"},
		}
		if got := set.Check("prod", def); (len(got) > 0) != breaks {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func BenchmarkThreeHundredPatternsOverFiveThousandTopics(b *testing.B) {
	var rules []resource.Rule
	for i := range 300 {
		rules = append(rules, resource.Rule{Name: fmt.Sprint(i), Match: fmt.Sprintf(`name.matches("^team%d\\.[a-z0-9-]+$")`, i), Require: "partitions <= 12"})
	}
	defs := map[resource.Key]*resource.Definition{}
	for i := range 5000 {
		key := resource.Key{Kind: "Topic", Name: fmt.Sprintf("team%d.events-%d", i%300, i)}
		defs[key] = &resource.Definition{Key: key, Fields: resource.Fields{"partitions": fmt.Sprint(12 + i/4999)}}
	}
	for b.Loop() {
		set, _ := Compile(rules)
		if problems := set.AllProblems("prod", defs); len(problems) != 1 {
			b.Fatalf("got %d problems, want 1", len(problems))
		}
	}
}
