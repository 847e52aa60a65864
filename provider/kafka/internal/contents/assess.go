// Package contents tells what topics hold, who reads them, and so what a change would cost. It only reads.
package contents

import (
	"context"
	"slices"
	"time"

	"topicsync/provider"
	"topicsync/provider/internal/tally"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// Surveyor finds the cluster. It is called only if there is something to ask.
type Surveyor func(context.Context) (*wire.Cluster, error)

// question is what one change would do to one topic.
type question struct {
	provider.Change
	cut cut
	// reach holds, for each partition, the offset below which messages can go.
	reach  []int64
	answer *impact.Impact
}

// inquiry is one stake. That of a topic has one question, and that of a default one for each topic that inherits it.
type inquiry struct {
	provider.Stake
	questions []*question
	// missed says why there may be more questions.
	missed string
}

// Assess implements provider.Assessor.
func Assess(ctx context.Context, survey Surveyor, stakes []provider.Stake, ignoreGroups []string) []*impact.Impact {
	now := time.Now().UTC().Truncate(time.Millisecond)
	inquiries := make([]inquiry, len(stakes))
	for i, stake := range stakes {
		inquiries[i].Stake = stake
	}
	if slices.ContainsFunc(inquiries, inquiry.asks) {
		ask(ctx, survey, inquiries, now, ignoreGroups)
	}
	impacts := make([]*impact.Impact, len(stakes))
	for i, in := range inquiries {
		if impacts[i] = in.conclude(); impacts[i] != nil {
			impacts[i].AsOf = now
		}
	}
	return impacts
}

// asks reports whether the stake needs the brokers.
func (in inquiry) asks() bool {
	switch {
	case in.Kind == resource.BrokerConfig.Name:
		return in.discards() || raisesMinInSync(in.Change)
	case in.Kind != resource.Topic.Name || in.Creates():
		return false
	}
	return cutOf(in.Stake) != harmless || raisesMinInSync(in.Change) || raisesFactor(in.Change)
}

func (in inquiry) discards() bool { return len(in.Discarding) > 0 || in.Deletes() }

func ask(ctx context.Context, survey Surveyor, inquiries []inquiry, now time.Time, ignoreGroups []string) {
	c, err := survey(ctx)
	r := &reader{Cluster: c, now: now}
	var all []*question
	for i := range inquiries {
		switch in := &inquiries[i]; {
		case !in.asks():
		case err != nil:
			in.missed = err.Error()
		case in.Kind == resource.Topic.Name:
			in.questions = []*question{{Change: in.Change, cut: cutOf(in.Stake)}}
		default:
			in.questions, in.missed = r.heirs(ctx, in.Stake, inquiries)
		}
		all = append(all, inquiries[i].questions...)
	}
	if len(all) > 0 {
		r.answer(ctx, all, ignoreGroups)
	}
}

// answer asks about all topics together, and about groups only if they have something to lose.
func (r *reader) answer(ctx context.Context, questions []*question, ignoreGroups []string) {
	settings, measured := map[string]resource.Live{}, map[string]bool{}
	for _, q := range questions {
		settings[q.Name] = q.Before
		measured[q.Name] = measured[q.Name] || q.cut != harmless || raisesFactor(q.Change)
	}
	r.readLayouts(ctx, settings)
	r.measure(ctx, func(name string) bool { return measured[name] })
	r.findReach(ctx, questions)

	var losing []*question
	for _, q := range questions {
		if q.answer = r.logs[q.Name].loss(q); q.reach != nil && (q.Deletes() || tally.Loses(q.answer)) {
			losing = append(losing, q)
		}
		r.addConsequences(q)
	}
	if len(losing) == 0 {
		return
	}
	readers := r.readGroups(ctx, ignoreGroups)
	for _, q := range losing {
		q.answer.Groups = slices.DeleteFunc(readers.of(r.logs[q.Name], q.reach), func(g impact.Group) bool {
			return g.Unread == 0 && !(g.Active && q.Deletes())
		})
		impact.Doubt(&q.answer.Unknown, readers.unknown)
		q.answer.Uncertain = readers.unknown != "" && tally.Loses(q.answer)
	}
}

// conclude returns nil if the change has no impact.
func (in inquiry) conclude() *impact.Impact {
	var found *impact.Impact
	switch {
	case in.Kind == resource.BrokerConfig.Name:
		byTopic := map[string]*impact.Impact{}
		for _, q := range in.questions {
			byTopic[q.Name] = q.answer
		}
		found = impact.Sum(byTopic)
	case in.Kind != resource.Topic.Name || in.Creates():
		return nil
	case len(in.questions) > 0:
		found = in.questions[0].answer
	default:
		found = impact.Nothing()
	}
	if in.missed != "" {
		impact.Add(found, tally.Unknown(in.missed))
		impact.Doubt(&found.Unknown, in.missed)
	}
	if found.KeysMoved = tally.KeysMoved(in.Change); found.KeysMoved > 0 {
		found.Compacted = cleans(tally.After(in.Change, cleanupPolicy), compact)
	}
	if in.discards() {
		return found
	}
	found.Messages, found.Bytes, found.Uncertain = nil, nil, false
	if found.KeysMoved == 0 && found.BytesToCopy == nil && found.PartitionsStopped == 0 && found.Unknown == "" {
		return nil
	}
	return found
}
