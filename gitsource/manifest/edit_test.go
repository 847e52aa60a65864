package manifest_test

import (
	"errors"
	"strings"
	"testing"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

// values reads "name=value" for a set value and "name" for an unset one. Dotted names are settings.
func values(changes string) resource.Values {
	all := resource.Values{}
	for change := range strings.FieldsSeq(changes) {
		name, text, isSet := strings.Cut(change, "=")
		if strings.Contains(name, ".") {
			name = resource.ConfigPrefix + name
		}
		all[name] = resource.Value{Text: text, IsSet: isSet}
	}
	return all
}

const (
	fortnight = "retention.ms=1209600000"
	gone      = "exists=false"
	profileP  = "kind: Profile\nname: p\nconfig: {retention.ms: 7d}\n"
)

type editCase struct{ name, before, change, after string }

func runEdits(t *testing.T, clusters []manifest.Cluster, prefix string, cases []editCase) {
	for _, tc := range cases {
		for ending, save := range map[string]func(string) string{"lf": strings.Clone, "crlf": crlf} {
			if ending == "crlf" && !strings.Contains(prefix+tc.before, "\n") {
				continue
			}
			t.Run(tc.name+"/"+ending, func(t *testing.T) {
				catalog := files{"a.yaml": save(prefix + tc.before), "p.yaml": profileP}.load(t, clusters)
				changes, err := catalog.Edit("prod", ordersKey, values(tc.change))
				if got, want := string(changes["a.yaml"]), save(prefix+tc.after); err != nil || got != want || len(changes) != 1 {
					t.Errorf("got:\n%s\nwant:\n%s\nerror: %v", got, want, err)
				}
			})
		}
	}
}

func TestEditInPlace(t *testing.T) {
	runEdits(t, prod, orders, []editCase{
		{"comments and blank lines", "\n# why\nconfig:\n\n  retention.ms:   7d  # é\n# end\n", fortnight, "\n# why\nconfig:\n\n  retention.ms:   14d  # é\n# end\n"},
		{"digits", "config: {retention.ms: 1000}", fortnight, "config: {retention.ms: 1209600000}"},
		{"unit and quotes", "config: {retention.ms: '1 w'}", fortnight, "config: {retention.ms: '2 w'}"},
		{"tag", "config: {retention.ms: !!str \"7d\"}", fortnight, "config: {retention.ms: !!str \"14d\"}"},
		{"nested key", "config:\n  retention:\n    ms: 7d\n", fortnight, "config:\n  retention:\n    ms: 14d\n"},
		{"boolean style", "config: {remote.storage.enable: True}", "remote.storage.enable=false", "config: {remote.storage.enable: False}"},
		{"string set", "config:\n  cleanup.policy: delete\n", "cleanup.policy=compact,delete", "config:\n  cleanup.policy: delete,compact\n"},
		{"string set in flow", "config: {cleanup.policy: delete}", "cleanup.policy=compact,delete", `config: {cleanup.policy: "delete,compact"}`},
		{"flow list grows", "config: {cleanup.policy: ['delete']}", "cleanup.policy=compact,delete", "config: {cleanup.policy: ['delete', 'compact']}"},
		{"flow list shrinks", "config: {cleanup.policy: [delete, compact]}", "cleanup.policy=compact", "config: {cleanup.policy: [compact]}"},
		{"block list grows", "config:\n  cleanup.policy:\n  - delete # old\n", "cleanup.policy=compact,delete", "config:\n  cleanup.policy:\n  - delete # old\n  - compact\n"},
		{"block list shrinks", "config:\n  cleanup.policy:\n    - delete\n    - compact\n", "cleanup.policy=compact", "config:\n  cleanup.policy:\n    - compact\n"},
		{"block list empties", "config:\n  cleanup.policy:\n    - delete\n", "cleanup.policy=", "config:\n  cleanup.policy: []\n"},
		{"new key", "config:\n    segment.ms: 1h # s\n\npartitions: 1\n", fortnight, "config:\n    segment.ms: 1h # s\n    retention.ms: 14d\n\npartitions: 1\n"},
		{"new section", "description: |\n  a\n  # b\n# end\n", fortnight, "description: |\n  a\n  # b\nconfig:\n  retention.ms: 14d\n# end\n"},
		{"no final newline", "partitions: 1", fortnight, "partitions: 1\nconfig:\n  retention.ms: 14d"},
		{"bare section", "config: # none\npartitions: 1\n", fortnight, "config: # none\n  retention.ms: 14d\npartitions: 1\n"},
		{"empty flow map", "config: {}\n", fortnight, "config: {retention.ms: 14d}\n"},
		{"trailing comma", "config: {\n  segment.ms: 1h, # s\n}\n", fortnight, "config: {\n  segment.ms: 1h, # s\n  retention.ms: 14d,\n}\n"},
		{"text stays text", "config: {}\n", "vendor.note=a:#\"\x01", `config: {vendor.note: "a:#\"\u0001"}` + "\n"},
		{"removed key", "config:\n  # keep\n  retention.ms: 7d # go\n  segment.ms: 1h\n", "retention.ms", "config:\n  # keep\n  segment.ms: 1h\n"},
		{"removed last key", "partitions: 1\nconfig:\n  retention.ms: 7d", "retention.ms", "partitions: 1"},
		{"swapped key", "config:\n  flush.ms: 1s\npartitions: 1\n", "flush.ms " + fortnight, "config:\n  retention.ms: 14d\npartitions: 1\n"},
		{"merged value", "config:\n  <<: {retention.ms: 1w}\n", fortnight, "config:\n  <<: {retention.ms: 1w}\n  retention.ms: 2w\n"},
		{"alias", "config: {segment.ms: &w 7d, retention.ms: *w}\n", fortnight, "config: {segment.ms: &w 7d, retention.ms: 14d}\n"},
		{"anchor in use", "config: {retention.ms: &w 7d, segment.ms: *w}\n", fortnight, "config: {retention.ms: &w 7d, segment.ms: *w}\noverrides:\n  prod:\n    config:\n      retention.ms: 14d\n"},
		{"over a profile", "profile: p\n", fortnight, "profile: p\nconfig:\n  retention.ms: 14d\n"},
		{"unset over a profile", "profile: p\nconfig: {retention.ms: 1d}\n", "retention.ms", "profile: p\nconfig: {retention.ms: null}\n"},
		{"set over null", "profile: p\nconfig: {retention.ms: ~}\n", fortnight, "profile: p\nconfig: {retention.ms: 14d}\n"},
		{"in its override", "partitions: 1\noverrides: {prod: {partitions: 2}}", "partitions=3", "partitions: 1\noverrides: {prod: {partitions: 3}}"},
		{"another controller's too", "clusters: [prod, edge]\n", "partitions=3", "clusters: [prod, edge]\noverrides:\n  prod:\n    partitions: 3\n"},
	})
}

func TestEditShared(t *testing.T) {
	runEdits(t, both, orders, []editCase{
		{"becomes an override", "config:\n    retention.ms: 1w\n", fortnight, "config:\n    retention.ms: 1w\noverrides:\n    prod:\n        config:\n            retention.ms: 2w\n"},
		{"beside another", "overrides:\n  staging: {partitions: 1}\n", "partitions=3", "overrides:\n  staging: {partitions: 1}\n  prod:\n    partitions: 3\n"},
		{"unset here", "config: {retention.ms: 7d}\noverrides: {}\n", "retention.ms", "config: {retention.ms: 7d}\noverrides: {prod: {config: {retention.ms: null}}}\n"},
		{"unset a profile's here", "profile: p\noverrides: {prod: }\n", "retention.ms", "profile: p\noverrides: {prod: {config: {retention.ms: null}} }\n"},
		{"override no longer needed", "overrides:\n  prod:\n    config: {retention.ms: 7d}\n", "retention.ms", ""},
		{"aliased override", "overrides:\n  staging: &s {partitions: 1}\n  prod: *s\n", "partitions=3", "overrides:\n  staging: &s {partitions: 1}\n  prod: {<<: *s, partitions: 3}\n"},
		{"not shared after all", "clusters: [prod]\npartitions: 1\n", "partitions=3", "clusters: [prod]\npartitions: 3\n"},
		{"removal narrows", "overrides:\n  prod: {partitions: 1}\n", gone, "clusters: [staging]\n"},
		{"removal shortens the list", "clusters:\n- prod\n- staging # s\n- edge\n", gone, "clusters:\n- staging # s\n- edge\n"},
	})
}

func TestEditWholeFiles(t *testing.T) {
	const other, third = "kind: Topic\nname: other\n", "apiVersion: v1\nkind: Pod\n"
	runEdits(t, prod, "", []editCase{
		{"second document", other + "---\n" + orders + "---\n" + third, "partitions=2", other + "---\n" + orders + "partitions: 2\n---\n" + third},
		{"first removed", "# header\n" + orders + "---\n" + other, gone, "# header\n---\n" + other},
		{"middle removed", other + "---\n" + orders + "# about the pod\n---\n" + third, gone, other + "# about the pod\n---\n" + third},
		{"last removed", third + "---\n" + orders, gone, third},
		{"list item's first key", "- partitions: 1\n  kind: Topic\n  name: orders\n", "partitions", "- kind: Topic\n  name: orders\n"},
		{"list item removed", "- kind: Topic\n  name: orders\n- {kind: Topic, name: b}\n", gone, "- {kind: Topic, name: b}\n"},
		{"JSON key added", cleanJSON, "flush.messages=5", strings.Replace(cleanJSON, `"7d"`, "\"7d\",\n\t\t\"flush.messages\": 5", 1)},
		{"JSON key removed", cleanJSON, "retention.ms", "{\n\t\"kind\": \"Topic\",\n\t\"name\": \"orders\",\n\t\"partitions\": 3\n}\n"},
		{"JSON section added", `{"kind":"Topic","name":"orders"}`, fortnight, `{"kind":"Topic","name":"orders", "config": {"retention.ms": "14d"}}`},
	})
}

func TestEditDeletesAFileThatHoldsNothingElse(t *testing.T) {
	changes, err := files{"a.yaml": "# orders\n---\n" + orders + "---\n"}.load(t, prod).Edit("prod", ordersKey, values(gone))
	if content, listed := changes["a.yaml"]; err != nil || !listed || content != nil {
		t.Errorf("got %q, %v", changes, err)
	}
}

func TestEditOfEqualValuesChangesNothing(t *testing.T) {
	catalog := files{"a.yaml": orders + "config: {cleanup.policy: 'delete, compact', min.cleanable.dirty.ratio: 0.50}"}.load(t, prod)
	changes, err := catalog.Edit("prod", ordersKey, values("cleanup.policy=compact,delete min.cleanable.dirty.ratio=0.5 exists=true flush.ms"))
	if err != nil || len(changes) != 0 {
		t.Errorf("got %q, %v", changes, err)
	}
}

func TestNoSafeEdit(t *testing.T) {
	for _, tc := range []struct{ text, change, reason string }{
		{"kind: Topic\nname: other", fortnight, "not defined"},
		{orders + "partitions: x", fortnight, "has an error"},
		{orders, "compression.type=brotli", `"brotli" is not allowed`},
		{orders, "retention.hours=1", "would have an error"},
		{orders + "overrides: {prod: &o {partitions: 1}, staging: *o}", "partitions=2", "an alias repeats the value"},
		{orders + "# \x81\xff", fortnight, "encoding"},
	} {
		_, err := files{"a.yaml": tc.text}.load(t, both).Edit("prod", ordersKey, values(tc.change))
		if !errors.Is(err, manifest.ErrNoSafeEdit) || !strings.Contains(err.Error(), tc.reason) {
			t.Errorf("%q: got %v, want %q", tc.text, err, tc.reason)
		}
	}
}
