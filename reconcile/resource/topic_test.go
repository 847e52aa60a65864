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
		{"unclean.leader.election.enable", Of("false"), Of("TRUE"), true},
		{"unclean.leader.election.enable", Of("false"), Value{}, true},
		{"unclean.leader.election.enable", Of("true"), Of("false"), false},
		{"remote.log.delete.on.disable", Of("false"), Of("true"), true},
		{"redpanda.remote.delete", Of("false"), Of("true"), true},
		{"redpanda.remote.delete", Of("true"), Of("false"), false},
		{"redpanda.remote.allowgaps", Of("false"), Of("true"), true},
		{"redpanda.iceberg.delete", Value{}, Of("true"), true},
		{"redpanda.storage.mode", Of("tiered"), Of("local"), true},
		{"redpanda.storage.mode", Of("unset"), Of("local"), true},
		{"redpanda.storage.mode", Of("tiered"), Value{}, true},
		{"redpanda.storage.mode", Of("unset"), Of("tiered"), false},
		{"redpanda.storage.mode", Of("local"), Of("unset"), false},
		{"confluent.tier.enable", Of("true"), Of("false"), true},
		{"confluent.tier.cleaner.enable", Of("false"), Of("true"), true},
	} {
		expectGuard(t, setting(tc.name), tc.from, tc.to, tc.want)
	}
}

func TestBrokerSettingsThatDiscard(t *testing.T) {
	for _, tc := range []struct {
		name, from, to string
		want           bool
	}{
		{"unclean.leader.election.enable", "false", "true", true},
		{"log.cleaner.enable", "false", "true", true},
		{"log.dirs", "/a,/b", "/a", true},
		{"log.dirs", "/a", "/b,/a", false},
		{"metadata.log.dir", "/a", "/b", true},
		{"remote.log.storage.manager.class.name", "a.Store", "b.Store", true},
		{"confluent.tier.feature", "true", "false", true},
		{"num.io.threads", "8", "4", false},
	} {
		expectGuard(t, BrokerConfig.Field(ConfigPrefix+tc.name), Of(tc.from), Of(tc.to), tc.want)
	}
}

func expectGuard(t *testing.T, field *Field, from, to Value, want bool) {
	t.Helper()
	if got := field.Discards != nil && field.Discards(from, to); got != want {
		t.Errorf("%s: Discards(%v, %v) = %t", field.Name, from, to, got)
	}
}

func TestMinusOneEqualsItsUnsignedSpelling(t *testing.T) {
	if field, recorded := setting("flush.bytes"), Of("18446744073709551615"); !field.Equal(recorded, Of("-1")) || field.Equal(recorded, Of("1")) {
		t.Error("a record of Redpanda's spelling must equal -1, and nothing else")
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
