package topic

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// sampleSize is how many topics are polled to tell whether reading them all is worth it.
const sampleSize = 16

// readBack reads each attempt's topic until every broker shows its awaited fields,
// for as long as more of them keep showing.
func (b *batch) readBack(ctx context.Context, attempts []*attempt) {
	var pause wire.Backoff
	pending, progressed, logged := attempts, time.Now(), time.Now()
	for len(pending) > 0 {
		waited := time.Since(progressed)
		last := waited > b.patience(pending) && !b.w.Busy()
		started := time.Now()
		left, err := b.poll(ctx, pending, last)
		if len(left) < len(pending) {
			progressed, last = time.Now(), false
		}
		if pending = left; len(pending) == 0 {
			return
		}
		if time.Since(logged) > wire.ProgressInterval {
			logged = time.Now()
			b.w.Log.Info("waiting for the brokers to show the changes", "shown", len(attempts)-len(pending), "total", len(attempts))
		}
		if err != nil || last || wire.Sleep(ctx, pause.After(started)) != nil {
			for _, a := range pending {
				a.giveUp(waited, b.w.Dialect)
			}
			return
		}
	}
}

func (b *batch) patience(pending []*attempt) time.Duration {
	for _, a := range pending {
		if slices.Contains(a.Awaited, resource.Exists) || slices.Contains(a.Awaited, resource.Partitions) {
			return b.w.Waits.Existence
		}
	}
	return b.w.Waits.Setting
}

// poll returns the attempts that do not show yet.
func (b *batch) poll(ctx context.Context, pending []*attempt, all bool) ([]*attempt, error) {
	var err error
	if !all && len(pending) > 2*sampleSize {
		sample := make([]*attempt, sampleSize)
		for i := range sample {
			sample[i] = pending[i*(len(pending)-1)/(sampleSize-1)]
		}
		var left []*attempt
		if left, err = b.look(ctx, sample); err == nil && len(left) == len(sample) {
			return pending, nil
		}
	}
	if err == nil {
		pending, err = b.look(ctx, pending)
	}
	if err != nil {
		for _, a := range pending {
			a.now = unreadable(err.Error())
		}
	}
	return pending, err
}

func (b *batch) look(ctx context.Context, attempts []*attempt) ([]*attempt, error) {
	found, err := b.readWritten(ctx, attempts)
	if err != nil {
		return attempts, err
	}
	return where(attempts, func(a *attempt) bool {
		a.now = found[a.Name]
		if a.now.unsettled {
			return true
		}
		if a.now.Unreadable != "" {
			a.giveUp(0, b.w.Dialect) // waiting brings no permission
			return false
		}
		return slices.ContainsFunc(a.Awaited, func(field string) bool { return !a.shows(field, b.w.Dialect) })
	}), nil
}

// readWritten asks for no other settings than those written, if it can: Kafka's time goes into describing the rest.
func (b *batch) readWritten(ctx context.Context, attempts []*attempt) (map[string]topic, error) {
	written := map[string]bool{}
	for _, a := range attempts {
		if !a.onlySettings() {
			return b.careful.read(ctx, namesOf(attempts))
		}
		for field := range a.Set {
			written[resource.ShortName(field)] = true
		}
	}
	return b.careful.compare(ctx, namesOf(attempts), slices.Sorted(maps.Keys(written)))
}

// shows reports whether the latest read holds the broker's echo of a write.
func (a *attempt) shows(field string, d wire.Dialect) bool {
	switch {
	case a.Creates():
		return a.now.Found
	case a.Deletes():
		return !a.now.Found || !a.Before.Found || a.now.ID != a.Before.ID
	case !a.now.Found:
		return true // deleted meanwhile, so nothing more will show
	case field == resource.Partitions:
		count, _ := a.count(field, 32)
		return a.now.partitions >= count
	}
	described, wanted, own := resource.Topic.Field(field), a.Set[field], a.now.Fields.Get(field)
	if d.LooseSources && !wanted.IsSet && described.Equal(own, a.now.Inherited.Get(field)) {
		return true
	}
	var (
		asWritten  = described.Equal(own, wanted) || d.LooseSources && described.Equal(a.now.InEffect(field), wanted)
		rewritten  = !described.Equal(own, a.Before.Fields.Get(field))
		unreported = !a.now.InEffect(field).IsSet || a.now.Frozen[field] != ""
	)
	return asWritten || rewritten || unreported
}

// giveUp ends the wait. A value that the brokers agree on counts as accepted whatever
// they show, since some take one and ignore it. A reset does not: the old value
// would be recorded as the topic's own, and its going would then be drift.
func (a *attempt) giveUp(waited time.Duration, d wire.Dialect) {
	awaited := a.Awaited
	a.Awaited = nil
	for _, field := range awaited {
		isSetting := strings.HasPrefix(field, resource.ConfigPrefix)
		mayBeIgnored := isSetting && (a.Set[field].IsSet || slices.Contains(d.AlwaysOwn, resource.ShortName(field)))
		switch {
		case a.now.Unreadable != "":
			a.Report(fmt.Errorf("the broker accepted it, but it could not be read back: %s", a.now.Unreadable), field)
		case a.shows(field, d), mayBeIgnored:
		case isSetting:
			wire.Note(&a.Result.Abandoned, field, fmt.Sprintf("the broker accepted the reset of %s, but still showed its value after %s", resource.ShortName(field), waited.Round(time.Second)))
		default:
			a.Report(fmt.Errorf("the broker accepted it, but did not show it within %s", waited.Round(time.Second)), field)
		}
	}
}
