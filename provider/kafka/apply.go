package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

var errGone = errors.New("the topic does not exist")

// batch is one call's changes to topics.
type batch struct {
	topics
	w     *writer
	panel *panel
	jobs  []*job
}

func (k topics) newBatch(ctx context.Context, w *writer, changes []provider.Change) *batch {
	b := &batch{topics: k, w: w, panel: newPanel(ctx, w.cluster)}
	for i := range changes {
		j := &job{Change: &changes[i]}
		j.screen()
		b.jobs = append(b.jobs, j)
	}
	return b
}

// apply sends the quick writes first, since a broker that is making
// partitions shows nothing else until it has finished.
func (k topics) apply(ctx context.Context, w *writer, changes []provider.Change) []provider.Result {
	b := k.newBatch(ctx, w, changes)
	b.inspect(ctx)
	b.holdBackMinInSync()
	b.alter(ctx)
	// The later a setting is read back, the likelier a hand change is to pass for its echo.
	settings, others := where(b.jobs, (*job).onlySettings), where(b.jobs, func(j *job) bool { return !j.onlySettings() })
	b.readBack(ctx, settings)
	b.grow(ctx)
	b.replicate(ctx)
	b.releaseMinInSync(ctx)
	b.delete(ctx)
	b.create(ctx)
	b.readBack(ctx, others)

	results := make([]provider.Result, len(b.jobs))
	for i, j := range b.jobs {
		results[i] = j.result
		results[i].After = j.now.Live
	}
	return results
}

func (k topics) check(ctx context.Context, w *writer, changes []provider.Change) []error {
	b := k.newBatch(ctx, w, changes)
	b.inspect(ctx)
	b.alter(ctx)
	b.grow(ctx)
	b.checkReplication(ctx)
	b.create(ctx)

	verdicts := make([]error, len(b.jobs))
	for i, j := range b.jobs {
		if verdicts[i] = j.setback(j.fields()); verdicts[i] == nil && j.Deletes() {
			verdicts[i] = provider.ErrUnchecked
		}
	}
	return verdicts
}

// inspect reads again the topics whose writes depend on more than Change.Before tells.
func (b *batch) inspect(ctx context.Context) {
	incremental := b.w.supports(kmsg.IncrementalAlterConfigs, 0)
	b.confirm(ctx, where(b.jobs, func(j *job) bool {
		if j.Deletes() {
			return !b.w.supports(kmsg.DeleteTopics, deleteByIDVersion)
		}
		return j.updates(resource.Partitions) || j.updates(resource.ReplicationFactor) ||
			j.updates(minInSync) && j.Before.Frozen[resource.ReplicationFactor] != "" || !incremental && !j.Creates()
	}))
}

// confirm reads the topics again, and gives up the updates that a hand has overtaken.
func (b *batch) confirm(ctx context.Context, jobs []*job) {
	b.refresh(ctx, jobs)
	for _, j := range jobs {
		for field, value := range j.Set {
			clearingUp := field == factorField && !value.IsSet
			if !j.updates(field) || !j.Before.Found || clearingUp {
				continue
			}
			if err := j.Overtaken(field, j.now.Live); err != nil {
				j.report(err, field)
			}
		}
	}
}

func (b *batch) refresh(ctx context.Context, jobs []*job) {
	if len(jobs) == 0 {
		return
	}
	found, err := b.panel.readSettled(ctx, namesOf(jobs), b.waits.disagreement)
	for _, j := range jobs {
		if j.now = found[j.Name]; err != nil {
			j.now = unreadable(err.Error())
		}
	}
}

// changedMeanwhile says why the latest read is no basis for a write, or returns nil.
func (j *job) changedMeanwhile() error {
	switch {
	case j.now.Unreadable != "":
		return errors.New("not sent, since the topic is unreadable: " + j.now.Unreadable)
	case !j.now.Found:
		return errGone
	case j.now.ID != j.Before.ID:
		return errors.New("not sent, since the topic has just been recreated")
	}
	return nil
}

func (b *batch) alter(ctx context.Context) {
	all := where(b.jobs, func(j *job) bool { return !j.Creates() && !j.Deletes() && len(j.settings()) > 0 })
	for jobs := range slices.Chunk(all, writeBatch) {
		if b.w.stale(ctx) {
			b.confirm(ctx, jobs)
		}
		edits := map[string]resource.Values{}
		jobs = where(jobs, func(j *job) bool { return len(j.settings()) > 0 })
		for _, j := range jobs {
			edits[j.Name] = j.settings()
		}
		outcomes := b.writeSettings(ctx, jobs, edits)
		for _, j := range jobs {
			for key := range edits[j.Name] {
				j.report(outcomes[j.Name], resource.ConfigPrefix+key)
			}
		}
		b.expectWork(len(jobs), timePerAlter)
	}
}

// writeSettings falls back, on a broker with no incremental alter, to sending
// the overrides that were just read together with the edits.
func (b *batch) writeSettings(ctx context.Context, jobs []*job, edits map[string]resource.Values) map[string]error {
	if b.w.supports(kmsg.IncrementalAlterConfigs, 0) {
		return b.w.run(ctx, b.w.alterSettings(kmsg.ConfigResourceTypeTopic, edits))
	}
	whole, unsafe := map[string]map[string]string{}, map[string]error{}
	for _, j := range jobs {
		if err := cmp.Or(j.changedMeanwhile(), b.canReplace(j.now, edits[j.Name])); err != nil {
			unsafe[j.Name] = err
			continue
		}
		whole[j.Name] = settingsOf(j.now.Fields)
		for key, value := range edits[j.Name] {
			resource.Fields(whole[j.Name]).Put(key, value)
		}
	}
	outcomes := b.w.run(ctx, b.w.replaceSettings(whole))
	for name, err := range unsafe {
		outcomes[name] = err
	}
	return outcomes
}

func (b *batch) canReplace(t topic, edits resource.Values) error {
	if !b.w.supports(kmsg.AlterConfigs, 0) {
		return provider.Refusal("this broker has no API for changing a topic's settings")
	}
	for _, key := range sortedNames(settingsOf(t.Frozen)) {
		if _, replaced := edits[key]; !replaced {
			return provider.Refusal(fmt.Sprintf("this broker can only replace all of a topic's settings at once, "+
				"which would lose the hidden value of %s. Make this change by hand", key))
		}
	}
	return nil
}

func (b *batch) grow(ctx context.Context) {
	counts := map[string]int32{}
	for _, j := range where(b.jobs, func(j *job) bool { return j.updates(resource.Partitions) }) {
		count, err := j.count(resource.Partitions, 32)
		switch err = cmp.Or(err, j.changedMeanwhile()); {
		case err != nil || count == j.now.partitions:
			j.report(err, resource.Partitions)
		case count < j.now.partitions:
			j.report(provider.Refusal(fmt.Sprintf("the topic has %d partitions, and Kafka cannot reduce them to %d", j.now.partitions, count)), resource.Partitions)
		case j.now.moving && !b.w.validateOnly:
			// A partition added now would keep the move's extra replicas for good.
			j.running(resource.Partitions, "waiting for its replicas: "+j.now.Frozen[resource.Partitions])
		default:
			counts[j.Name] = int32(count)
			b.expectWork(count-j.now.partitions, timePerPartition)
		}
	}
	b.reportAll(b.w.run(ctx, b.w.growTopics(counts)), resource.Partitions)
}

func (b *batch) create(ctx context.Context) {
	creations := map[string]creation{}
	folded := map[string]string{}
	for _, j := range where(b.jobs, (*job).Creates) {
		partitions, errPartitions := j.count(resource.Partitions, 32)
		factor, errFactor := j.count(resource.ReplicationFactor, 16)
		err := cmp.Or(errPartitions, errFactor)
		// Kafka notices such a collision only between requests, not within one.
		if other, taken := folded[resource.Topic.Fold(j.Name)]; taken {
			err = provider.Refusal(fmt.Sprintf("its name collides with %s, since Kafka treats . and _ alike", other))
		}
		if err != nil {
			j.report(err, resource.Exists)
			continue
		}
		folded[resource.Topic.Fold(j.Name)] = j.Name
		creations[j.Name] = creation{int32(partitions), int16(factor), j.Set}
	}
	outcomes := b.w.run(ctx, b.w.createTopics(creations))
	for name, err := range outcomes {
		if err == nil {
			b.expectWork(int(max(creations[name].partitions, 1)), timePerPartition)
		}
	}
	b.reportAll(outcomes, resource.Exists)
}

const deleteByIDVersion = 6

func (b *batch) delete(ctx context.Context) {
	ids := map[string][16]byte{}
	byID := b.w.supports(kmsg.DeleteTopics, deleteByIDVersion)
	for _, j := range where(b.jobs, func(j *job) bool { return j.Deletes() && !j.reported(resource.Exists) }) {
		switch {
		case byID && j.Before.ID != "":
			if id, err := parseID(j.Before.ID); err != nil {
				j.report(err, resource.Exists)
			} else {
				ids[j.Name] = id
			}
		case !byID && j.now.Unreadable != "":
			j.report(j.changedMeanwhile(), resource.Exists)
		case !j.Before.Found, !byID && j.changedMeanwhile() != nil:
			// What was to go has gone, and whatever bears its name now is another topic.
			j.report(nil, resource.Exists)
		default:
			ids[j.Name] = [16]byte{}
		}
	}
	b.reportAll(b.w.run(ctx, b.w.deleteTopics(ids)), resource.Exists)
	b.expectWork(len(ids), timePerPartition)
}

func (b *batch) reportAll(outcomes map[string]error, field string) {
	for _, j := range b.jobs {
		if err, sent := outcomes[j.Name]; sent {
			j.report(err, field)
		}
	}
}

// A broker shows nothing new while it works through a large write. These
// allowances are a few times what a small broker was measured to take.
const (
	timePerPartition = 25 * time.Millisecond
	timePerAlter     = 5 * time.Millisecond
	longestBacklog   = 10 * time.Minute
)

func (b *batch) expectWork(items int, each time.Duration) {
	if !b.w.validateOnly {
		backlog := max(time.Until(b.busyUntil), 0) + time.Duration(items)*each
		b.busyUntil = time.Now().Add(min(backlog, longestBacklog))
	}
}
