package resource

import "testing"

func TestPulsarValuesAreInTheBrokersUnits(t *testing.T) {
	for _, row := range []struct{ field, written, canonical, human string }{
		{"messageTTL", "6h", "21600", "6h"},
		{"messageTTL", "90", "90", "90s"},
		{"messageTTL", "0", "0", "0"},
		{"messageTTL", "500ms", "1", "1s"},
		{"messageTTL", "-1", "", ""},
		{"messageTTL", "30000d", "", ""},
		{"retentionTime", "90s", "2", "2m"},
		{"retentionTime", "-1", "-1", "-1"},
		{"retentionSize", "2Gi", "2048", "2Gi"},
		{"retentionSize", "5G", "4769", "4769Mi"},
		{"retentionSize", "1.5", "", ""},
		{"schemaCompatibilityStrategy", "Full", "FULL", "FULL"},
		{"schemaCompatibilityStrategy", "FUL", "", ""},
	} {
		field := PulsarNamespace.Known(ConfigPrefix + row.field)
		got, err := field.Parse(row.written)
		if got != row.canonical || err == nil && field.Human(Of(got)) != row.human {
			t.Errorf("%s: %s is %q, shown as %s (%v)", row.field, row.written, got, field.Human(Of(got)), err)
		}
	}
	for previous, want := range map[string]string{"6h": "12h", "360m": "720m", "21600": "43200", "0": "12h"} {
		if got := PulsarTopic.Known("config.messageTTL").SpellLike("43200", previous); got != want {
			t.Errorf("in place of %s it is %s, want %s", previous, got, want)
		}
	}
}

func TestPulsarTopicNames(t *testing.T) {
	for written, want := range map[string]string{
		"placed": "persistent://public/default/placed", "a/b/c": "persistent://a/b/c", "persistent://a/b/c d": "persistent://a/b/c d",
		"a/b": "", "non-persistent://a/b/c": "", "a/b/c-partition-0": "", "a/../c": "", "a/b/..": "", "a/b/": "", "persistent://c": "",
	} {
		name := PulsarTopic.Normalize(written)
		if err := PulsarTopic.CheckName(name); (err != nil) != (want == "") || err == nil && name != want {
			t.Errorf("%s is %s (%v), want %q", written, name, err, want)
		}
	}
}
