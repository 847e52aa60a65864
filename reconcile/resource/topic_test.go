package resource

import (
	"strings"
	"testing"
)

func TestDiscards(t *testing.T) {
	for _, tc := range []struct {
		name     string
		from, to Value
		want     bool
	}{
		{"retention.ms", Of("2"), Of("1"), true},
		{"retention.ms", Of("1"), Of("2"), false},
		{"retention.ms", Of("-1"), Of("2"), true},
		{"retention.ms", Value{}, Of("-1"), false},
		{"retention.ms", Of("2"), Value{}, true},
		{"retention.local.target.ms", Of("2"), Of("1"), true},
		{"cleanup.policy", Of("compact"), Of("compact,delete"), true},
		{"cleanup.policy", Of("compact,delete"), Of("compact"), false},
		{"remote.storage.enable", Of("true"), Of("false"), true},
		{"remote.storage.enable", Of("false"), Of("true"), false},
	} {
		if got := setting(tc.name).Discards(tc.from, tc.to); got != tc.want {
			t.Errorf("%s: Discards(%v, %v) = %t", tc.name, tc.from, tc.to, got)
		}
	}
}

func TestTopicNames(t *testing.T) {
	for name, legal := range map[string]bool{
		"a.B_c-1": true, strings.Repeat("x", 249): true, strings.Repeat("x", 250): false, "": false, "..": false, "a b": false, "é": false, "\xff": false,
	} {
		if err := Topic.CheckName(name); (err == nil) != legal {
			t.Errorf("CheckName(%q) = %v", name, err)
		}
	}
}

func TestTopicOwners(t *testing.T) {
	for name, want := range map[string]string{
		"parcels": "", "__consumer_offsets": "Kafka", "_schemas": "Schema Registry", "connect-offsets": "Kafka Connect", "app-store-changelog": "Kafka Streams",
	} {
		if got := Topic.Owner(name); got != want {
			t.Errorf("Owner(%s) = %q, want %q", name, got, want)
		}
	}
}

func TestMatchAny(t *testing.T) {
	for pattern, want := range map[string]bool{"*": true, "a/*": true, "a*c": true, "a/?/c**": true, "a/b": false, "*b": false, "": false} {
		if got := MatchAny([]string{pattern}, "a/b/c"); got != want {
			t.Errorf("MatchAny(%q) = %t", pattern, got)
		}
	}
}
