package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"topicsync/reconcile/resource"
)

const (
	// sampleSize is how many topics are polled to tell whether reading them all is worth it.
	sampleSize       = 16
	progressInterval = 5 * time.Second
)

// readBack reads each job's topic until every broker shows its awaited fields,
// for as long as more of them keep showing.
func (b *batch) readBack(ctx context.Context, jobs []*job) {
	var pause backoff
	pending, progressed, logged := jobs, time.Now(), time.Now()
	for len(pending) > 0 {
		waited := time.Since(progressed)
		last := waited > b.patience(pending) && time.Now().After(b.busyUntil)
		started := time.Now()
		left, err := b.poll(ctx, pending, last)
		if len(left) < len(pending) {
			progressed, last = time.Now(), false
		}
		if pending = left; len(pending) == 0 {
			return
		}
		if time.Since(logged) > progressInterval {
			logged = time.Now()
			b.config.Log.Info("waiting for the brokers to show the changes", "shown", len(jobs)-len(pending), "total", len(jobs))
		}
		// Resting for as long as the poll took leaves the broker time for the work itself.
		if err != nil || last || sleep(ctx, max(pause.next(), min(time.Since(started), time.Second))) != nil {
			for _, j := range pending {
				j.giveUp(waited, b.w.dialect)
			}
			return
		}
	}
}

func (b *batch) patience(pending []*job) time.Duration {
	for _, j := range pending {
		if slices.Contains(j.awaited, resource.Exists) || slices.Contains(j.awaited, resource.Partitions) {
			return b.waits.existence
		}
	}
	return b.waits.setting
}

// poll returns the jobs that do not show yet.
func (b *batch) poll(ctx context.Context, pending []*job, all bool) ([]*job, error) {
	var err error
	if !all && len(pending) > 2*sampleSize {
		sample := make([]*job, sampleSize)
		for i := range sample {
			sample[i] = pending[i*(len(pending)-1)/(sampleSize-1)]
		}
		var left []*job
		if left, err = b.look(ctx, sample); err == nil && len(left) == len(sample) {
			return pending, nil
		}
	}
	if err == nil {
		pending, err = b.look(ctx, pending)
	}
	if err != nil {
		for _, j := range pending {
			j.now = unreadable(err.Error())
		}
	}
	return pending, err
}

func (b *batch) look(ctx context.Context, jobs []*job) ([]*job, error) {
	found, err := b.readWritten(ctx, jobs)
	if err != nil {
		return jobs, err
	}
	return where(jobs, func(j *job) bool {
		j.now = found[j.Name]
		if j.now.unsettled {
			return true
		}
		if j.now.Unreadable != "" {
			j.giveUp(0, b.w.dialect) // waiting brings no permission
			return false
		}
		return slices.ContainsFunc(j.awaited, func(field string) bool { return !j.shows(field, b.w.dialect) })
	}), nil
}

// readWritten asks for no other settings than those written, if it can: Kafka's time goes into describing the rest.
func (b *batch) readWritten(ctx context.Context, jobs []*job) (map[string]topic, error) {
	written := map[string]bool{}
	for _, j := range jobs {
		if !j.onlySettings() {
			return b.panel.read(ctx, namesOf(jobs))
		}
		for field := range j.Set {
			written[resource.ShortName(field)] = true
		}
	}
	return b.panel.compare(ctx, namesOf(jobs), sortedNames(written))
}

// shows reports whether the latest read holds the broker's echo of a write.
func (j *job) shows(field string, d dialect) bool {
	switch {
	case j.Creates():
		return j.now.Found
	case j.Deletes():
		return !j.now.Found || !j.Before.Found || j.now.ID != j.Before.ID
	case !j.now.Found:
		return true // deleted meanwhile, so nothing more will show
	case field == resource.Partitions:
		count, _ := j.count(field, 32)
		return j.now.partitions >= count
	}
	described, wanted, own := resource.Topic.Field(field), j.Set[field], j.now.Fields.Get(field)
	if d.looseSources && !wanted.IsSet && described.Equal(own, j.now.Inherited.Get(field)) {
		return true
	}
	var (
		asWritten  = described.Equal(own, wanted) || d.looseSources && described.Equal(j.now.InEffect(field), wanted)
		rewritten  = !described.Equal(own, j.Before.Fields.Get(field))
		unreported = !j.now.InEffect(field).IsSet || j.now.Frozen[field] != ""
	)
	return asWritten || rewritten || unreported
}

// giveUp ends the wait. A value that the brokers agree on counts as accepted whatever
// they show, since some take one and ignore it. A reset does not: the old value
// would be recorded as the topic's own, and its going would then be drift.
func (j *job) giveUp(waited time.Duration, d dialect) {
	awaited := j.awaited
	j.awaited = nil
	for _, field := range awaited {
		isSetting := strings.HasPrefix(field, resource.ConfigPrefix)
		mayBeIgnored := isSetting && (j.Set[field].IsSet || slices.Contains(d.alwaysOwn, resource.ShortName(field)))
		switch {
		case j.now.Unreadable != "":
			j.report(fmt.Errorf("the broker accepted it, but it could not be read back: %s", j.now.Unreadable), field)
		case j.shows(field, d), mayBeIgnored:
		case isSetting:
			note(&j.result.Abandoned, field, fmt.Sprintf("the broker accepted the reset of %s, but still showed its value after %s", resource.ShortName(field), waited.Round(time.Second)))
		default:
			j.report(fmt.Errorf("the broker accepted it, but did not show it within %s", waited.Round(time.Second)), field)
		}
	}
}
