package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

// definitionErrors validates a document beside the profile "base". One that is skipped counts as refused.
func definitionErrors(text string) []string {
	report, err := manifest.Check(manifest.Tree{
		Files: []gitsource.File{{Path: "a.avsc", ID: "{}"}, {Path: "a.yaml", ID: text}, {Path: "base.yaml", ID: "{kind: Profile, name: base}"}},
		Read:  func(id string, _ int64) ([]byte, error) { return []byte(id), nil },
	})
	if err != nil {
		panic(err)
	}
	var found []string
	for _, problem := range report.Problems {
		if problem.Severity == resource.Error {
			found = append(found, problem.Message)
		}
	}
	for _, skipped := range report.Skipped {
		found = append(found, skipped.Reason)
	}
	return found
}

func topic(rest string) string { return "{kind: Topic, name: orders, " + rest + "}" }

func TestSchemaAndValidateAgreeOnDocuments(t *testing.T) {
	corpus{
		good: []string{
			"# nothing", topic(""), "[" + topic("") + "]", "{kind: Topic, name: 2024}", "{kind: Topic, name: ...}",
			topic("description: Placed orders, partitions: 12, replicationFactor: '3', profile: base"),
			topic("clusters: [prod], onDrift: Revert, onRemove: delete, adopt: yes, managed: false, ignoreFields: [config.segment.*]"),
			topic("clusters: 'prod, dev'"), topic("config: "), topic("overrides: {dev: }"),
			topic("config: {retention.ms: 7 days, retention.bytes: 10Gi, cleanup.policy: [compact, delete], min.cleanable.dirty.ratio: 0.50}"),
			topic("config: {retention: {ms: 7d}, local.retention: {bytes: 1Gi}}"),
			topic("config: {confluent.tier.enable: true, confluent: {tier.local.hotset: {ms: 1h}}}"),
			topic("profile: base, partitions: null, config: {retention.ms: null}"),
			topic("overrides: {dev: {partitions: 1, managed: false, profile: base, config: {retention.ms: null}}}"),
			"{kind: Profile, name: any name, replicationFactor: 3, config: {min.insync.replicas: 2}}",
			"{kind: Profile, name: brief, config: {messageTTL: 6h}}",
			"{kind: BrokerConfig, config: {log.retention.ms: 3d}, overrides: {dev: {config: {log.retention.ms: null}}}}",
			"{kind: Principal, name: 'User:a', acls: [{topic: a, operations: [read, DESCRIBE_CONFIGS]}, {cluster: true, operations: alter, permission: deny, host: 10.0.0.1}]}",
			"{kind: Principal, name: 'User:a', quotas: {producer_byte_rate: 10Mi}, overrides: {dev: {acls: [{group: a, pattern: prefixed, operations: [read], absent: true}]}}}",
			"{kind: PulsarTenant, name: acme, adminRoles: [admin, ops]}",
			"{kind: PulsarNamespace, name: acme/orders, permissions: {billing.eu: [consume]}}",
			"{kind: PulsarTopic, name: 'persistent://acme/orders/placed', partitions: 0, config: {inactiveTopicPolicies: {deleteWhileInactive: false}}}",
			"{kind: PulsarTopic, name: acme/orders/placed}",
			"{kind: BrokerConfig, config: {log.retention.ms: 3d}, overrides: {dev: {config: {log.retention.ms: null}}}}",
			"{kind: Rule, name: few, match: kind == 'Topic', require: partitions < 100, message: Too many., severity: warning, clusters: [prod]}",
		},
		bad: []string{
			"{kind: Principal, name: a}", "{kind: Principal, name: 'User:a', acls: [{topic: a}]}", "{kind: Principal, name: 'User:a', acls: [{topic: a, operations: [eat]}]}",
			"{kind: Principal, name: 'User:a', acls: [{topic: a, group: a, operations: [read]}]}", "{kind: Principal, name: 'User:a', quotas: {speed: 1}}",
			"{kind: Topic}", "{name: orders, partitions: 1}", "{kind: Topik, name: orders}", "{kind: Topic, name: [a]}",
			"{kind: Topic, name: a b}", "{kind: Topic, name: ..}", "{kind: Topic, name: ''}", "{kind: Topic, name: " + strings.Repeat("a", 250) + "}",
			topic("partitons: 1"), topic("retention.ms: 1d"), topic("partitions: 0"), topic("partitions: 2.5"), topic("partitions: '010'"),
			topic("partitions: [1]"), topic("partitions: null"), topic("description: [a]"), topic("profile: ''"),
			topic("clusters: []"), topic("clusters: {a: b}"), topic("onDrift: fix"), topic("adopt: 1"), topic("ignoreFields: null"),
			topic("config: [a]"), topic("config: {retention.ms: null}"), topic("config: {retention.ms: 1M}"), topic("config: {retention.bytes: 10m}"),
			topic("config: {retention: {ms: soon}}"), topic("config: {cleanup.policy: [squash]}"),
			topic("config: {acme.wait.ms: soon}"), topic("config: {acme: {wait: {ms: soon}}}"), topic("config: {'a b': 1}"), topic("config: {acme.tier: {}}"),
			topic("overrides: [dev]"), topic("overrides: {dev: {name: other}}"), topic("overrides: {dev: {partitions: 0}}"), topic("overrides: {dev: {clusters: [dev]}}"),
			"{kind: Profile, name: p, onDrift: revert}", "{kind: Profile, name: p, partitions: null}", "{kind: Profile, name: p, replicationFactor: 3, adminRoles: [a]}",
			"{kind: BrokerConfig, name: prod}", "{kind: BrokerConfig, profile: base}", "{kind: BrokerConfig, onRemove: delete}",
			"{kind: BrokerConfig, name: prod}", "{kind: BrokerConfig, profile: base}", "{kind: Profile, name: p, onRemove: keep}",
			"{kind: Rule, name: few}", "{kind: Rule, name: few, require: 'true', severity: fatal}", "{kind: Rule, name: few, require: 'true', unless: x}",
			"{kind: PulsarTenant, name: acme, config: {}}", "{kind: PulsarNamespace, name: acme}",
			"{kind: PulsarNamespace, name: acme/orders, config: {acme.tier: 1}}", "{kind: PulsarNamespace, name: acme/orders, permissions: {billing: [eat]}}",
			"{kind: PulsarTopic, name: 'non-persistent://acme/orders/placed'}",
		},
		beyond: map[string]string{
			"the range of a number in a string":             topic("partitions: '0'"),
			"whether a quantity comes to a whole number":    topic("config: {retention.ms: 0.5ms}"),
			"a leading zero, which YAML has dropped":        topic("partitions: 010"),
			"a misspelt setting, unlike a vendor's":         topic("config: {retention.hours: 1}"),
			"the rules of a setting written as nested maps": topic("config: {cleanup: {policy: squash}}"),
			"the syntax of CEL":                             "{kind: Rule, name: few, require: 'partitions <'}",
			"a broker setting that does not belong in Git":  "{kind: BrokerConfig, config: {ssl.key.password: x}}",
			"a misspelt field to ignore":                    topic("ignoreFields: [partitons]"),
			"one setting, both dotted and nested":           topic("config: {retention.ms: 1d, retention: {ms: 2d}}"),
			"a missing value, unlike null":                  topic("profile: base, partitions: "),
			"the finer rules for Pulsar's names":            "{kind: PulsarTopic, name: placed-partition-1}",
			"what other documents define: a profile":        topic("profile: other"),
			"what other documents define: the same topic":   "[" + topic("") + ", " + topic("") + "]",
		},
	}.check(t, compile(t, Definitions()), definitionErrors)
}

// beyondPatterns matches the errors that take arithmetic on a string.
var beyondPatterns = regexp.MustCompile(`out of range|not a whole number|too large`)

// ofOneQuota matches the errors that the description of a quota does not tell.
var ofOneQuota = regexp.MustCompile(`must be above 0|only quota of an Ip: name`)

func TestSchemaAndValidateAgreeOnEveryKind(t *testing.T) {
	schema, tried := compile(t, Definitions()), map[string]bool{}
	for _, kind := range resource.Kinds() {
		head := "kind: " + kind.Name
		if !kind.Singleton {
			head += ", name: " + strconv.Quote(legalName(t, kind))
		}
		head += map[*resource.Kind]string{resource.Schema: ", file: a.avsc", resource.Connector: ", class: A"}[kind]
		for _, field := range slices.Concat(kind.Fields, keys.Managing) {
			if field.Required || field.Type == resource.Long || kind.Setting != "" && field.Name == "ignoreFields" {
				continue
			}
			// Of hundreds of settings, most are alike.
			rule := fmt.Sprint(kind.Name, strings.Contains(field.Name, "."), field.Type, field.Range, field.Choices, field.Unit)
			if tried[rule] && len(kind.Fields) > 100 {
				continue
			}
			tried[rule] = true
			for _, value := range edgesOf(field) {
				entry := field.Name + ": " + value
				if section, key, nested := strings.Cut(field.Name, "."); nested {
					entry = fmt.Sprintf("%s: {%s: %s}", section, key, value)
				}
				text := "{" + head + ", " + entry + "}"
				found := definitionErrors(text)
				if len(found) == 1 && (value == "7d" && beyondPatterns.MatchString(found[0]) || ofOneQuota.MatchString(found[0])) {
					continue
				}
				if err := conforms(schema, text); (err == nil) != (len(found) == 0) {
					t.Errorf("%s\nthe schema takes it: %t, and validate says %q", text, err == nil, found)
				}
			}
		}
	}
}

func legalName(t *testing.T, kind *resource.Kind) string {
	for _, name := range []string{"a", "a/b", "User:a//", "User:a", "persistent://a/b/c"} {
		if kind.CheckName(name) == nil {
			return name
		}
	}
	t.Fatalf("add a legal name for a %s", kind.Name)
	return ""
}

func edgesOf(field *resource.Field) []string {
	values := append([]string{"1", "0.5", "true", "7d", "zzz", "[zzz]", "{a: b}"}, field.Choices...)
	if r := field.Range; r != nil {
		values = append(values, fmt.Sprint(r.Min), fmt.Sprint(r.Min-1), fmt.Sprint(r.Max), fmt.Sprint(uint64(r.Max)+1))
	}
	return values
}

func TestPatternsAgreeWithParse(t *testing.T) {
	number := rapid.StringMatching(`[+-]?[0-9_.,]{1,4}(e[+-]?[0-9]{1,3})?|[1-9][0-9]{0,3}`)
	suffix := rapid.SampledFrom(strings.Split(",,ms,Msec,millis,milliseconds,s,sec,SECS,second,m,M,min,minutes,h,hr,Hours,D,day,days,w,weeks,y,"+
		"b,B,bytes,k,K,kB,Ki,kib,g,G,gb,Gi,GiB,t,T,p,P,PiB,E,i", ","))
	term := rapid.Custom(func(t *rapid.T) string {
		return number.Draw(t, "number") + rapid.SampledFrom([]string{"", "", " ", "\u00a0"}).Draw(t, "gap") + suffix.Draw(t, "suffix")
	})
	words := rapid.SampledFrom([]string{"compact", "Delete", "TRUE", "off", "no", ",", ", ", " ", "x"})
	fields := map[*resource.Field]*rapid.Generator[string]{
		{Type: resource.Integer}: term, {Type: resource.Duration}: term, {Type: resource.Size}: term, {Type: resource.Decimal}: term,
		{Type: resource.Bool}: words, {Type: resource.Enum, Choices: []string{"compact", "delete"}}: words,
		{Type: resource.Set, Choices: []string{"compact", "delete"}}: words,
	}
	for field, part := range fields {
		schema := compile(t, valueOf(field).encode())
		rapid.Check(t, func(t *rapid.T) {
			for range 30 {
				text := strings.TrimSpace(strings.Join(rapid.SliceOfN(part, 1, 3).Draw(t, "parts"), ""))
				_, err := field.Parse(text)
				if err != nil && (beyondPatterns.MatchString(err.Error()) || strings.Contains(err.Error(), "too many digits")) {
					continue
				}
				if taken := schema.Validate(text) == nil; taken != (err == nil) {
					t.Fatalf("%s as %s: the schema takes it: %t, and Parse says %v", strconv.Quote(text), takes(field), taken, err)
				}
			}
		})
	}
}
