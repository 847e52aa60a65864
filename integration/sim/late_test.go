package sim

import (
	"strings"
	"testing"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// Schedules seldom come to this order of events, so it is written out.
func TestALateMergeIsNoticedThoughTheRecordIsSavedFirst(t *testing.T) {
	w := emptyWorld(1)
	w.forge, w.settings.OnDrift, w.maxOpen, w.wait = &forgeState{}, resource.Propose, 10, 0
	b, sync := w.brokers[0], func() { w.controllers[0].sync(reconcile.Options{}) }
	setByHand := func(name, value string) {
		t := b.edit(name)
		t.fields[retention], t.ours[retention] = value, false
		w.touchedByHand(b, name, retention, resource.Of(value))
	}
	for _, name := range []string{"orders", "payments"} {
		w.commitDefinition(name, map[string]any{"kind": "Topic", "name": name, "config": map[string]any{"retention.ms": "7000000"}})
		sync()
		setByHand(name, "1000000")
	}
	sync()
	withdrawn, other := w.forge.pulls[0], w.forge.pulls[1]
	setByHand("orders", "7000000")
	sync()

	stale := w.repo.commits[withdrawn.Head]
	w.advance(w.repo.write(gitsource.Draft{Parent: w.repo.tips[tracked], Message: stale.Message, Files: w.repo.changes(stale.Parents[0], withdrawn.Head)}, false), true)
	other.State, b.down = forge.Dismissed, true
	sync()
	b.down = false
	sync()

	if live := b.topics["orders"].fields[retention]; live != "7000000" || w.breach != "" {
		t.Errorf("%s\nthe retention is %s. %s", strings.Join(w.trace, "\n"), live, w.breach)
	}
}
