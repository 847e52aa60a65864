package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

const (
	factorField = resource.ReplicationFactor
	minInSync   = resource.ConfigPrefix + "min.insync.replicas"
)

// replicate starts, follows or finishes each change of replication factor. It
// goes by what the cluster shows, so it picks up wherever an earlier call ended.
func (b *batch) replicate(ctx context.Context) {
	jobs := where(b.jobs, func(j *job) bool { return j.updates(factorField) })
	// New partitions must show first, or they would be left at the old factor.
	b.readBack(ctx, where(jobs, func(j *job) bool { return slices.Contains(j.awaited, resource.Partitions) }))

	var starting, ended []*job
	for _, j := range jobs {
		switch err := b.vet(j); {
		case !j.Before.Found, err == nil && j.replicated(), !j.Set[factorField].IsSet && !j.now.moving:
			ended = append(ended, j)
		case !j.Set[factorField].IsSet:
			j.running(factorField, j.now.Frozen[factorField])
		case err != nil:
			j.report(err, factorField)
			if isRefusal(err) && j.now.throttled && !j.now.moving {
				ended = append(ended, j)
			}
		case j.now.moving:
			j.running(factorField, j.now.Frozen[factorField])
		case j.result.Failed[resource.Partitions] != "":
			j.report(errors.New("not sent until its partitions have been added"), factorField)
		default:
			starting = append(starting, j)
		}
	}
	b.startMoves(ctx, starting)
	b.clearThrottles(ctx, append(ended, b.awaitMoves(ctx, starting)...))
}

func (b *batch) checkReplication(ctx context.Context) {
	var accepted []*job
	for _, j := range where(b.jobs, func(j *job) bool { return j.updates(factorField) && j.Before.Found }) {
		if err := b.vet(j); err != nil {
			j.report(err, factorField)
		} else if !j.replicated() {
			accepted = append(accepted, j)
		}
	}
	if b.w.dialect.factorSetting != "" {
		b.setFactors(ctx, accepted)
	}
}

func (j *job) factor() int {
	factor, _ := j.count(factorField, 16)
	return factor
}

// replicated reports whether every partition has the factor asked for, and is at rest.
func (j *job) replicated() bool {
	return j.now.Found && !j.now.moving && j.now.fewest == j.factor() && j.now.most == j.factor()
}

// vet makes the checks that Kafka leaves out, or makes only one partition at a time.
func (b *batch) vet(j *job) error {
	factor, err := j.count(factorField, 16)
	if err = cmp.Or(err, j.changedMeanwhile()); err != nil || j.replicated() {
		return err
	}
	switch least := j.comingMinInSync(); {
	case !b.w.canReplicate():
		return errNoReassignments
	case factor > len(b.w.brokers) && factor > j.now.fewest:
		return provider.Refusal(fmt.Sprintf("a replication factor of %d needs %d brokers, and %d are running", factor, factor, len(b.w.brokers)))
	case factor < least:
		return provider.Refusal(fmt.Sprintf("a replication factor of %d is below the topic's min.insync.replicas of %d, "+
			"which can stop its producers. Lower min.insync.replicas too", factor, least))
	}
	return nil
}

func (c *cluster) canReplicate() bool {
	return c.dialect.factorSetting != "" ||
		c.supports(kmsg.AlterPartitionAssignments, 0) && c.supports(kmsg.ListPartitionReassignments, 0) && c.supports(kmsg.IncrementalAlterConfigs, 0)
}

// comingMinInSync is the min.insync.replicas in effect once the change is made, or 0 if that is unknown.
func (j *job) comingMinInSync() int {
	value := j.now.InEffect(minInSync)
	if j.heldBack || j.updates(minInSync) {
		value = cmp.Or(j.Set[minInSync], j.now.Inherited.Get(minInSync))
	}
	n, _ := strconv.Atoi(value.Text)
	return n
}

// holdBackMinInSync keeps a higher minimum from stopping producers before the new replicas have caught up.
func (b *batch) holdBackMinInSync() {
	for _, j := range where(b.jobs, func(j *job) bool { return j.updates(minInSync) && j.now.Found }) {
		present, _ := strconv.Atoi(j.now.InEffect(minInSync).Text)
		gaining := j.now.moving || j.updates(factorField) && j.factor() > j.now.fewest
		if gaining && present > 0 && j.comingMinInSync() > max(present, j.now.fewestInSync) {
			j.heldBack = true
			j.running(minInSync, "waiting for the new replicas to catch up")
		}
	}
}

func (b *batch) releaseMinInSync(ctx context.Context) {
	edits := map[string]resource.Values{}
	for _, j := range where(b.jobs, func(j *job) bool { return j.heldBack }) {
		switch refusal := j.result.Refused[factorField]; {
		case refusal != "":
			delete(j.result.Running, minInSync)
			j.report(provider.Refusal(refusal), minInSync)
		case j.replicated():
			delete(j.result.Running, minInSync)
			if err := j.Overtaken(minInSync, j.now.Live); err != nil {
				j.report(err, minInSync)
			} else {
				edits[j.Name] = resource.Values{resource.ShortName(minInSync): j.Set[minInSync]}
			}
		}
	}
	b.reportAll(b.w.run(ctx, b.w.alterSettings(kmsg.ConfigResourceTypeTopic, edits)), minInSync)
}

// awaitMoves waits a moment, in which small topics finish. It returns
// the jobs that have ended, either way, and reports the others as running.
func (b *batch) awaitMoves(ctx context.Context, jobs []*job) (ended []*job) {
	if refused := where(jobs, func(j *job) bool { return j.result.Refused[factorField] != "" }); len(refused) > 0 {
		b.refresh(ctx, refused)
		ended = where(refused, func(j *job) bool { return j.now.throttled && !j.now.moving })
	}
	started := where(jobs, func(j *job) bool { return !j.reported(factorField) })
	for _, j := range b.until(ctx, started, (*job).replicated, b.waits.move) {
		j.running(factorField, cmp.Or(j.now.Frozen[factorField], "moving: the brokers have yet to show it"))
	}
	return append(ended, where(started, (*job).replicated)...)
}

// until reads the jobs' topics until each is as wanted, and returns those that never were.
func (b *batch) until(ctx context.Context, jobs []*job, wanted func(*job) bool, patience time.Duration) []*job {
	eventually(ctx, patience, func() bool {
		b.refresh(ctx, jobs)
		jobs = where(jobs, func(j *job) bool { return !wanted(j) })
		return len(jobs) == 0
	})
	return jobs
}

// eventually calls done at least once, and again until it is true or patience runs out.
func eventually(ctx context.Context, patience time.Duration, done func() bool) bool {
	var pause backoff
	for deadline := time.Now().Add(patience); !done(); {
		if time.Now().After(deadline) || sleep(ctx, pause.next()) != nil {
			return false
		}
	}
	return true
}
