package plan

import (
	"maps"
	"strings"
	"testing"
	"time"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// These rules are for any broker. Pulsar's kinds are the ones that use them.

// policies reads "retentionTime=60 retentionSize=-1", in the broker's units.
func policies(text string) resource.Fields {
	all := resource.Fields{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		if name != resource.Exists {
			name = resource.ConfigPrefix + name
		}
		all[name] = value
	}
	return all
}

func policyValues(text string) resource.Values {
	all := resource.Values{}
	for name, value := range policies(text) {
		all[name] = resource.Value{Text: value, IsSet: value != ""}
	}
	return all
}

// namespace is an input in which each live -1 is implied.
func namespace(git, recorded, live string) Input {
	key := resource.Key{Kind: resource.PulsarNamespace.Name, Name: "acme/orders"}
	in := Input{
		Key: key, Definition: &resource.Definition{Key: key, Fields: policies(git)}, Defaults: Defaults{OnDrift: resource.Propose}, Now: noon,
		Entry: (&Entry{Declared: policies(recorded), Echoed: policies(recorded)}).Tidy(),
		Live:  resource.Live{Found: true, Fields: policies(live), Implied: map[string]bool{}},
	}
	for name, value := range in.Live.Fields {
		in.Live.Implied[name] = value == "-1"
	}
	return in
}

func TestDecideWithHintsFromTheProvider(t *testing.T) {
	const hour, both = "retentionTime=60", "retentionTime=60 retentionSize=-1"
	type with = []func(*Input)
	lapsed := func(in *Input) { in.Live = resource.Live{Lapsed: "it was idle"} }
	sent := func(text string) func(*Input) {
		return func(in *Input) {
			in.Entry.Intent = map[string]Intended{}
			for name, v := range policyValues(text) {
				in.Entry.Intent[name] = Intended{From: in.Entry.Echoed.Get(name), To: []resource.Value{v}, Cause: ByCommit}
			}
		}
	}
	rows := []struct {
		name, git, recorded, live string
		with                      with
		want                      Status
		set, note                 string
	}{
		{name: "the other half is no drift", git: hour, recorded: hour, live: both, want: InSync},
		{name: "nor after a crash", git: hour, live: both, with: with{sent(hour)}, want: InSync},
		{name: "nor after a crash while resetting it", git: hour, recorded: hour + " retentionSize=5", live: both, with: with{sent("retentionSize=")}, want: InSync},
		{name: "declaring the other half is a plain commit", git: hour + " retentionSize=5", recorded: hour, live: both, want: Pending, set: "retentionSize=5"},
		{name: "the other half changed by hand", git: hour, recorded: hour, live: hour + " retentionSize=5", want: Drifted},
		{name: "a declared half changed to its filler", git: hour + " retentionSize=5", recorded: hour + " retentionSize=5", live: both, want: Drifted},
		{name: "nothing but fillers, set by hand", live: "retentionTime=-1 retentionSize=-1", want: Drifted},
		{name: "nothing but fillers, removed from Git", recorded: "retentionTime=-1", live: "retentionTime=-1 retentionSize=-1", want: Pending, set: "retentionTime="},
		{name: "a close must not bring back a lower inherited half", live: both, want: Blocked, note: "can discard data",
			with: with{func(in *Input) {
				in.Entry.Rejected, in.Live.Inherited = policyValues(hour), policies("retentionTime=600 retentionSize=5")
			}}},
		{name: "crash halfway through a creation", git: hour + " messageTTL=5", live: both, want: Pending, set: "messageTTL=5",
			with: with{sent("exists=true messageTTL=5 " + hour), func(in *Input) { in.Entry.Standing = Creating }}},
		{name: "someone else's creation", git: "messageTTL=5", live: "messageTTL=9", want: Blocked, note: "adopt: true",
			with: with{sent("exists=true messageTTL=5"), func(in *Input) { in.Entry.Standing = Creating }}},
		{name: "removed by the broker", with: with{lapsed}, want: Pending, set: "exists=true", note: "it was idle"},
		{name: "removed by the broker again and again", want: Blocked, note: "three times",
			with: with{lapsed, func(in *Input) { in.Entry.Restores = map[string][]time.Time{resource.Exists: {noon, noon, noon}} }}},
		{name: "unfit definition", git: "messageTTL=5", want: Blocked, note: "would hurt",
			with: with{func(in *Input) { in.Live.Unfit = map[string]string{"config.replicationClusters": "would hurt"} }}},
		{name: "deletion says what is lost", with: with{deleted, func(in *Input) { in.Live.Loss = "3 unread" }}, want: Pending, set: "exists=false", note: "3 unread"},
		{name: "what can never be deleted is released", want: Pending, note: "not deleted, because it is needed",
			with: with{deleted, func(in *Input) { in.Live.Fixed = map[string]string{resource.Exists: "it is needed"} }}},
		{name: "another tool's rounding is adopted", git: "retentionSize=2048", live: "retentionSize=2148", with: with{noRecord}, want: Pending},
		{name: "any other size is not", git: "retentionSize=2048", live: "retentionSize=2149", with: with{noRecord}, want: Blocked},
	}
	for _, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			in := namespace(row.git, row.recorded, row.live)
			for _, change := range row.with {
				change(&in)
			}
			step := Decide(in)
			if step.Status != row.want || !maps.Equal(step.Set, policyValues(row.set)) || !strings.Contains(text(step.Notes), row.note) {
				t.Errorf("got %s, writing %v, with notes %v", step.Status, step.Set, step.Notes)
			}
			if step.Entry != nil && (len(step.Entry.Drift) > 0) != (row.want == Drifted || step.Entry.Rejected != nil) {
				t.Errorf("the record has the drift %v", step.Entry.Drift)
			}
		})
	}
}

func TestDataGuardOnPolicies(t *testing.T) {
	const evicts, holds = " backlogQuotaRetentionPolicy=consumer_backlog_eviction", " backlogQuotaRetentionPolicy=producer_request_hold"
	const idle = "inactiveTopicPolicies."
	for _, row := range []struct {
		from, to string
		discards bool
	}{
		{"messageTTL=0", "messageTTL=60", true}, {"messageTTL=60", "messageTTL=0", false},
		{"messageTTL=60", "messageTTL=30", true}, {"", "messageTTL=30", true},
		{"subscriptionExpirationTime=0", "subscriptionExpirationTime=5", true},
		{"retentionTime=-1", "retentionTime=60", true}, {"retentionTime=60", "retentionTime=0", true},
		{"retentionTime=0", "retentionTime=60", false}, {"retentionSize=5", "retentionSize=-1", false},
		{"backlogQuotaLimitSize=9" + evicts, "backlogQuotaLimitSize=0" + evicts, true},
		{"backlogQuotaLimitSize=9" + evicts, "backlogQuotaLimitSize=-1" + evicts, false},
		{"backlogQuotaLimitSize=9" + holds, "backlogQuotaLimitSize=0" + holds, false},
		{holds, evicts, true}, {evicts, holds, false},
		{idle + "deleteWhileInactive=false", idle + "deleteWhileInactive=true", true},
		{"", idle + "deleteWhileInactive=false " + idle + "maxInactiveDurationInSeconds=1", false},
		{"replicationClusters=a,b", "replicationClusters=a", true}, {"replicationClusters=a", "replicationClusters=a,b", false},
	} {
		discards := false
		for _, diff := range Decide(namespace(row.to, row.from, row.from)).Diffs {
			discards = discards || diff.Discards
		}
		if discards != row.discards {
			t.Errorf("from %q to %q: can discard data is %t", row.from, row.to, discards)
		}
	}
}

func TestRecreationAfterALapseLeavesNothingToReview(t *testing.T) {
	in := namespace("", "", "")
	in.Live = resource.Live{Lapsed: "it was idle"}
	step := Settle(in, Decide(in), provider.Result{After: resource.Live{Found: true}})
	if e := step.Entry; step.Status != InSync || !e.AtRest() || len(e.Restores[resource.Exists]) != 1 {
		t.Errorf("it is %s, recorded as %+v", step.Status, e)
	}
}
