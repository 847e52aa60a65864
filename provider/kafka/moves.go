package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/placement"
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

// startMoves reports a job only if its move did not start.
func (b *batch) startMoves(ctx context.Context, jobs []*job) {
	if len(jobs) == 0 {
		return
	}
	if b.w.dialect.factorSetting != "" {
		b.setFactors(ctx, jobs)
		return
	}
	moves, err := b.place(ctx, jobs)
	if err == nil {
		b.throttle(ctx, where(jobs, func(j *job) bool { return !j.reported(factorField) }), moves)
		err = b.spareOtherMoves(ctx, jobs)
	}
	for _, j := range jobs {
		if err != nil && !j.reported(factorField) {
			j.report(err, factorField)
		}
		if j.reported(factorField) {
			delete(moves, j.Name)
		}
	}
	reportFailures(jobs, b.w.run(ctx, b.w.reassign(moves)))
}

// spareOtherMoves looks once more, since a reassignment silently replaces one that is running.
func (b *batch) spareOtherMoves(ctx context.Context, jobs []*job) error {
	moving, err := b.w.reassignments(ctx)
	for _, j := range jobs {
		if moving[j.Name] > 0 && !j.reported(factorField) {
			j.running(factorField, progress(j.now.partitions, moving[j.Name]))
		}
	}
	return err
}

// setFactors asks a broker that places and paces replicas itself.
func (b *batch) setFactors(ctx context.Context, jobs []*job) {
	edits := map[string]resource.Values{}
	for _, j := range jobs {
		edits[j.Name] = resource.Values{b.w.dialect.factorSetting: j.Set[factorField]}
	}
	reportFailures(jobs, b.w.run(ctx, b.w.alterSettings(kmsg.ConfigResourceTypeTopic, edits)))
}

func reportFailures(jobs []*job, outcomes map[string]error) {
	for _, j := range jobs {
		if err := outcomes[j.Name]; err != nil {
			j.report(err, factorField)
		}
	}
}

// place returns each topic's moves, balanced over the whole cluster.
func (b *batch) place(ctx context.Context, jobs []*job) (map[string][]move, error) {
	described, err := b.w.metadata(ctx, line{address: b.w.controllerAddress()}, nil)
	if err != nil {
		return nil, err
	}
	var brokers []placement.Broker
	for _, each := range b.w.brokers {
		brokers = append(brokers, placement.Broker{ID: each.id, Rack: each.rack})
	}
	var all []placement.Partition
	byTopic := map[string][]placement.Partition{}
	for _, t := range described {
		byTopic[text(t.Topic)] = partitionsOf(t)
		all = append(all, byTopic[text(t.Topic)]...)
	}
	placer := placement.New(brokers, all)
	moves := map[string][]move{}
	for _, j := range jobs {
		partitions := byTopic[j.Name]
		tooFew := func(p placement.Partition) bool { return len(p.Replicas) < j.factor() && len(brokers) < j.factor() }
		if len(partitions) != j.now.partitions || slices.ContainsFunc(partitions, tooFew) {
			j.report(errors.New("not sent, since the topic has just changed"), factorField)
		} else if wave := firstWave(partitions, placer.Resize(partitions, j.factor())); len(wave) > 0 {
			moves[j.Name] = wave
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

func (w *writer) reassign(moves map[string][]move) operation {
	return operation{
		names:      sortedNames(moves),
		permission: "Alter on the cluster",
		records:    func(name string) int { return len(moves[name]) },
		request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrAlterPartitionAssignmentsRequest()
			request.TimeoutMillis = w.brokerTimeout()
			for _, name := range names {
				t := kmsg.AlterPartitionAssignmentsRequestTopic{Topic: name}
				for _, m := range moves[name] {
					t.Partitions = append(t.Partitions, kmsg.AlterPartitionAssignmentsRequestTopicPartition{Partition: m.partition, Replicas: m.to})
				}
				request.Topics = append(request.Topics, t)
			}
			return request
		},
		answers: func(r kmsg.Response) map[string]error {
			response := r.(*kmsg.AlterPartitionAssignmentsResponse)
			answers := map[string]error{}
			for _, t := range response.Topics {
				answers[t.Topic] = reassignmentOutcome(t)
			}
			if err := brokerError(response.ErrorCode, response.ErrorMessage); err != nil {
				for name := range moves {
					answers[name] = err
				}
			}
			return answers
		},
	}
}

// reassignmentOutcome is a refusal only if no partition may have started to move.
func reassignmentOutcome(t kmsg.AlterPartitionAssignmentsResponseTopic) error {
	var first error
	refused := true
	for _, p := range t.Partitions {
		err := brokerError(p.ErrorCode, p.ErrorMessage)
		first, refused = cmp.Or(first, err), refused && isRefusal(err)
	}
	if isRefusal(first) && !refused {
		return errors.New("only some partitions are moving: " + first.Error())
	}
	return first
}
