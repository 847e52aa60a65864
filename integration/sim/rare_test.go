package sim

import (
	"strings"
	"testing"
	"time"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/reconcile"
	"topicsync/reconcile/hold"
	"topicsync/reconcile/resource"
)

// This file writes out the orders of events that schedules seldom come to.

// story is a world with no faults, in which three topics keep their messages for the same time.
type story struct {
	*world
	one  *controller
	prod *broker
}

const usual, shorter, longer = "7000000", "1000000", "9000000"

func TestPromisesHoldInRareOrders(t *testing.T) {
	for name, tell := range map[string]func(story){
		"a late merge, and then a pass that saves the record without reading": story.lateMergeBeforeAnOutage,
		"a late merge, and then a long history":                               story.lateMergeLongAgo,
		"a freeze that begins once writes are announced":                      story.freezeInMidPass,
		"a close of a shared review that another was about to join":           story.closeBeforeJoining,
	} {
		w := emptyWorld(1)
		w.forge, w.settings.OnDrift, w.maxOpen, w.groupFrom, w.wait = &forgeState{}, resource.Propose, 10, 2, 0
		w.settings.Observe, w.settings.Freeze, w.controllers[0].skew = false, []hold.Window{window("2 0 2 1 *", 2*time.Minute)}, 0
		w.now = time.Date(2030, 1, 1, 0, 10, 0, 0, time.UTC)
		s := story{w, w.controllers[0], w.brokers[0]}
		for _, topic := range []string{"orders", "payments", "refunds"} {
			s.define(topic, usual)
		}
		s.sync()
		if tell(s); w.breach != "" {
			t.Errorf("%s\n%s\nThe story is %s.", strings.Join(w.trace, "\n"), w.breach, name)
		}
	}
}

func (s story) sync() { s.one.sync(reconcile.Options{}) }

func (s story) define(name, value string) {
	s.commitDefinition(name, map[string]any{"kind": "Topic", "name": name, "config": map[string]any{"retention.ms": value}})
}

func (s story) setByHand(name, value string) {
	t := s.prod.edit(name)
	t.fields[retention], t.ours[retention] = value, false
	s.touchedByHand(s.prod, name, retention, resource.Of(value))
}

func (s story) expect(promise int, name, value string) {
	live := s.prod.topics[name].fields[retention]
	s.require(live == value, promise, "the retention of %s is %s, and not %s", name, live, value)
}

// mergeWithdrawn has orders changed and put back, and then merges the proposal that was withdrawn.
func (s story) mergeWithdrawn(value string) {
	s.setByHand("orders", value)
	s.sync()
	withdrawn := s.forge.pulls[len(s.forge.pulls)-1].Head
	s.setByHand("orders", usual)
	s.sync()
	stale := s.repo.commits[withdrawn]
	s.advance(s.repo.write(gitsource.Draft{Parent: s.repo.tips[tracked], Message: stale.Message, Files: s.repo.changes(stale.Parents[0], withdrawn)}, false), true)
}

func (s story) lateMergeBeforeAnOutage() {
	s.setByHand("payments", longer)
	s.sync()
	s.mergeWithdrawn(shorter)
	s.forge.pulls[0].State, s.prod.down = forge.Dismissed, true
	s.sync()
	s.prod.down = false
	s.sync()
	s.expect(12, "orders", usual)
}

func (s story) lateMergeLongAgo() {
	s.mergeWithdrawn(longer) // it discards nothing, so only the history can stop it
	for before := len(s.repo.commits); len(s.repo.commits) < before+1100; {
		s.passTime()
	}
	s.sync()
	s.expect(12, "orders", usual)
}

func (s story) freezeInMidPass() {
	s.now = time.Date(2030, 1, 2, 0, 1, 50, 0, time.UTC)
	s.define("orders", longer)
	s.one.before = func(call string) {
		if strings.HasPrefix(call, "push") {
			s.now = s.now.Add(5 * time.Second)
		}
	}
	s.sync()
	s.expect(14, "orders", usual)
}

func (s story) closeBeforeJoining() {
	s.setByHand("orders", shorter)
	s.setByHand("payments", shorter)
	s.sync()
	s.setByHand("refunds", shorter)
	s.one.before = func(call string) { s.one.dead = s.one.dead || strings.HasPrefix(call, "push") && isShared(call) }
	s.sync()
	s.one.before, s.forge.pulls[0].State = nil, forge.Rejected
	s.closedByPerson(s.forge.pulls[0].Branch, s.forge.pulls[0].Head, false)
	s.sync()
	s.expect(9, "orders", usual)
	s.expect(9, "refunds", shorter)
}

func TestPromisesHoldInSchedulesThatOnceBrokeThem(t *testing.T) {
	for _, seed := range []uint64{7156, 7568, 14438, 17393, 21825, 22499, 25089, 25551, 25644, 36903, 40885, 60727} {
		if w := simulate(seed); w.breach != "" {
			t.Errorf("%s\nRepeat it with: go test ./integration/sim -run Promises -seed %d -schedules 1", w.breach, seed)
		}
	}
}
