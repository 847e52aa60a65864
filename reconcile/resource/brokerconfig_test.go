package resource

import "testing"

func TestBrokerDefaultsHaveTheDataGuard(t *testing.T) {
	for _, tc := range []struct{ key, safe, risky string }{
		{"log.retention.ms", "-1", "1000"},
		{"log.retention.bytes", "2000", "1000"},
		{"log.retention.hours", "168", "24"},
		{"log.retention.minutes", "60", "5"},
		{"log.cleanup.policy", "compact", "compact,delete"},
	} {
		discards := BrokerConfig.Field(ConfigPrefix + tc.key).Discards
		if discards == nil || !discards(Of(tc.safe), Of(tc.risky)) || discards(Of(tc.risky), Of(tc.safe)) {
			t.Errorf("%s: only going from %s to %s can discard data", tc.key, tc.safe, tc.risky)
		}
	}
}

func TestNoListedBrokerSettingIsRefused(t *testing.T) {
	for _, field := range BrokerConfig.Fields {
		if reason := BrokerConfig.Refuses(field.Name); reason != "" {
			t.Errorf("%s %s", field.Name, reason)
		}
	}
}
