package reconcile

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"topicsync/reconcile/hold"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file has a commit's change wait until another cluster has had it for a while.

// After names a cluster that goes first.
type After struct {
	Cluster string
	For     time.Duration
}

// awaitFirst says, for each write, why it has to wait for the cluster that goes first, or "".
func (p *pass) awaitFirst(ctx context.Context, writes []*review.Planned) []string {
	if len(writes) == 0 {
		return nil
	}
	p.first.busy.Lock() // its own pass, if it has one now, is over
	defer p.first.busy.Unlock()
	keys, reasons := make([]resource.Key, len(writes)), make([]string, len(writes))
	for i, s := range writes {
		keys[i] = s.Key
	}
	snap := *p.snapshot
	if refs, err := p.cfg.Git.Cached(); err == nil {
		snap.refs.Tips = refs.Tips // with what that pass pushed
	}
	first, err := p.first.begin(p.cfg, &snap, Options{}, false)
	var changed map[resource.Key]time.Time
	if err == nil {
		changed, err = first.changedSince(ctx, p.reviews.Now.Add(-p.After.For))
	}
	troubles := first.outOfSync(ctx, keys, err)
	for i, key := range keys {
		if troubles[i] != "" {
			reasons[i] = fmt.Sprintf("waiting until it has been in sync on %s for %s: %s", first.Name, hold.Length(p.After.For), troubles[i])
		} else if at, lately := changed[key]; lately && p.After.For > 0 {
			reasons[i] = fmt.Sprintf("waiting until %s, when it will have been in sync on %s for %s", hold.Moment(at.Add(p.After.For)), first.Name, hold.Length(p.After.For))
		}
	}
	return reasons
}

// changedSince returns when each resource last had an event, if that was after a time.
func (p *pass) changedSince(ctx context.Context, since time.Time) (map[resource.Key]time.Time, error) {
	const roundedDown = time.Second
	events, times, err := p.recordedEvents(ctx, p.history, p.record.Tip(), filter{takes: everything, since: since.Add(time.Nanosecond - roundedDown), limit: math.MaxInt})
	changed := map[resource.Key]time.Time{}
	for i, e := range slices.Backward(events) {
		changed[e.Key] = times[i].Add(roundedDown)
	}
	return changed, err
}

// outOfSync says why each resource is not in sync, or "" if it is or the cluster has nothing to do with it.
func (p *pass) outOfSync(ctx context.Context, keys []resource.Key, err error) []string {
	troubles, asked := make([]string, len(keys)), []resource.Key(nil)
	for i, key := range keys {
		switch def, entry := p.definition(key), p.record.Get(key).Entry; {
		case p.brokenPlace(key, entry) != "":
			troubles[i] = "its definition has an error there"
		case err != nil:
			troubles[i] = "its record cannot be read"
		case def == nil && entry != nil:
			troubles[i] = "it has yet to be removed there"
		case def != nil && !def.Unmanaged:
			asked = append(asked, key)
		}
	}
	if len(asked) == 0 {
		return troubles
	}
	var lives []resource.Live
	s, err := p.takeStock(ctx)
	if err == nil {
		lives, err = p.read(ctx, asked, nil)
	}
	for i, key := range keys {
		if len(asked) == 0 || asked[0] != key {
			continue
		}
		if asked = asked[1:]; isHalt(err) || err == nil && isHalt(s.stopped(key)) {
			troubles[i] = p.Name + " has halted"
		} else if err != nil || s.stopped(key) != nil {
			troubles[i] = p.Name + " cannot be reached"
		} else if step := plan.Decide(p.input(work{stock: s}, key, p.definition(key), p.record.Get(key), lives[0])); step.Status != plan.InSync {
			troubles[i] = map[bool]string{true: "it failed there", false: "it is " + string(step.Status) + " there"}[step.Status == plan.Failed]
		} else if len(step.Events) > 0 {
			troubles[i] = "that has yet to be recorded"
		}
		lives = lives[min(1, len(lives)):]
	}
	return troubles
}
