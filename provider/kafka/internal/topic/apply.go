package topic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

var errGone = errors.New("the topic does not exist")

// batch is one call's changes to topics.
type batch struct {
	w *wire.Writer
	// throttleRate is Kind.Throttle.
	throttleRate int64
	careful      *carefulReader
	attempts     []*attempt
}

func (k *Kind) newBatch(w *wire.Writer, changes []provider.Change) *batch {
	b := &batch{w: w, throttleRate: k.Throttle, careful: newCarefulReader(w.Cluster)}
	for i := range changes {
		a := &attempt{Attempt: wire.Attempt{Change: &changes[i]}}
		a.ruleOut()
		b.attempts = append(b.attempts, a)
	}
	return b
}

// Apply sends the quick writes first, since a broker that is making
// partitions shows nothing else until it has finished.
func (k *Kind) Apply(ctx context.Context, w *wire.Writer, changes []provider.Change) []provider.Result {
	b := k.newBatch(w, changes)
	b.inspect(ctx)
	b.holdBackMinInSync()
	b.alter(ctx)
	// The later a setting is read back, the likelier a hand change is to pass for its echo.
	settings, others := where(b.attempts, (*attempt).onlySettings), where(b.attempts, func(a *attempt) bool { return !a.onlySettings() })
	b.readBack(ctx, settings)
	b.grow(ctx)
	b.replicate(ctx)
	b.releaseMinInSync(ctx)
	b.delete(ctx)
	b.create(ctx)
	b.readBack(ctx, others)

	results := make([]provider.Result, len(b.attempts))
	for i, a := range b.attempts {
		results[i] = a.Result
		results[i].After = a.now.Live
	}
	return results
}

// Check has the broker validate what it can.
func (k *Kind) Check(ctx context.Context, w *wire.Writer, changes []provider.Change) []error {
	b := k.newBatch(w, changes)
	b.inspect(ctx)
	b.alter(ctx)
	b.grow(ctx)
	b.checkReplication(ctx)
	b.create(ctx)

	verdicts := make([]error, len(b.attempts))
	for i, a := range b.attempts {
		if verdicts[i] = a.FirstError(a.Fields()); verdicts[i] == nil && a.Deletes() {
			verdicts[i] = provider.ErrUnchecked
		}
	}
	return verdicts
}

// inspect reads again the topics whose writes depend on more than Change.Before tells.
func (b *batch) inspect(ctx context.Context) {
	incremental := b.w.Supports(kmsg.IncrementalAlterConfigs, 0)
	b.confirm(ctx, where(b.attempts, func(a *attempt) bool {
		if a.Deletes() {
			return !b.w.Supports(kmsg.DeleteTopics, deleteByIDVersion) || b.w.UsesZooKeeper()
		}
		return a.updates(resource.Partitions) || a.updates(resource.ReplicationFactor) ||
			a.updates(minInSync) && a.Before.Frozen[resource.ReplicationFactor] != "" || !incremental && !a.Creates()
	}))
}

// confirm reads the topics again, and gives up the updates that a hand has overtaken.
func (b *batch) confirm(ctx context.Context, attempts []*attempt) {
	b.refresh(ctx, attempts)
	for _, a := range attempts {
		for field, value := range a.Set {
			clearingUp := field == factorField && !value.IsSet
			if !a.updates(field) || !a.Before.Found || clearingUp {
				continue
			}
			if err := a.Overtaken(field, a.now.Live); err != nil {
				a.Report(err, field)
			}
		}
	}
}

func (b *batch) refresh(ctx context.Context, attempts []*attempt) {
	if len(attempts) == 0 {
		return
	}
	found, err := b.careful.readSettled(ctx, namesOf(attempts))
	for _, a := range attempts {
		if a.now = found[a.Name]; err != nil {
			a.now = unreadable(err.Error())
		}
	}
}

// changedMeanwhile says why the latest read is no basis for a write, or returns nil.
func (a *attempt) changedMeanwhile() error {
	switch {
	case a.now.Unreadable != "":
		return errors.New("not sent, since the topic is unreadable: " + a.now.Unreadable)
	case !a.now.Found:
		return errGone
	case a.now.ID != a.Before.ID:
		return errors.New("not sent, since the topic has just been recreated")
	}
	return nil
}

func (b *batch) alter(ctx context.Context) {
	all := where(b.attempts, func(a *attempt) bool { return !a.Creates() && !a.Deletes() && len(a.settings()) > 0 })
	for attempts := range slices.Chunk(all, wire.WriteBatch) {
		if b.w.Stale(ctx) {
			b.confirm(ctx, attempts)
		}
		edits := make(wire.Edits, len(attempts))
		for _, a := range attempts {
			edits[&a.Attempt] = a.settings()
		}
		b.w.Edit(ctx, edits, wire.Editor{
			Send:   func(edits map[string]resource.Values) map[string]error { return b.writeSettings(ctx, attempts, edits) },
			Reread: func(names []string) map[string]resource.Live { return b.reread(ctx, attempts, names) },
		})
		b.w.ExpectWork(len(attempts), timePerAlter)
	}
}

func (b *batch) reread(ctx context.Context, attempts []*attempt, names []string) map[string]resource.Live {
	attempts = where(attempts, func(a *attempt) bool { return slices.Contains(names, a.Name) })
	b.refresh(ctx, attempts)
	lives := map[string]resource.Live{}
	for _, a := range attempts {
		lives[a.Name] = a.now.Live
	}
	return lives
}

// writeSettings falls back, on a broker with no incremental alter, to sending
// the overrides that were just read together with the edits.
func (b *batch) writeSettings(ctx context.Context, attempts []*attempt, edits map[string]resource.Values) map[string]error {
	if b.w.Supports(kmsg.IncrementalAlterConfigs, 0) {
		return b.w.Run(ctx, b.w.AlterSettings(kmsg.ConfigResourceTypeTopic, edits))
	}
	whole, unsafe := map[string]map[string]string{}, map[string]error{}
	for _, a := range where(attempts, func(a *attempt) bool { return edits[a.Name] != nil }) {
		settings := wire.SettingsOf(edits[a.Name])
		if err := cmp.Or(a.changedMeanwhile(), b.canReplace(a.now, settings)); err != nil {
			unsafe[a.Name] = err
			continue
		}
		whole[a.Name] = wire.SettingsOf(a.now.Fields)
		for key, value := range settings {
			resource.Fields(whole[a.Name]).Put(key, value)
		}
	}
	outcomes := b.w.Run(ctx, replaceSettings(b.w, whole))
	for name, err := range unsafe {
		outcomes[name] = err
	}
	return outcomes
}

func (b *batch) canReplace(t topic, edits resource.Values) error {
	if !b.w.Supports(kmsg.AlterConfigs, 0) {
		return provider.Refusal("this broker has no API for changing a topic's settings")
	}
	for _, key := range slices.Sorted(maps.Keys(wire.SettingsOf(t.Frozen))) {
		if _, replaced := edits[key]; !replaced {
			return provider.Refusal(fmt.Sprintf("this broker can only replace all of a topic's settings at once, "+
				"which would lose the hidden value of %s. Make this change by hand", key))
		}
	}
	return nil
}

func (b *batch) grow(ctx context.Context) {
	counts := map[string]int32{}
	for _, a := range where(b.attempts, func(a *attempt) bool { return a.updates(resource.Partitions) }) {
		count, err := a.count(resource.Partitions, 32)
		switch err = cmp.Or(err, a.changedMeanwhile()); {
		case err != nil || count == a.now.partitions:
			a.Report(err, resource.Partitions)
		case count < a.now.partitions:
			a.Report(provider.Refusal(fmt.Sprintf("the topic has %d partitions, and Kafka cannot reduce them to %d", a.now.partitions, count)), resource.Partitions)
		case a.now.moving && !b.w.ValidateOnly:
			// A partition added now would keep the move's extra replicas for good.
			a.Running(resource.Partitions, "waiting for its replicas: "+a.now.Frozen[resource.Partitions])
		default:
			counts[a.Name] = int32(count)
			b.w.ExpectWork(count-a.now.partitions, timePerPartition)
		}
	}
	b.reportAll(b.w.Run(ctx, growTopics(b.w, counts)), resource.Partitions)
}

func (b *batch) create(ctx context.Context) {
	creations := map[string]creation{}
	folded := map[string]string{}
	defaults := sync.OnceValue(func() map[string]wire.Setting { return b.countsByDefault(ctx) })
	orDefault := func(count int, setting string) int {
		if count != -1 || b.w.Supports(kmsg.CreateTopics, defaultCountsVersion) {
			return count
		}
		n, _ := strconv.Atoi(wire.Text(defaults()[setting].Value))
		return cmp.Or(n, count)
	}
	for _, a := range where(b.attempts, (*attempt).Creates) {
		partitions, errPartitions := a.count(resource.Partitions, 32)
		factor, errFactor := a.count(resource.ReplicationFactor, 16)
		err := cmp.Or(errPartitions, errFactor)
		// Kafka notices such a collision only between requests, not within one.
		if other, taken := folded[resource.Topic.Fold(a.Name)]; taken {
			err = provider.Refusal(fmt.Sprintf("its name collides with %s, since Kafka treats . and _ alike", other))
		}
		if err != nil {
			a.Report(err, resource.Exists)
			continue
		}
		folded[resource.Topic.Fold(a.Name)] = a.Name
		creations[a.Name] = creation{int32(orDefault(partitions, defaultPartitions)), int16(orDefault(factor, defaultFactor)), a.Set}
	}
	outcomes := b.w.Run(ctx, createTopics(b.w, creations))
	for name, err := range outcomes {
		if err == nil {
			b.w.ExpectWork(int(max(creations[name].partitions, 1)), timePerPartition)
		}
	}
	b.reportAll(outcomes, resource.Exists)
}

const (
	// defaultCountsVersion is Kafka 2.4's, and the first to take -1 for the broker's own count.
	defaultCountsVersion = 4
	defaultPartitions    = "num.partitions"
	defaultFactor        = "default.replication.factor"
)

// countsByDefault is empty if the broker will not say. Its refusal of -1 then tells the user what to declare.
func (b *batch) countsByDefault(ctx context.Context) map[string]wire.Setting {
	settings, _ := b.w.DescribeBroker(ctx, b.w.Reachable[0], []string{defaultPartitions, defaultFactor})
	return settings
}

const deleteByIDVersion = 6

func (b *batch) delete(ctx context.Context) {
	ids := map[string][16]byte{}
	byID := b.w.Supports(kmsg.DeleteTopics, deleteByIDVersion)
	for _, a := range where(b.attempts, func(a *attempt) bool { return a.Deletes() && !a.Reported(resource.Exists) }) {
		switch {
		case b.w.UsesZooKeeper() && a.now.offline && a.now.ID == a.Before.ID:
			// Kafka would hide the topic and keep its name taken until then, with no way to call that off.
			a.Running(resource.Exists, "the deletion waits for a stopped broker that has a replica. If it is gone for good, move its replicas")
		case byID && a.Before.ID != "":
			if id, err := parseID(a.Before.ID); err != nil {
				a.Report(err, resource.Exists)
			} else {
				ids[a.Name] = id
			}
		case !byID && a.now.Unreadable != "":
			a.Report(a.changedMeanwhile(), resource.Exists)
		case !a.Before.Found, !byID && a.changedMeanwhile() != nil:
			// What was to go has gone, and whatever bears its name now is another topic.
			a.Report(nil, resource.Exists)
		default:
			ids[a.Name] = [16]byte{}
		}
	}
	b.reportAll(b.w.Run(ctx, deleteTopics(b.w, ids)), resource.Exists)
	b.w.ExpectWork(len(ids), timePerPartition)
}

func (b *batch) reportAll(outcomes map[string]error, field string) {
	for _, a := range b.attempts {
		if err, sent := outcomes[a.Name]; sent {
			a.Report(err, field)
		}
	}
}

// A broker shows nothing new while it works through a large write. These
// allowances are a few times what a small broker was measured to take.
const (
	timePerPartition = 25 * time.Millisecond
	timePerAlter     = 5 * time.Millisecond
)
