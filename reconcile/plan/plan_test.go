package plan

import (
	"maps"
	"strings"
	"testing"
	"time"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

func revert(in *Input)    { in.Defaults.OnDrift = resource.Revert }
func restore(in *Input)   { in.Restore = true }
func noRecord(in *Input)  { in.Entry = nil }
func unmanaged(in *Input) { in.Definition.Unmanaged = true }
func adopt(in *Input)     { in.Definition.Adopt = new(true) }
func gone(in *Input)      { in.Live = resource.Live{} }
func recreated(in *Input) { in.Live.ID = "id-2" }
func released(in *Input)  { in.Definition = nil }
func deleted(in *Input)   { in.Definition, in.Removal.Delete = nil, true }
func confirmed(in *Input) { in.Entry.Confirmed = true }
func veto(in *Input)      { in.Veto = "vetoed" }
func hidden(in *Input)    { in.Live = resource.Live{Unreadable: "not authorised"} }
func moving(in *Input)    { in.Live.Frozen = map[string]string{resource.ReplicationFactor: "moving"} }

func discovered(in *Input) { in.Entry, in.Discovered = nil, true }
func leftover(in *Input)   { in.Live.Leftover = resource.ReplicationFactor }
func preset(in *Input)     { in.Live.Preset = map[string]bool{retention: true} }
func uneven(in *Input)     { in.Live.Uneven = map[string]string{retention: "7d here, 14d there"} }
func abandoned(in *Input) {
	w := in.Entry.Intent[retention]
	w.Abandoned = "it stopped"
	in.Entry.Intent[retention] = w
}

func named(name string) func(*Input) { return func(in *Input) { in.Name = name } }

func kept(now map[string]string) func(*Input) {
	return func(in *Input) { in.Entry.Kept, in.Definition.Kept = map[string]string{retention: "doc"}, now }
}

func offered(text string) func(*Input) {
	return func(in *Input) {
		in.Entry.Offered = map[string][]resource.Value{}
		for name, v := range values(text) {
			in.Entry.Offered[name] = []resource.Value{v}
		}
	}
}

func closed(text string) func(*Input) { return func(in *Input) { in.Entry.Rejected = values(text) } }

func announced(from, to string) func(*Input) {
	return func(in *Input) {
		in.Entry.Intent = map[string]Intended{}
		for name, v := range values(to) {
			in.Entry.Intent[name] = Intended{From: values(from)[name], To: []resource.Value{v}, Cause: ByCommit}
		}
	}
}

func TestDecide(t *testing.T) {
	const (
		r1, r3, r7, r14, r30 = "retention.ms=1", "retention.ms=3d", "retention.ms=7d", "retention.ms=14d", "retention.ms=30d"
		compact              = "cleanup.policy=compact"
		f2                   = "replicationFactor=2"
	)
	type with = []func(*Input)
	rows := []struct {
		name                        string
		git, declared, echoed, live string
		with                        with
		want                        Status
		action                      Action
		set, note, warning, undone  string
	}{
		{name: "nothing changed", git: r7, declared: r7, echoed: r7, live: r7, want: InSync},
		{name: "both moved to the same value", git: r30, declared: r7, echoed: r7, live: r30, want: InSync},
		{name: "respelt value", git: "min.cleanable.dirty.ratio=0.0001", declared: "min.cleanable.dirty.ratio=0.0001", echoed: "min.cleanable.dirty.ratio=0.0001", live: "min.cleanable.dirty.ratio=1.0E-4", want: InSync},
		{name: "clamped value stays quiet", git: "retention.ms=0", declared: "retention.ms=0", echoed: "retention.ms=-1", live: "retention.ms=-1", want: InSync, warning: "made it -1"},
		{name: "key that is never reported", git: "vendor.x=1", declared: "vendor.x=1", want: InSync, warning: "does not report"},
		{name: "value labelled as the default", git: r7, declared: r7, want: InSync},
		{name: "write that showed late, then a commit", git: r3, declared: r14, echoed: r7, live: r14, want: Pending, action: Update, set: r3},

		{name: "commit", git: r14, declared: r7, echoed: r7, live: r7, want: Pending, action: Update, set: r14},
		{name: "commit that discards data is applied", git: r3, declared: r7, echoed: r7, live: r7, want: Pending, action: Update, set: r3},
		{name: "removed key is reset", declared: r30, echoed: r30, live: r30, want: Pending, action: Update, set: "retention.ms="},
		{name: "key of a removed document that keeps stays", declared: r30, echoed: r30, live: r30, with: with{kept(nil)}, want: InSync},
		{name: "key taken out of such a document is reset", git: compact, declared: r30 + " " + compact, echoed: r30 + " " + compact, live: r30 + " " + compact, with: with{kept(map[string]string{"config.cleanup.policy": "doc"})}, want: Pending, action: Update, set: "retention.ms="},
		{name: "commit leaves a hand-set key alone", git: r14, declared: r7, echoed: r7, live: r7 + " " + compact, want: Pending, action: Update, set: r14},
		{name: "more partitions", git: "partitions=8", declared: "partitions=4", echoed: "partitions=4", live: "partitions=4", want: Pending, action: Update, set: "partitions=8"},
		{name: "fewer partitions block only themselves", git: "partitions=4 " + r14, declared: "partitions=8", echoed: "partitions=8", live: "partitions=8", want: Blocked, action: Update, set: r14, note: "has 8 partitions"},
		{name: "omitted partitions are not managed", live: "partitions=9 replicationFactor=3", want: InSync},
		{name: "partitions declared for the first time", git: "partitions=12", live: "partitions=9", want: Pending, action: Update, set: "partitions=12"},
		{name: "create-only key removed", declared: "redpanda.remote.readreplica=a", want: Blocked, note: "only be set at creation"},
		{name: "create-only key", git: "redpanda.remote.readreplica=b", declared: "redpanda.remote.readreplica=a", want: Blocked, note: "only be set at creation"},

		{name: "hand edit is drift", git: r7, declared: r7, echoed: r7, live: r30, want: Drifted},
		{name: "override added by hand is drift", live: compact, want: Drifted},
		{name: "override from before adoption is not drift", echoed: compact, live: compact, want: InSync},
		{name: "removing such an override is drift", echoed: compact, want: Drifted},
		{name: "revert puts such an override back", echoed: compact, with: with{revert}, want: Pending, action: Restore, set: compact, undone: "cleanup.policy="},
		{name: "throttle is not drift", live: "leader.replication.throttled.replicas=0:1", want: InSync},
		{name: "ignored field", git: r14, declared: r7, echoed: r7, live: r30, with: with{func(in *Input) { in.Defaults.IgnoreFields = []string{"config.retention.*"} }}, want: InSync},
		{name: "field that is no longer ignored is not reset", live: r30, with: with{revert, func(in *Input) { in.Entry.Ignored = []string{"retention.ms"} }}, want: InSync},
		{name: "revert", git: r7, declared: r7, echoed: r7, live: r30, with: with{revert}, want: Pending, action: Restore, set: r7, undone: r30},
		{name: "revert cannot remove partitions", git: "partitions=4", declared: "partitions=4", echoed: "partitions=4", live: "partitions=8", with: with{revert}, want: Blocked},

		{name: "merged proposal", git: r30, declared: r7, echoed: r7, live: r30, with: with{offered(r30)}, want: InSync},
		{name: "merged stale proposal writes nothing", git: r1, declared: r7, echoed: r7, live: r7, with: with{offered(r1)}, want: Drifted},
		{name: "proposal merged during a reassignment", git: "replicationFactor=2", declared: "replicationFactor=1", echoed: "replicationFactor=1", live: "replicationFactor=3", with: with{offered("replicationFactor=2"), moving}, want: InSync},
		{name: "nor does one that removes a key changed before adoption", declared: r1, echoed: r1, live: r3, with: with{offered("retention.ms="), adopt, func(in *Input) { in.Entry.Unadopted = []string{retention} }}, want: Drifted},
		{name: "merged, then another commit", git: r3, declared: r7, echoed: r7, live: r30, with: with{offered(r30), func(in *Input) { in.Entry.Merged = values(r30) }}, want: Pending, action: Update, set: r3},
		{name: "close restores", git: r7, declared: r7, echoed: r7, live: r3, with: with{closed(r3)}, want: Pending, action: Restore, set: r7},
		{name: "close does not discard data", git: r7, declared: r7, echoed: r7, live: r30, with: with{closed(r30)}, want: Blocked, note: "can discard data"},
		{name: "close counts a reset by the inherited value", live: r30, with: with{closed(r30)}, want: Blocked},
		{name: "close does not add a cleanup policy", live: compact, with: with{closed(compact)}, want: Blocked},
		{name: "labelled close discards data", git: r7, declared: r7, echoed: r7, live: r30, with: with{closed(r30), confirmed}, want: Pending, action: Restore, set: r7},
		{name: "close speaks only of the value shown", git: r7, declared: r7, echoed: r7, live: r1, with: with{closed(r3)}, want: Drifted},
		{name: "sync --restore", git: r7, declared: r7, echoed: r7, live: r30, with: with{restore}, want: Pending, action: Restore, set: r7},

		{name: "conflict: Git wins", git: r30, declared: r7, echoed: r7, live: r14, want: Pending, action: Update, set: r30, undone: r14},
		{name: "conflict does not discard data", git: r14, declared: r7, echoed: r7, live: r30, want: Blocked},
		{name: "conflict with sync --restore", git: r14, declared: r7, echoed: r7, live: r30, with: with{restore}, want: Pending, action: Update, set: r14, undone: r30},

		{name: "new topic", git: r7, with: with{noRecord, gone}, want: Pending, action: Create, set: "exists=true " + r7},
		{name: "vetoed creation", git: r7, with: with{noRecord, gone, veto}, want: Blocked, note: "vetoed"},
		{name: "vetoed commit", git: r14, declared: r7, echoed: r7, live: r7, with: with{veto, restore}, want: Blocked, note: "vetoed"},
		{name: "colliding name", with: with{noRecord, gone, func(in *Input) { in.Obstacle = "in the way" }}, want: Blocked, note: "in the way"},
		{name: "deleted by hand", git: r7, declared: r7, echoed: r7, with: with{gone}, want: Drifted},
		{name: "recreation puts overrides back", git: r7, declared: r7, echoed: r7 + " " + compact, with: with{gone, revert}, want: Pending, action: Restore, set: "exists=true " + r7 + " " + compact, undone: "exists=false"},
		{name: "closed deletion recreates", with: with{gone, closed("exists=false")}, want: Pending, action: Restore, set: "exists=true"},
		{name: "recreated by hand", git: r7, declared: r7, echoed: r7, live: r30, with: with{recreated}, want: Drifted, note: "recreated"},
		{name: "hidden is not deleted", git: r7, declared: r7, echoed: r7, with: with{hidden, revert}, want: Failed, note: "not authorised"},
		{name: "reassignment is not drift", git: "replicationFactor=3", declared: "replicationFactor=3", echoed: "replicationFactor=3", live: "replicationFactor=4", with: with{moving}, want: InSync},
		{name: "commit waits for a reassignment", git: "replicationFactor=2", declared: "replicationFactor=3", echoed: "replicationFactor=3", live: "replicationFactor=4", with: with{moving}, want: Pending},

		{name: "adopts a match", git: r30, live: r30 + " " + compact, with: with{noRecord}, want: Pending, action: Adopt},
		{name: "adoption pins an inherited value", git: r7, with: with{noRecord}, want: Pending, action: Adopt, set: r7},
		{name: "unreported key matches", git: "vendor.x=1", with: with{noRecord}, want: Pending, action: Adopt, warning: "does not report"},
		{name: "does not adopt a difference, or pin beside it", git: r30 + " segment.ms=7d", live: r14, with: with{noRecord}, want: Blocked, note: "adopt: true"},
		{name: "sync --restore does not adopt", git: r30, live: r14, with: with{noRecord, restore}, want: Blocked},
		{name: "adopt: true", git: r30, live: r14, with: with{noRecord, adopt}, want: Pending, action: Update, set: r30},
		{name: "adoption does not discard data", git: r14, live: r30, with: with{noRecord, adopt}, want: Blocked, action: Adopt},
		{name: "internal name", with: with{noRecord, named("connect-offsets"), func(in *Input) { in.Defaults.Adopt = true }}, want: Blocked, note: "Kafka Connect"},
		{name: "internal name with its own adopt", with: with{noRecord, named("_schemas"), adopt}, want: Pending, action: Adopt},
		{name: "stale discovery writes nothing", git: r1, live: r30, with: with{discovered, adopt}, want: Pending, action: Adopt},
		{name: "nor is what changed before the adoption reverted", git: r1, live: r30, with: with{discovered, revert}, want: Pending, action: Adopt},
		{name: "nor recreated", git: r1, with: with{discovered, revert, gone}, want: Pending, action: Adopt},
		{name: "what cannot be compared is not adopted", git: f2 + " " + r7, live: f2, with: with{noRecord, moving}, want: Pending, note: "once it can be compared"},
		{name: "unless it says adopt", git: f2, live: f2, with: with{noRecord, moving, adopt}, want: Pending, action: Adopt},
		{name: "managed: false is never written", git: r14, live: r30, with: with{noRecord, unmanaged, revert, restore}, want: Unmanaged},
		{name: "managed: false is not created", with: with{noRecord, unmanaged, gone}, want: Unmanaged},
		{name: "following gives no right to write", git: r30, declared: r14, echoed: r14, live: r14, with: with{func(in *Input) { in.Entry.Standing = Followed }}, want: Blocked},

		{name: "removal releases", with: with{released}, want: Pending, action: Release},
		{name: "onRemove: delete", with: with{deleted}, want: Pending, action: Delete, set: "exists=false"},
		{name: "a successor is not deleted", with: with{deleted, recreated}, want: Pending, action: Release},
		{name: "merged deletion proposal deletes nothing", with: with{deleted, offered("exists=false")}, want: Pending, action: Release},
		{name: "held deletion", with: with{deleted, func(in *Input) { in.Removal.Hold = "held" }}, want: Blocked, note: "held"},
		{name: "hidden topic is not deleted or forgotten", with: with{deleted, hidden}, want: Failed},

		{name: "a value that came with the cluster needs no adoption", git: r3, live: r7, with: with{noRecord, preset}, want: Pending, action: Update, set: r3},
		{name: "declaring a value that came with the cluster is no conflict", git: r3, live: r7, with: with{preset}, want: Pending, action: Update, set: r3},
		{name: "the plan says what a change sets off", git: r14, declared: r7, echoed: r7, live: r7, with: with{func(in *Input) { in.Live.Upheaval = map[string]string{retention: "restarts"} }}, want: Pending, action: Update, set: r14, note: "restarts"},
		{name: "servers that differ are not drift", git: r7, declared: r7, echoed: r7, live: r14, with: with{uneven, revert}, want: Blocked, note: "7d here"},
		{name: "a commit evens them out", git: r30, declared: r7, echoed: r7, live: r14, with: with{uneven}, want: Pending, action: Update, set: r30},
		{name: "so does a restore", git: r7, declared: r7, echoed: r7, live: r14, with: with{uneven, restore}, want: Pending, action: Restore, set: r7},
		{name: "a change that reached some servers is resumed", git: r14, declared: r7, echoed: r7, live: r7, with: with{announced(r7, r14), uneven}, want: Pending, action: Update, set: r14},
		{name: "an abandoned change is not", git: r14, declared: r7, echoed: r7, live: r7, with: with{announced(r7, r14), uneven, abandoned}, want: Failed, note: "it stopped"},
		{name: "until a person asks", git: r14, declared: r7, echoed: r7, live: r7, with: with{announced(r7, r14), uneven, abandoned, restore}, want: Pending, action: Update, set: r14},
		{name: "reverting an abandoned change undoes it", git: r7, declared: r7, echoed: r7, live: r14, with: with{announced(r7, r14), uneven, abandoned}, want: Pending, action: Update, set: r7},
		{name: "a reset that did not show is not sent again", declared: r1, echoed: r1, live: r1, with: with{announced(r1, "retention.ms="), abandoned}, want: Failed, note: "it stopped"},
		{name: "nor does it hide a hand change", declared: r1, echoed: r1, live: r3, with: with{announced(r1, "retention.ms="), abandoned}, want: Pending, action: Update, set: "retention.ms=", undone: r3},
		{name: "and is no drift when it does", declared: r1, echoed: r1, with: with{announced(r1, "retention.ms="), abandoned, revert}, want: InSync},
		{name: "an abandoned change that was finished by hand", git: r14, declared: r7, echoed: r7, live: r14, with: with{announced(r7, r14), abandoned}, want: InSync},

		{name: "crash after the write", git: r14, declared: r7, echoed: r7, live: r14, with: with{announced(r7, r14)}, want: InSync},
		{name: "crash before the write", git: r14, declared: r7, echoed: r7, live: r7, with: with{announced(r7, r14)}, want: Pending, action: Update, set: r14},
		{name: "crash, and the commit was reverted", git: r7, declared: r7, echoed: r7, live: r14, with: with{announced(r7, r14)}, want: Pending, action: Update, set: r7},
		{name: "a write that may be in flight is overwritten", git: r7, declared: r7, echoed: r7, live: r7, with: with{announced(r7, r14)}, want: Pending, action: Update, set: r7},
		{name: "crash, then a hand edit", git: r14, declared: r7, echoed: r7, live: r30, with: with{announced(r7, r14)}, want: Blocked},
		{name: "crash after creation", git: r7, live: r7, with: with{announced("exists=false", "exists=true "+r7), func(in *Input) { in.Entry.Standing = Creating }}, want: InSync},
		{name: "someone else created it meanwhile", git: r7, live: r30, with: with{announced("exists=false", "exists=true "+r7), func(in *Input) { in.Entry.Standing = Creating }}, want: Blocked},
		{name: "a move is cleared up without its intent too", git: f2, live: f2, with: with{noRecord, leftover}, want: Pending, action: Adopt, set: f2},
		{name: "but not on what is only followed", git: f2, live: f2, with: with{noRecord, leftover, unmanaged}, want: Unmanaged},
		{name: "finished move is cleared up", git: "replicationFactor=3", declared: "replicationFactor=1", echoed: "replicationFactor=1", live: "replicationFactor=3", with: with{announced("replicationFactor=1", "replicationFactor=3")}, want: Pending, action: Update, set: "replicationFactor=3"},
	}
	for _, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			in := topic(row.git, row.declared, row.echoed, row.live)
			for _, vary := range row.with {
				vary(&in)
			}
			next, step := pass(in)
			if row.action == "" {
				row.action = None
			}
			if step.Status != row.want || step.Action != row.action || !maps.Equal(step.Set, values(row.set)) {
				t.Errorf("got %s, %s, writing %v; want %s, %s, writing %v", step.Status, step.Action, step.Set, row.want, row.action, values(row.set))
			}
			if got := text(step.Notes); !strings.Contains(got, row.note) {
				t.Errorf("notes %q lack %q", got, row.note)
			}
			if got := text(step.Warnings); !strings.Contains(got, row.warning) || row.warning == "" && got != "" {
				t.Errorf("warnings are %q, want %q", got, row.warning)
			}
			if next.Entry != nil && !maps.Equal(next.Entry.Undone, values(row.undone)) {
				t.Errorf("saved %v as undone, want %v", next.Entry.Undone, values(row.undone))
			}
			requireQuiet(t, next)
		})
	}
}

func text(notes []Note) (all string) {
	for _, note := range notes {
		all += note.Text
	}
	return all
}

func TestWritesAreAnnouncedWithWhatTheyOverwrite(t *testing.T) {
	in := topic("retention.ms=7d", "retention.ms=7d", "retention.ms=7d", "retention.ms=30d")
	revert(&in)
	if got, want := Decide(in).Entry.Intent[retention].From, values("retention.ms=30d")[retention]; got != want {
		t.Errorf("the intent holds %v, want %v", got, want)
	}
}

func TestFourthRestoreInAnHourIsBlocked(t *testing.T) {
	in := topic("retention.ms=7d", "retention.ms=7d", "retention.ms=7d", "")
	revert(&in)
	for round, want := range []Status{Pending, Pending, Pending, Blocked} {
		var step Step
		in.Live.Fields, in.Now = fields("retention.ms=1d"), in.Now.Add(time.Minute)
		if in, step = pass(in); step.Status != want {
			t.Fatalf("round %d is %s, want %s", round+1, step.Status, want)
		}
	}
	requireQuiet(t, in)
	if in.Now = in.Now.Add(time.Hour); Decide(in).Action != Restore {
		t.Error("it is still blocked an hour later")
	}
}

func TestRefusedWriteIsNotSentAgainUnasked(t *testing.T) {
	in := topic("segment.bytes=20", "", "", "")
	refuse := func() {
		step := Settle(in, Decide(in), provider.Result{After: in.Live, Refused: map[string]string{"config.segment.bytes": "too small"}})
		if in.Entry, in.Retry = step.Entry, false; step.Status != Failed || len(step.Entry.Intent) > 0 {
			t.Fatalf("after a refusal it is %s with intent %v", step.Status, step.Entry.Intent)
		}
	}
	refuse()
	requireQuiet(t, in)
	if step := Decide(in); step.Status != Failed || len(step.Held) != 1 || !strings.Contains(text(step.Notes), "too small") {
		t.Errorf("got %+v, want it failed and up for a check", step)
	}
	in.Retry = true
	refuse()
	if step := Decide(in); len(step.Held)+len(step.Set) > 0 {
		t.Errorf("a check that proved nothing is repeated: %+v", step)
	}
	if in.Definition.Fields = fields("segment.bytes=20 segment.ms=1d"); len(Decide(in).Set) != 2 {
		t.Error("a changed definition is not tried")
	}
}

func TestASecondRefusalDoesNotFreeTheFirst(t *testing.T) {
	in := topic("retention.ms=14d", "retention.ms=7d", "retention.ms=7d", "retention.ms=7d")
	revert(&in)
	for _, field := range []string{retention, "config.segment.ms"} {
		in.Entry = Settle(in, Decide(in), provider.Result{After: in.Live, Refused: map[string]string{field: "no " + field}}).Entry
		in.Live.Fields = fields("retention.ms=7d segment.ms=1d")
	}
	if got := text(Decide(in).Notes); !strings.Contains(got, "no "+retention) || !strings.Contains(got, "no config.segment.ms") {
		t.Errorf("it says only: %s", got)
	}
	requireQuiet(t, in)
}

func TestAChangeAfterDiscoveryIsRevertedOnceTheFieldHasAgreed(t *testing.T) {
	in := topic("retention.ms=1d", "", "", "")
	discovered(&in)
	revert(&in)
	for i, live := range []string{"30d", "60d", "1d", "30d"} {
		var step Step
		in.Live.Fields = fields("retention.ms=" + live)
		if in, step = pass(in); len(step.Set) > 0 != (i == 3) {
			t.Errorf("pass %d, with %s live, writes %v", i+1, live, step.Set)
		}
	}
}

func TestAClampedWriteWhoseReplyWasLostIsNotShownAsUndone(t *testing.T) {
	in := topic("retention.ms=30d", "retention.ms=7d", "retention.ms=7d", "retention.ms=14d")
	announced("retention.ms=7d", "retention.ms=30d")(&in)
	in.Entry = Settle(in, Decide(in), provider.Result{After: in.Live}).Entry
	if !in.Entry.AtRest() {
		t.Errorf("the entry is %+v", in.Entry)
	}
	requireQuiet(t, in)
}

func TestAConflictWhoseWriteIsSlowToShowIsShownAsUndone(t *testing.T) {
	in := topic("retention.ms=30d", "retention.ms=7d", "retention.ms=7d", "retention.ms=14d")
	if got := Settle(in, Decide(in), provider.Result{After: in.Live}).Entry.Undone; !maps.Equal(got, values("retention.ms=14d")) {
		t.Errorf("saved %v as undone", got)
	}
}

func TestAWriteThatMayBeInFlightIsOverwrittenEvenAfterASecondCrash(t *testing.T) {
	in := topic("retention.ms=7d", "retention.ms=7d", "retention.ms=7d", "retention.ms=7d")
	announced("retention.ms=7d", "retention.ms=14d")(&in)
	in.Entry = Decide(in).Entry
	in, step := pass(in)
	if !maps.Equal(step.Set, values("retention.ms=7d")) {
		t.Errorf("wrote %v", step.Set)
	}
	requireQuiet(t, in)
}

func TestUnreadWriteStaysInTheIntent(t *testing.T) {
	in := topic("retention.ms=14d", "retention.ms=7d", "retention.ms=7d", "retention.ms=7d")
	for name, result := range map[string]provider.Result{
		"lost reply":          {After: in.Live, Failed: map[string]string{retention: "timed out"}},
		"still running":       {After: in.Live, Running: map[string]string{retention: "1 of 2"}},
		"recreated meanwhile": {After: resource.Live{Found: true, ID: "id-2"}},
		"abandoned":           {After: in.Live, Abandoned: map[string]string{retention: "it stopped"}},
		"not read back":       {After: resource.Live{Unreadable: "timed out"}},
	} {
		if step := Settle(in, Decide(in), result); len(step.Entry.Intent) != 1 || step.Status == InSync {
			t.Errorf("%s: it is %s with intent %v", name, step.Status, step.Entry.Intent)
		}
	}
}

func TestMoveIsClearedUpBeforeRelease(t *testing.T) {
	in := topic("", "replicationFactor=1", "replicationFactor=1", "replicationFactor=3")
	announced("replicationFactor=1", "replicationFactor=3")(&in)
	released(&in)
	in, first := pass(in)
	_, second := pass(in)
	if !maps.Equal(first.Set, values("replicationFactor=")) || second.Action != Release {
		t.Errorf("wrote %v and then did %s", first.Set, second.Action)
	}
}

func TestSuccessorBecomesOursOnceInSync(t *testing.T) {
	in := topic("retention.ms=7d", "retention.ms=7d", "retention.ms=7d", "retention.ms=1d")
	recreated(&in)
	if in, _ = pass(in); in.Entry.ID != "id-1" {
		t.Errorf("took %s while it differs", in.Entry.ID)
	}
	restore(&in)
	if in, _ = pass(in); in.Entry.ID != "id-2" {
		t.Errorf("kept %s though it is in sync", in.Entry.ID)
	}
	requireQuiet(t, in)
}
