package topic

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
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

const (
	factorField = resource.ReplicationFactor
	minInSync   = wire.MinInSync
)

// replicate starts, follows or finishes each change of replication factor. It
// goes by what the cluster shows, so it picks up wherever an earlier call ended.
func (b *batch) replicate(ctx context.Context) {
	attempts := where(b.attempts, func(a *attempt) bool { return a.updates(factorField) })
	// New partitions must show first, or they would be left at the old factor.
	b.readBack(ctx, where(attempts, func(a *attempt) bool { return slices.Contains(a.Awaited, resource.Partitions) }))

	var starting, ended []*attempt
	for _, a := range attempts {
		switch err := b.checkFactor(a); {
		case !a.Before.Found, err == nil && a.replicated(), !a.Set[factorField].IsSet && !a.now.moving:
			ended = append(ended, a)
		case !a.Set[factorField].IsSet:
			a.Running(factorField, a.now.Frozen[factorField])
		case err != nil:
			a.Report(err, factorField)
			if wire.IsRefusal(err) && a.now.throttled && !a.now.moving {
				ended = append(ended, a)
			}
		case a.now.moving:
			a.Running(factorField, a.now.Frozen[factorField])
		case a.Result.Failed[resource.Partitions] != "":
			a.Report(errors.New("not sent until its partitions have been added"), factorField)
		default:
			starting = append(starting, a)
		}
	}
	b.startMoves(ctx, starting)
	b.clearThrottles(ctx, append(ended, b.awaitMoves(ctx, starting)...))
}

func (b *batch) checkReplication(ctx context.Context) {
	var accepted []*attempt
	for _, a := range where(b.attempts, func(a *attempt) bool { return a.updates(factorField) && a.Before.Found }) {
		if err := b.checkFactor(a); err != nil {
			a.Report(err, factorField)
		} else if !a.replicated() {
			accepted = append(accepted, a)
		}
	}
	if b.w.Dialect.FactorSetting != "" {
		b.setFactors(ctx, accepted)
	}
}

func (a *attempt) factor() int {
	factor, _ := a.count(factorField, 16)
	return factor
}

// replicated reports whether every partition has the factor asked for, and is at rest.
func (a *attempt) replicated() bool {
	return a.now.Found && !a.now.moving && a.now.fewest == a.factor() && a.now.most == a.factor()
}

// checkFactor makes the checks that Kafka leaves out, or makes only one partition at a time.
func (b *batch) checkFactor(a *attempt) error {
	factor, err := a.count(factorField, 16)
	if err = cmp.Or(err, a.changedMeanwhile()); err != nil || a.replicated() {
		return err
	}
	switch least := a.comingMinInSync(); {
	case !b.w.CanReplicate():
		return wire.ErrNoReassignments
	case factor > len(b.w.Brokers) && factor > a.now.fewest:
		return provider.Refusal(fmt.Sprintf("a replication factor of %d needs %d brokers, and %d are running", factor, factor, len(b.w.Brokers)))
	case factor < least:
		return provider.Refusal(fmt.Sprintf("a replication factor of %d is below the topic's min.insync.replicas of %d, "+
			"which can stop its producers. Lower min.insync.replicas too", factor, least))
	}
	return nil
}

// comingMinInSync is the min.insync.replicas in effect once the change is made, or 0 if that is unknown.
func (a *attempt) comingMinInSync() int {
	value := a.now.InEffect(minInSync)
	if a.heldBack || a.updates(minInSync) {
		value = cmp.Or(a.Set[minInSync], a.now.Inherited.Get(minInSync))
	}
	n, _ := strconv.Atoi(value.Text)
	return n
}

// holdBackMinInSync keeps a higher minimum from stopping producers before the new replicas have caught up.
func (b *batch) holdBackMinInSync() {
	for _, a := range where(b.attempts, func(a *attempt) bool { return a.updates(minInSync) && a.now.Found }) {
		present, _ := strconv.Atoi(a.now.InEffect(minInSync).Text)
		gaining := a.now.moving || a.updates(factorField) && a.factor() > a.now.fewest
		if gaining && present > 0 && a.comingMinInSync() > max(present, a.now.fewestInSync) {
			a.heldBack = true
			a.Running(minInSync, "waiting for the new replicas to catch up")
		}
	}
}

func (b *batch) releaseMinInSync(ctx context.Context) {
	edits := map[string]resource.Values{}
	for _, a := range where(b.attempts, func(a *attempt) bool { return a.heldBack }) {
		switch refusal := a.Result.Refused[factorField]; {
		case refusal != "":
			delete(a.Result.Running, minInSync)
			a.Report(provider.Refusal(refusal), minInSync)
		case a.replicated():
			delete(a.Result.Running, minInSync)
			if err := a.Overtaken(minInSync, a.now.Live); err != nil {
				a.Report(err, minInSync)
			} else {
				edits[a.Name] = resource.Values{minInSync: a.Set[minInSync]}
			}
		}
	}
	b.reportAll(b.w.Run(ctx, b.w.AlterSettings(kmsg.ConfigResourceTypeTopic, edits)), minInSync)
}

// awaitMoves waits a moment, in which small topics finish. It returns
// the attempts that have ended, either way, and reports the others as running.
func (b *batch) awaitMoves(ctx context.Context, attempts []*attempt) (ended []*attempt) {
	if refused := where(attempts, func(a *attempt) bool { return a.Result.Refused[factorField] != "" }); len(refused) > 0 {
		b.refresh(ctx, refused)
		ended = where(refused, func(a *attempt) bool { return a.now.throttled && !a.now.moving })
	}
	started := where(attempts, func(a *attempt) bool { return !a.Reported(factorField) })
	for _, a := range b.until(ctx, started, (*attempt).replicated, b.w.Waits.Move) {
		a.Running(factorField, cmp.Or(a.now.Frozen[factorField], "moving: the brokers have yet to show it"))
	}
	return append(ended, where(started, (*attempt).replicated)...)
}

// until reads the attempts' topics until each is as wanted, and returns those that never were.
func (b *batch) until(ctx context.Context, attempts []*attempt, wanted func(*attempt) bool, patience time.Duration) []*attempt {
	wire.Eventually(ctx, patience, func() bool {
		b.refresh(ctx, attempts)
		attempts = where(attempts, func(a *attempt) bool { return !wanted(a) })
		return len(attempts) == 0
	})
	return attempts
}
