package plan

import (
	"testing"

	"topicsync/reconcile/resource"
)

func TestRisksAreTheDataGuardsAnswer(t *testing.T) {
	const (
		size, policy = "config.backlogQuotaLimitSize", "config.backlogQuotaRetentionPolicy"
		time, bytes  = "config.retentionTime", "config.retentionSize"
	)
	type f = resource.Fields
	for name, c := range map[string]struct {
		git, live, inherited f
		implied, field       string
		want                 Risk
	}{
		"a larger quota that evicts":      {git: f{size: "10", policy: resource.Evicts}, live: f{size: "20", policy: resource.Evicts}, field: size, want: Risk{Undoing: true}},
		"a smaller quota that evicts":     {git: f{size: "10", policy: resource.Evicts}, live: f{size: "5", policy: resource.Evicts}, field: size, want: Risk{Making: true}},
		"a quota that only holds writers": {git: f{size: "10", policy: "producer_request_hold"}, live: f{size: "20", policy: "producer_request_hold"}, field: size},
		"a shorter time whose reset takes an unlimited size along": {
			live: f{time: "5", bytes: "-1"}, implied: bytes, inherited: f{time: "10", bytes: "100"}, field: time, want: Risk{Making: true, Undoing: true},
		},
	} {
		key := resource.Key{Kind: resource.PulsarNamespace.Name, Name: "acme/orders"}
		in := Input{
			Key: key, Definition: &resource.Definition{Key: key, Fields: c.git}, Entry: &Entry{Declared: c.git, Echoed: c.git},
			Live: resource.Live{Found: true, Fields: c.live, Inherited: c.inherited, Implied: map[string]bool{c.implied: true}},
		}
		got, guard := in.Risks(resource.Values{c.field: c.live.Get(c.field)})[c.field], Decide(in).Diffs
		if got != c.want || len(guard) != 1 || guard[0].Discards != got.Undoing {
			t.Errorf("%s: got %+v, want %+v; the guard has %+v", name, got, c.want, guard)
		}
	}
}

func TestACutWaitsForTheSettingThatWouldHaveMadeItHarmless(t *testing.T) {
	const policy, retention = "config.cleanup.policy", "config.retention.ms"
	key, was := resource.Key{Kind: resource.Topic.Name, Name: "orders"}, resource.Fields{policy: "delete", retention: "9000"}
	in := Input{
		Key: key, Definition: &resource.Definition{Key: key, Fields: resource.Fields{policy: "compact", retention: "1000"}}, Entry: &Entry{Declared: was, Echoed: was},
		Live: resource.Live{Found: true, Fields: was, Fixed: map[string]string{policy: "this service does not change it"}},
	}
	if step := Decide(in); len(step.Set) > 0 || step.Status != Blocked {
		t.Errorf("it is %s, and writes %v", step.Status, step.Set)
	}
}
