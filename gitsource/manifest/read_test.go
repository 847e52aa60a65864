package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

func TestValues(t *testing.T) {
	for _, tc := range []struct{ line, field, want string }{
		{"config: {max.message.bytes: 20000000}", "config.max.message.bytes", "20000000"},
		{"config: {retention.ms: 9223372036854775807}", "config.retention.ms", "9223372036854775807"},
		{"config: {retention.ms: 6.048e+08}", "config.retention.ms", "604800000"},
		{"config: {retention.ms: 7 days}", "config.retention.ms", "604800000"},
		{"config: {retention.ms: 604_800_000}", "config.retention.ms", "604800000"},
		{`partitions: "12"`, "partitions", "12"},
		{"partitions: !!str 12", "partitions", "12"},
		{"config: {min.cleanable.dirty.ratio: 0.50}", "config.min.cleanable.dirty.ratio", "0.5"},
		{`config: {cleanup.policy: "delete, compact"}`, "config.cleanup.policy", "compact,delete"},
		{"config: {cleanup.policy: [delete, compact]}", "config.cleanup.policy", "compact,delete"},
		{"config: {cleanup.policy: []}", "config.cleanup.policy", ""},
		{"config: {preallocate: True}", "config.preallocate", "true"},
	} {
		t.Run(tc.line, func(t *testing.T) {
			catalog := files{"a.yaml": orders + tc.line}.load(t, prod)
			wantProblem(t, catalog.Problems(), "")
			if diff := cmp.Diff(resource.Fields{tc.field: tc.want}, fieldsOf(t, catalog, "prod", "orders")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

const (
	clean     = orders + "partitions: 3\nconfig:\n  retention.ms: 7d\n"
	cleanJSON = "{\n\t\"kind\": \"Topic\",\n\t\"name\": \"orders\",\n\t\"partitions\": 3,\n\t\"config\": {\n\t\t\"retention.ms\": \"7d\"\n\t}\n}\n"
)

var ordinaryFiles = files{
	"bom.yaml":            "\ufeff" + clean,
	"joined.yaml":         "# a\n---\n\ufeffpartitions: 3\n" + orders + "config: {retention.ms: 7d}",
	"crlf.yml":            crlf(clean),
	"cr.yaml":             strings.ReplaceAll(clean, "\n", "\r"),
	"utf16le.yaml":        utf16LE("\ufeff# größe 😀\r\n" + crlf(clean)),
	"utf16be.yaml":        utf16BE("\ufeff" + clean),
	"utf16-unmarked.yaml": utf16LE(clean),
	"windows-1252.yaml":   "# gr\xf6\xdfe\n" + clean,
	"unended.yaml":        strings.TrimSpace(clean),
	"empty-documents.yml": "---\n---\n# nothing\n---\n" + clean + "...\n---\n",
	"directive.yaml":      "%YAML 1.2\n---\n" + clean,
	"indented.yaml":       "  " + strings.ReplaceAll(clean, "\n", "\n  "),
	"merge.yaml":          "<<: &base {kind: Topic, partitions: 1}\nname: orders\npartitions: 3\nconfig:\n  <<: [{retention.ms: 7d}, {retention.ms: 1d}]\n",
	"flow.yaml":           "{kind: Topic, name: orders, partitions: 3, config: {retention.ms: 7d}}",
	"nested.yaml":         orders + "partitions: '3'\nconfig:\n  retention:\n    ms: 7d\n",
	"tab-after-key.yaml":  orders + "partitions:\t3\t# three\nconfig:\n  retention.ms: 7d  \n",
	"separator.yaml":      "description: \"a\u2028b\"\n" + clean,
	"tabs.json":           cleanJSON,
	"margin.json":         "\t" + strings.ReplaceAll(cleanJSON, "\n", "\n\t"),
	"list.json":           "[" + cleanJSON + "]",
	"escapes.json":        `{"description":"a\/b \ud83d\ude00","kind":"Topic","name":"orders","partitions":3,"config":{"retention.ms":604800000}}`,
	"ÜBER/ORDERS.YAML":    clean,
	".dot-file.yaml":      clean,
}

func TestOrdinaryFilesReadAndEditLikeCleanOnes(t *testing.T) {
	for path, content := range ordinaryFiles {
		t.Run(path, func(t *testing.T) {
			repo := files{path: content}
			catalog := repo.load(t, prod)
			wantProblem(t, catalog.Problems(), "")
			if diff := cmp.Diff(resource.Fields{"partitions": "3", "config.retention.ms": "604800000"}, fieldsOf(t, catalog, "prod", "orders")); diff != "" {
				t.Error(diff)
			}
			changes, err := catalog.Edit("prod", ordersKey, values("partitions=4"))
			if err != nil {
				t.Fatal(err)
			}
			if got := string(changes[path]); !differInOneByte(got, content) {
				t.Errorf("edited to %q", got)
			}
		})
	}
}

func differInOneByte(a, b string) bool {
	count := 0
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			count++
		}
	}
	return count == 1 && len(a) == len(b)
}

func TestNamesAreText(t *testing.T) {
	for _, name := range []string{"010", "1e3", "null", "true", "1.0", "0x10", "2024-01-01", "1_000"} {
		fieldsOf(t, files{"a.yaml": "kind: Topic\nname: " + name}.load(t, prod), "prod", name)
	}
}

func TestMistakesMakeADefinitionInvalid(t *testing.T) {
	for _, tc := range []struct{ text, want string }{
		{"partitions: 010", `a.yaml:3: partitions "010" has a leading zero`},
		{"partitions: 2.5", `a.yaml:3: partitions "2.5" is not a whole number`},
		{"partitions: 0", `a.yaml:3: partitions "0" is out of range`},
		{"partitions: [1]", "a.yaml:3: partitions takes one value"},
		{"partitions: ${N}", "a.yaml:3: ${N} is a placeholder"},
		{"partitions: !env 3", "a.yaml:3: the tag"},
		{"partitions: {{ .Values.n }}", "Helm or Jinja template"},
		{"partitions: '{{ n }}'", "Helm or Jinja template"},
		{"config:\n  retention.ms:", "a.yaml:4: retention.ms has no value"},
		{"config:\n  retention.ms: null", "a.yaml:4: retention.ms is null"},
		{"overrides:\n  prod:\n    partitions:", "a.yaml:5: partitions has no value"},
		{"config:\n  retention.ms: 1d\n  retention.ms: 2d", `a.yaml:5: "retention.ms" is here twice, first on line 4`},
		{"config:\n  retention.ms: 1d\n  retention: {ms: 2d}", `a.yaml:5: "retention.ms" is here twice, first on line 4`},
		{"config: {retention.hours: 1}", "a.yaml:3: retention.hours is not a topic setting. Did you mean retention.ms?"},
		{"config: {log.retention.ms: 1}", "Did you mean retention.ms?"},
		{"config: {log.retention.hours: 1}", "Did you mean retention.ms?"},
		{"config: {retension.ms: 1}", "Did you mean retention.ms?"},
		{"config: {RETENTION_MS: 1}", "Did you mean retention.ms?"},
		{"config: {message.max.bytes: 1}", "Did you mean max.message.bytes?"},
		{"config: {num.partitions: 1}", "Did you mean partitions, outside config?"},
		{"config: {retention.ms=1}", "a.yaml:3: retention.ms=1 is not a topic setting"},
		{"config: {retention.ms: 1M}", "Write 1m for minutes"},
		{"config: {retention.bytes: 10m}", "Write 10Mi for powers of 1024"},
		{"config:\n  min.cleanable.dirty.ratio: 0,5", "decimal comma"},
		{"config: {" + manyUnknownSettings() + "}", "more than 200 problems"},
		{"config: [a]", "config must be a map"},
		{"partitons: 3", "a.yaml:3: partitons is not a field of a Topic. Did you mean partitions?"},
		{"replicas: 3", "Did you mean replicationFactor?"},
		{"configs: {}", "Did you mean config?"},
		{"retention.ms: 1d", "Did you mean retention.ms, under config?"},
		{"onDrift: panic", "Use one of: propose, revert, ignore"},
		{"managed: maybe", "managed \"maybe\" is not true or false"},
		{"clusters: []", "clusters is empty"},
		{"ignoreFields: [retension.ms]", "Did you mean config.retention.ms?"},
		{"profile: durable", "a.yaml:3: Topic orders uses profile durable, which is not defined"},
		{"profile: durble\n---\nkind: Profile\nname: durable", "Did you mean durable?"},
		{"profile: p\n---\nkind: Profile\nname: p\nonDrift: revert", "which has an error at a.yaml:7"},
		{"---\nkind: Topic\nname: b\nconfig: [\n", "not valid YAML"},
	} {
		t.Run(tc.text, func(t *testing.T) {
			catalog := files{"a.yaml": orders + tc.text, "b.yaml": "kind: Topic\nname: other"}.load(t, prod)
			wantProblem(t, catalog.Problems(), tc.want)
			set := catalog.For("prod")
			if problem := set.Invalid[ordersKey]; problem.Severity != resource.Error || problem.Line == 0 || set.Definitions[ordersKey] != nil {
				t.Errorf("orders is not invalid: %+v", problem)
			}
			fieldsOf(t, catalog, "prod", "other")
		})
	}
}

func manyUnknownSettings() string {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, "v%d: 1,", i)
	}
	return text.String()
}

func TestWarningsLeaveADefinitionUsable(t *testing.T) {
	for _, tc := range []struct{ text, want string }{
		{"config: {confluent.tier.enable: true}", "warning a.yaml:3: confluent.tier.enable is not a topic setting that topicsync knows"},
		{"config: {flush.bytes: 1Mi, retention.local.target.ms: 1d, write.caching: 'on'}", "warning a.yaml:3: flush.bytes"},
		{"replicationFactor: 1\nconfig: {min.insync.replicas: 2}", "warning a.yaml:4: Topic orders has min.insync.replicas 2 and replicationFactor 1"},
		{"clusters: [prod, edge]", "warning a.yaml:3: cluster edge is not in the configuration"},
		{"overrides:\n  prd: {partitions: 1}", "warning a.yaml:4: cluster prd is not in the configuration. Did you mean prod?"},
		{"clusters: prod\noverrides: {edge: {}}", "the override for edge has no effect"},
		{"config:\n  # retention.ms: 1d", ""},
		{"ignoreFields: [config.segment.*, partitions, retention.ms, confluent.*]", ""},
	} {
		t.Run(tc.text, func(t *testing.T) {
			catalog := files{"a.yaml": orders + tc.text}.load(t, prod)
			wantProblem(t, catalog.Problems(), tc.want)
			fieldsOf(t, catalog, "prod", "orders")
		})
	}
}

func aliasBomb() string {
	text := orders + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

func pastLimits() map[string]string {
	return map[string]string{
		"over the limit of 32 MiB":       strings.Repeat("#", 33<<20),
		"aliases expand this file":       aliasBomb(),
		"expand this file by more than":  strings.Repeat(strings.Join(strings.Split(aliasBomb(), "\n")[2:7], "\n")+"\n---\n", 1000),
		"about 200000 keys":              "{" + strings.Repeat("a,", 1<<20) + "}",
		"nested more than 64 levels":     orders + "x: " + strings.Repeat("[", 1000),
		"over the limit of about 200000": orders + "x: [" + strings.Repeat("a,", 1<<20) + "]",
		"more than 250000 documents":     strings.Repeat("---\n", 300_000),
	}
}

func TestFilesPastALimitAreBroken(t *testing.T) {
	for want, text := range pastLimits() {
		catalog := files{"a.yaml": text}.load(t, prod)
		wantProblem(t, catalog.Problems(), want)
		if !catalog.For("prod").Broken["a.yaml"] {
			t.Errorf("%s: the file is not broken", want)
		}
	}
}

func TestErrorsThatMayHideADefinitionBreakTheFile(t *testing.T) {
	for _, tc := range []struct{ text, want string }{
		{"kind: Topc\nname: orders\nonRemove: delete", "a.yaml:1: Topc is not a kind. Did you mean Topic?"},
		{"kind: topic\nname: orders", "Did you mean Topic?"},
		{"kind: Queue\nname: orders", "Queue is not a kind. Use one of: Topic"},
		{"Kind: Topic\nname: orders", "Did you mean kind?"},
		{"name: orders\npartitions: 3", "a.yaml:1: this definition has no kind"},
		{"name: orders\nconfig: {retention.ms: 1d}", "this definition has no kind"},
		{"kind: Topic\nnmae: orders", "a.yaml:2: nmae is not a field. Did you mean name?"},
		{"kind: Topic\nname: # orders", "a.yaml:2: name has no value"},
		{"kind: Topic\nname: a\n" + orders, `a.yaml:3: "kind" is here twice`},
		{orders + "config:\n\tretention.ms: 1d", "a.yaml:4: this line is indented with a tab"},
		{orders + "config:\n  segment.ms: 1d\n\tretention.ms: 1d", "a.yaml:5: this line is indented with a tab"},
		{orders + "config:\n\tretention.ms: '{{ ms }}'", "a.yaml:4: this line is indented with a tab"},
		{"{{- if .Values.on }}\n" + orders + "{{- end }}", "a.yaml:1: this is a Helm or Jinja template"},
		{"{% for t in all %}\n" + orders + "{% endfor %}", "a.yaml:1: this is a Helm or Jinja template"},
		{"kind: Topic\nname: {{ env }}-x # orders", "a.yaml:2: this is a Helm or Jinja template"},
		{orders + "<<<<<<< HEAD\npartitions: 1\n=======\n", "a.yaml:3: this is the marker of a merge conflict"},
		{"```yaml\n" + orders + "```", "a.yaml:1: this is a Markdown code fence"},
		{"// ours\n" + cleanJSON, "a.yaml:1: this is a comment of a kind"},
		{orders + "description: 'open\n", "not valid YAML"},
		{orders + "config: &c {<<: *c}", "alias"},
	} {
		t.Run(tc.text, func(t *testing.T) {
			catalog := files{"a.yaml": tc.text}.load(t, prod)
			wantProblem(t, catalog.Problems(), tc.want)
			set := catalog.For("prod")
			if !set.Broken["a.yaml"] || set.BrokenMention("orders") != "a.yaml" || set.BrokenMention("order") != "" || len(set.Definitions) > 0 {
				t.Errorf("broken %v, mention %q, definitions %v", set.Broken, set.BrokenMention("orders"), set.Definitions)
			}
		})
	}
}

func TestOtherDocumentsAreSkipped(t *testing.T) {
	catalog := files{
		"topicsync.yaml":  "repo: {url: x}\nclusters: {prod: {onDrift: revert}}",
		".drone.yml":      "kind: pipeline\nname: default\nsteps: []",
		"package.json":    `{"name": "x", "description": "y", "config": {"port": 1}}`,
		"list.yaml":       "- a\n- a: 1\n  a: 2",
		"operator.yaml":   "# theirs\napiVersion: example.com/v1\nkind: Feed\nmetadata: {name: parcels}\nspec: {topicName: PARCELS_EU}",
		"README.md":       "{{",
		".github/ci.yaml": "{{",
	}.load(t, prod)
	wantProblem(t, catalog.Problems(), "")
	skipped := catalog.Report().Skipped
	want := manifest.Skipped{File: "operator.yaml", Line: 2, Reason: "topicsync does not read apiVersion example.com/v1"}
	if len(skipped) != 5 || skipped[2] != want {
		t.Errorf("skipped %+v", skipped)
	}
	for name, want := range map[string]string{"parcels": "operator.yaml", "PARCELS_EU": "operator.yaml", "orders": ""} {
		if got := catalog.For("prod").SkippedMention(name); got != want {
			t.Errorf("SkippedMention(%s) = %q, want %q", name, got, want)
		}
	}
}

func TestDecodeText(t *testing.T) {
	for _, saved := range []string{"é: 1", "\ufeffé: 1", utf16LE("\ufeffé: 1"), utf16BE("é: 1"), "\xe9: 1"} {
		if got, err := manifest.DecodeText([]byte(saved)); err != nil || string(got) != "é: 1" {
			t.Errorf("DecodeText(%q) = %q, %v", saved, got, err)
		}
	}
	if _, err := manifest.DecodeText([]byte("PK\x03\x04\x00\x00")); err == nil {
		t.Error("an archive was taken for text")
	}
}

func TestBareSmallDurationsGetAWarning(t *testing.T) {
	for text, want := range map[string]string{
		orders + "config: {retention.ms: 7}":                                                                                     "warning a.yaml:3: retention.ms 7 has no unit, so it means 7ms. If you meant days, write 7d.",
		orders + "config: {retention.ms: '86400'}":                                                                               "it means 86400ms. If you meant seconds, write 86400s.",
		strimziHead + "  config: {segment.ms: 7}":                                                                                "it means 7ms. If you meant days, write 604800000.",
		"kind: PulsarNamespace\nname: a/b\nconfig: {messageTTL: 7}":                                                              "it means 7s. If you meant days, write 7d.",
		"kind: BrokerConfig\nconfig: {log.retention.ms: 168}":                                                                    "it means 168ms",
		"kind: Profile\nname: p\nconfig: {retention.ms: 7, segment.ms: 1}":                                                       "warning a.yaml:3: segment.ms 1 has no unit",
		orders + "config: {retention.ms: 7ms, flush.ms: 0, segment.ms: -1, delete.retention.ms: 60000, segment.jitter.ms: 1500}": "",
	} {
		wantProblem(t, check(t, files{"a.yaml": text}).Problems, want)
	}
}
