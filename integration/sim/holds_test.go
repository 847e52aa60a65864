package sim

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"topicsync/gitsource"
	"topicsync/reconcile"
	"topicsync/reconcile/hold"
	"topicsync/reconcile/resource"
)

// pause is one that an operator has been told is in force.
type pause struct {
	cluster, name string
}

// chooseHolds gives some worlds a freeze in the third and fourth minute of every hour, and has some start by observing.
func (w *world) chooseHolds() {
	if w.chance(0.15) {
		w.settings.Freeze = []hold.Window{window("2 * * * *", 2*time.Minute)}
	}
	w.settings.Observe = w.chance(0.05)
}

func window(from string, length time.Duration) hold.Window {
	w, err := reconcile.ParseWindow(from)
	if w.For = length; err != nil {
		panic(err)
	}
	return w
}

func (w *world) pauseOrResume(b *broker, name string) {
	defer func(faults float64) { w.faults = faults }(w.faults)
	w.faults = 0
	operator := (&controller{world: w, name: "operator"}).start()
	request := reconcile.Pause{Cluster: b.name, By: "operator", Reason: "incident"}
	if slices.ContainsFunc(w.pauses, func(p pause) bool { return p.cluster == b.name }) {
		w.note("operator: resume %s", b.name)
		w.pauses = slices.DeleteFunc(w.pauses, func(p pause) bool { return p.cluster == b.name })
		operator.Resume(context.Background(), request)
		return
	}
	if w.chance(0.5) {
		request.Patterns = []string{name}
	}
	w.note("operator: pause %s %v", b.name, request.Patterns)
	w.aheadAt = w.idleMoments // it may wait for a lease to run out
	if result := operator.Pause(context.Background(), request); (reconcile.Report{Problems: result.Problems}).OK() {
		w.count("pause")
		w.pauses = append(w.pauses, pause{b.name, strings.Join(request.Patterns, "")})
	}
}

// receive is the moment at which a broker takes a write.
func (c *controller) receive(b *broker, name string) {
	c.received[place{cluster: b.name, topic: name}] = true
	stretched := c.counts["clock jump"] > c.jumpsAtStart // a clock that goes back lengthens the lease that pause waits out
	for _, p := range c.pauses {
		c.require(p.cluster != b.name || p.name != "" && p.name != name || c.damaged(b) || stretched, 14, "%s was written to during a pause", name)
	}
	minute := c.Now().Minute()
	c.require(c.settings.Freeze == nil || minute != 2 && minute != 3, 14, "%s was written to during a freeze", name)
	c.require(!c.settings.Observe, 14, "%s was written to while it is only observed", name)
}

func (w *world) endHolds() {
	for len(w.pauses) > 0 {
		w.pauseOrResume(w.brokers[slices.IndexFunc(w.brokers, func(b *broker) bool { return b.name == w.pauses[0].cluster })], "")
	}
	for _, b := range w.brokers { // a record that was rolled back may have brought one back
		(&controller{world: w, name: "operator"}).start().Resume(context.Background(), reconcile.Pause{Cluster: b.name})
	}
	if w.settings.Observe || w.settings.Freeze != nil {
		w.settings.Observe, w.settings.Freeze = false, nil
		for _, c := range w.controllers {
			c.reconciler = nil
		}
	}
}

// changeManyByHand is a script that gives every topic the same value.
func (w *world) changeManyByHand(b *broker) {
	field := pick(w, []string{retention, segment})
	v := resource.Of(w.value(field))
	w.note("hand: all of %s %s=%v", b.name, field, v)
	for _, name := range sorted(b.topics) {
		if name != principal && w.chance(0.9) {
			t := b.edit(name)
			t.fields.Put(field, v)
			t.ours[field] = false
			w.touchedByHand(b, name, field, v)
		}
	}
}

// dropFromShared undoes one file's edit on a shared review's branch.
func (w *world) dropFromShared(branch string) {
	tip := w.repo.tips[branch]
	base := w.repo.commits[tip].Parents[0]
	if paths := sorted(w.repo.changes(base, tip)); len(paths) > 1 {
		w.count("dropped file")
		w.note("review: drop %s from %s", paths[0], branch)
		w.moveBranch(branch, w.repo.write(gitsource.Draft{Parent: tip, Files: map[string][]byte{paths[0]: w.repo.file(base, paths[0])}}, false))
		w.droppedFrom[w.repo.tips[branch]] = tip
	}
}

func TestFreezeAcrossAChangeOfTheClocks(t *testing.T) {
	for _, c := range []struct {
		from         string
		length       time.Duration
		starts, ends string
	}{
		{"CRON_TZ=Europe/Paris 0 16 * * 5", 64 * time.Hour, "2030-03-29T15:00:00Z", "2030-04-01T07:00:00Z"},
		{"CRON_TZ=Europe/Paris 0 16 * * 5", 64 * time.Hour, "2030-10-25T14:00:00Z", "2030-10-28T06:00:00Z"},
		{"CRON_TZ=Europe/Paris 0 9 * * *", time.Hour, "2030-03-31T07:00:00Z", "2030-03-31T08:00:00Z"},
		{"CRON_TZ=Europe/Paris 30 2 * * *", time.Hour, "2030-03-31T01:30:00Z", "2030-03-31T02:30:00Z"}, // the clocks skip 02:30
	} {
		w := emptyWorld(1)
		w.settings.Observe, w.settings.Freeze, w.controllers[0].skew = false, []hold.Window{window(c.from, c.length)}, 0
		for i, step := range []struct {
			at     string
			offset time.Duration
			held   bool
		}{{c.starts, -time.Minute, false}, {c.starts, 0, true}, {c.ends, -time.Minute, true}, {c.ends, 0, false}} {
			at, _ := time.Parse(time.RFC3339, step.at)
			w.now = at.Add(step.offset)
			w.commitDefinition("orders", map[string]any{"kind": "Topic", "name": "orders", "partitions": i + 1})
			res := w.controllers[0].sync(reconcile.Options{Cluster: "prod"}).Resources[0]
			written := number(w.brokers[0].topics["orders"].fields[resource.Partitions]) == i+1
			if written == step.held || step.held && res.Held != "frozen until "+c.ends {
				t.Errorf("%s at %s: written is %v, and held is %q", c.from, w.now, written, res.Held)
			}
		}
	}
}
