package resource

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func setting(name string) *Field { return Topic.Field(ConfigPrefix + name) }

func TestParse(t *testing.T) {
	for name, cases := range map[string]map[string]string{
		"retention.ms": {
			"7d": "604800000", "7D": "604800000", "7 days": "604800000", "1w": "604800000", "7\u00a0d": "604800000",
			"604_800_000": "604800000", "6.048e+08": "604800000", "1h30m": "5400000", "1.5h": "5400000", "0.5s": "500",
			" -1 ": "-1", "0": "0", "+5": "5", "9223372036854775807": "9223372036854775807",
		},
		"retention.bytes":           {"10Gi": "10737418240", "10 GiB": "10737418240", "5G": "5000000000", "1k": "1000", "1.5Ki": "1536", "2mb": "2000000"},
		"min.cleanable.dirty.ratio": {"0.50": "0.5", ".5": "0.5", "1.0": "1", "1e-2": "0.01"},
		"cleanup.policy":            {"delete, compact": "compact,delete", "Delete,delete": "delete", "": ""},
		"message.timestamp.type":    {"logappendtime": "LogAppendTime"},
		"preallocate":               {"True": "true", "off": "false"},
		"vendor.window.ms":          {"1m": "60000"},
		"vendor.mode":               {"010": "010"},
	} {
		for written, want := range cases {
			if got, err := setting(name).Parse(written); got != want || err != nil {
				t.Errorf("%s: Parse(%q) = %q, %v; want %q", name, written, got, err, want)
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for name, cases := range map[string]map[string]string{
		"retention.ms": {
			"1M": "ambiguous", "1,5h": "comma", "604,800,000": "comma", "010": "leading zero", "07d": "leading zero", "0.5": "whole number",
			"-2": "out of range", "-1d": "not a duration", "": "not a duration", "1Gi": "not a duration", "0x10": "not a duration",
			"9223372036854775808": "too large", "99999999999w": "too large", "1e999999999": "not a duration", "1h30": "not a duration",
		},
		"retention.bytes":           {"10m": "10Mi", "1d": "not a size", "1Gi1Mi": "not a size"},
		"max.message.bytes":         {"2Gi": "out of range"},
		"min.insync.replicas":       {"2.5": "whole number", "1k": "not a number", "0": "out of range"},
		"min.cleanable.dirty.ratio": {"0,5": "comma", "1.01": "out of range", "NaN": "not a number"},
		"cleanup.policy":            {"compact,purge": "compact, delete"},
		"preallocate":               {"1": "true or false"},
	} {
		for written, want := range cases {
			if got, err := setting(name).Parse(written); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: Parse(%q) = %q, %v; want an error with %q", name, written, got, err, want)
			}
		}
	}
}

func TestEqual(t *testing.T) {
	for _, tc := range []struct {
		name string
		a, b Value
		want bool
	}{
		{"min.cleanable.dirty.ratio", Of("0.50"), Of("0.5"), true},
		{"min.cleanable.dirty.ratio", Of("0.0001"), Of("1.0E-4"), true},
		{"cleanup.policy", Of("delete, compact"), Of("compact,delete"), true},
		{"cleanup.policy", Of("delete"), Of("compact,delete"), false},
		{"cleanup.policy", Of(""), Value{}, false},
		{"retention.ms", Of("9223372036854775807"), Of("9223372036854775806"), false},
		{"vendor.flag", Of("True"), Of("true"), true},
		{"vendor.mode", Of("Fast"), Of("fast"), false},
	} {
		if field := setting(tc.name); field.Equal(tc.a, tc.b) != tc.want || field.Equal(tc.b, tc.a) != tc.want {
			t.Errorf("%s: Equal(%v, %v) is not %t", tc.name, tc.a, tc.b, tc.want)
		}
	}
}

func TestSpellLike(t *testing.T) {
	for _, tc := range []struct{ name, text, previous, want string }{
		{"retention.ms", "1209600000", "7d", "14d"},
		{"retention.ms", "1209600000", "1 w", "2 w"},
		{"retention.ms", "1209600000", "1000", "1209600000"},
		{"retention.ms", "5400000", "7d", "90m"},
		{"retention.ms", "7200000", "1h30m", "2h"},
		{"retention.ms", "-1", "7d", "-1"},
		{"retention.bytes", "2147483648", "512MiB", "2048MiB"},
		{"retention.bytes", "1001", "1Gi", "1001"},
	} {
		if got := setting(tc.name).SpellLike(tc.text, tc.previous); got != tc.want {
			t.Errorf("SpellLike(%s, %s) = %s, want %s", tc.text, tc.previous, got, tc.want)
		}
	}
}

func TestEverySpellingReadsBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		field := setting(rapid.SampledFrom([]string{"retention.ms", "retention.bytes"}).Draw(t, "setting"))
		scale := rapid.SampledFrom([]int64{1, second, hour, week, 1 << 10, 1 << 30, 1e9}).Draw(t, "scale")
		text := strconv.FormatInt(scale*rapid.Int64Range(0, math.MaxInt64/scale).Draw(t, "count"), 10)
		previous := rapid.StringMatching(`[1-9]\d? ?(ms|s|m|M|h|D|days|w|k|Ki|MiB|GB|B|)`).Draw(t, "previous")
		for _, spelt := range []string{field.Human(Of(text)), field.SpellLike(text, previous)} {
			if got, err := field.Parse(spelt); got != text || err != nil {
				t.Fatalf("%s spelt as %s reads back as %s, %v", text, spelt, got, err)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"7d", "1h 30m", "10 GiB", "6.048e+08", "1_000", "-0", "0.50", "1e-99", "delete, compact", "True", "1,5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		for _, field := range Topic.Fields {
			text, err := field.Parse(written)
			if err != nil {
				continue
			}
			for _, spelt := range []string{text, field.Human(Of(text)), field.SpellLike(text, written)} {
				if again, err := field.Parse(spelt); again != text || err != nil {
					t.Errorf("%s: %q is %q, but %q is %q, %v", field.Name, written, text, spelt, again, err)
				}
			}
		}
	})
}
