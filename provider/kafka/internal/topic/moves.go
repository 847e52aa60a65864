package topic

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/placement"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// waveReplicas bounds how much of a topic moves at once, so that its throttle
// lists fit the 32 KiB of a setting's value. The rest goes when the change is sent again.
const waveReplicas = 1500

// move is one partition's reassignment.
type move struct {
	partition int32
	from, to  []int32
}

func (m move) added() []int32 {
	return slices.DeleteFunc(slices.Clone(m.to), func(id int32) bool { return slices.Contains(m.from, id) })
}

// startMoves reports an attempt only if its move did not start.
func (b *batch) startMoves(ctx context.Context, attempts []*attempt) {
	if len(attempts) == 0 {
		return
	}
	if b.w.Dialect.FactorSetting != "" {
		b.setFactors(ctx, attempts)
		return
	}
	moves, err := b.place(ctx, attempts)
	if err == nil {
		b.throttle(ctx, where(attempts, func(a *attempt) bool { return !a.Reported(factorField) }), moves)
		err = b.spareOtherMoves(ctx, attempts)
	}
	for _, a := range attempts {
		if err != nil && !a.Reported(factorField) {
			a.Report(err, factorField)
		}
		if a.Reported(factorField) {
			delete(moves, a.Name)
		}
	}
	reportFailures(attempts, b.w.Run(ctx, reassign(b.w, moves)))
}

// spareOtherMoves looks once more, since a reassignment silently replaces one that is running.
func (b *batch) spareOtherMoves(ctx context.Context, attempts []*attempt) error {
	moving, err := reassignments(ctx, b.w.Cluster)
	for _, a := range attempts {
		if moving[a.Name] > 0 && !a.Reported(factorField) {
			a.Running(factorField, progress(a.now.partitions, moving[a.Name]))
		}
	}
	return err
}

// setFactors asks a broker that places and paces replicas itself.
func (b *batch) setFactors(ctx context.Context, attempts []*attempt) {
	edits := map[string]resource.Values{}
	for _, a := range attempts {
		edits[a.Name] = resource.Values{b.w.Dialect.FactorSetting: a.Set[factorField]}
	}
	reportFailures(attempts, b.w.Run(ctx, b.w.AlterSettings(kmsg.ConfigResourceTypeTopic, edits)))
}

func reportFailures(attempts []*attempt, outcomes map[string]error) {
	for _, a := range attempts {
		if err := outcomes[a.Name]; err != nil {
			a.Report(err, factorField)
		}
	}
}

// place returns each topic's moves, balanced over the whole cluster.
func (b *batch) place(ctx context.Context, attempts []*attempt) (map[string][]move, error) {
	described, err := b.w.At(b.w.Controller()).Metadata(ctx, nil)
	if err != nil {
		return nil, err
	}
	var brokers []placement.Broker
	for _, each := range b.w.Brokers {
		brokers = append(brokers, placement.Broker{ID: each.ID, Rack: each.Rack})
	}
	var all []placement.Partition
	byTopic := map[string][]placement.Partition{}
	for _, t := range described {
		byTopic[wire.Text(t.Topic)] = partitionsOf(t)
		all = append(all, byTopic[wire.Text(t.Topic)]...)
	}
	placer := placement.New(brokers, all)
	moves := map[string][]move{}
	for _, a := range attempts {
		partitions := byTopic[a.Name]
		tooFew := func(p placement.Partition) bool { return len(p.Replicas) < a.factor() && len(brokers) < a.factor() }
		if len(partitions) != a.now.partitions || slices.ContainsFunc(partitions, tooFew) {
			a.Report(errors.New("not sent, since the topic has just changed"), factorField)
		} else if wave := firstWave(partitions, placer.Resize(partitions, a.factor())); len(wave) > 0 {
			moves[a.Name] = wave
		}
	}
	return moves, nil
}

// partitionsOf returns a topic's partitions in order, which a broker's answer is not.
func partitionsOf(t kmsg.MetadataResponseTopic) []placement.Partition {
	slices.SortFunc(t.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int { return cmp.Compare(a.Partition, b.Partition) })
	partitions := make([]placement.Partition, len(t.Partitions))
	for i, p := range t.Partitions {
		partitions[i] = placement.Partition{Leader: p.Leader, Replicas: p.Replicas, InSync: p.ISR}
	}
	return partitions
}

func firstWave(partitions []placement.Partition, resized [][]int32) []move {
	var wave []move
	replicas := 0
	for i, p := range partitions {
		if len(p.Replicas) != len(resized[i]) && replicas < waveReplicas {
			wave = append(wave, move{int32(i), p.Replicas, resized[i]})
			replicas += len(resized[i])
		}
	}
	return wave
}

func reassign(w *wire.Writer, moves map[string][]move) wire.Operation {
	return wire.Operation{
		Names:      slices.Sorted(maps.Keys(moves)),
		Permission: "Alter on the cluster",
		Records:    func(name string) int { return len(moves[name]) },
		Request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrAlterPartitionAssignmentsRequest()
			request.TimeoutMillis = w.BrokerTimeout()
			for _, name := range names {
				t := kmsg.AlterPartitionAssignmentsRequestTopic{Topic: name}
				for _, m := range moves[name] {
					t.Partitions = append(t.Partitions, kmsg.AlterPartitionAssignmentsRequestTopicPartition{Partition: m.partition, Replicas: m.to})
				}
				request.Topics = append(request.Topics, t)
			}
			return request
		},
		Answers: func(r kmsg.Response, _ []string, answers map[string]error) {
			response := r.(*kmsg.AlterPartitionAssignmentsResponse)
			for _, t := range response.Topics {
				answers[t.Topic] = reassignmentOutcome(t)
			}
			if err := wire.BrokerError(response.ErrorCode, response.ErrorMessage); err != nil {
				for name := range moves {
					answers[name] = err
				}
			}
		},
	}
}

// reassignmentOutcome is a refusal only if no partition may have started to move.
func reassignmentOutcome(t kmsg.AlterPartitionAssignmentsResponseTopic) error {
	var first error
	refused := true
	for _, p := range t.Partitions {
		err := wire.BrokerError(p.ErrorCode, p.ErrorMessage)
		first, refused = cmp.Or(first, err), refused && wire.IsRefusal(err)
	}
	if wire.IsRefusal(first) && !refused {
		return errors.New("only some partitions are moving: " + first.Error())
	}
	return first
}
