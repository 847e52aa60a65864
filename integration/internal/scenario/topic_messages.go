package scenario

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Produce writes messages to the topic.
func (t *Topic) Produce(messages ...string) {
	t.s.t.Helper()
	ctx, cancel := context.WithTimeout(t.s.t.Context(), patience)
	defer cancel()
	producer := t.s.newClient(kgo.DefaultProduceTopic(t.Name), kgo.DisableIdempotentWrite(), kgo.MetadataMinAge(100*time.Millisecond))
	defer producer.Close()
	for _, message := range messages {
		t.s.Must(producer.ProduceSync(ctx, kgo.StringRecord(message)).FirstErr())
	}
}

// ExpectMessages checks all that the topic holds, in any order.
func (t *Topic) ExpectMessages(want ...string) {
	t.s.t.Helper()
	if got := t.consume(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.s.t.Errorf("%s holds %q, want %q", t.Name, got, want)
	}
}

func (t *Topic) consume() []string {
	t.s.t.Helper()
	ctx, cancel := context.WithTimeout(t.s.t.Context(), patience)
	defer cancel()
	consumer := t.s.newClient(kgo.ConsumeTopics(t.Name), kgo.FetchMaxWait(100*time.Millisecond), kgo.MetadataMinAge(100*time.Millisecond))
	defer consumer.Close()

	admin := kadm.NewClient(consumer)
	count := t.sumOffsets(ctx, admin.ListEndOffsets) - t.sumOffsets(ctx, admin.ListStartOffsets)
	var messages []string
	for len(messages) < count {
		fetches := consumer.PollFetches(ctx)
		t.s.Must(fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) { messages = append(messages, string(record.Value)) })
	}
	return messages
}

func (t *Topic) sumOffsets(ctx context.Context, list func(context.Context, ...string) (kadm.ListedOffsets, error)) int {
	t.s.t.Helper()
	var offsets kadm.ListedOffsets
	t.s.Await("the partitions of "+t.Name+" to have leaders", func() bool {
		var err error
		offsets, err = list(ctx, t.Name)
		t.s.Must(err)
		return offsets.Error() == nil
	})
	sum := 0
	offsets.Each(func(offset kadm.ListedOffset) { sum += int(offset.Offset) })
	return sum
}

// Backdate writes messages of some size and age to the first partition, under ten keys. No batch holds more than 100 kB.
func (t *Topic) Backdate(count, size int, age time.Duration) {
	t.s.t.Helper()
	producer := t.s.newClient(kgo.DefaultProduceTopic(t.Name), kgo.DisableIdempotentWrite(), kgo.MetadataMinAge(100*time.Millisecond),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(100_000))
	defer producer.Close()
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = &kgo.Record{Key: []byte{byte(i % 10)}, Value: make([]byte, size), Timestamp: time.Now().Add(-age)}
	}
	t.s.Must(producer.ProduceSync(t.s.t.Context(), records...).FirstErr())
}

// Stored returns the offsets of the messages in the first partition, and the size of the topic's files.
func (t *Topic) Stored() (offsets []int64, bytes int64) {
	t.s.t.Helper()
	ctx, cancel := context.WithTimeout(t.s.t.Context(), patience)
	defer cancel()
	consumer := t.s.newClient(kgo.ConsumeTopics(t.Name), kgo.FetchMaxWait(100*time.Millisecond), kgo.MetadataMinAge(100*time.Millisecond))
	defer consumer.Close()
	admin := kadm.NewClient(consumer)
	for next, end := t.sumOffsets(ctx, admin.ListStartOffsets), t.sumOffsets(ctx, admin.ListEndOffsets); next < end; {
		fetches := consumer.PollFetches(ctx)
		t.s.Must(fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) { offsets, next = append(offsets, record.Offset), int(record.Offset)+1 })
	}
	dirs, err := admin.DescribeAllLogDirs(ctx, kadm.TopicsSet{t.Name: {0: {}}})
	t.s.Must(err)
	dirs.Each(func(dir kadm.DescribedLogDir) { bytes += dir.Size() })
	return offsets, bytes
}

// Commit gives a group with no members an offset in the first partition.
func (t *Topic) Commit(group string, offset int64) {
	t.s.t.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(t.Name, 0, offset, -1)
	t.s.Await("a coordinator for "+group, func() bool { return t.admin().CommitAllOffsets(t.s.t.Context(), group, offsets) == nil })
}

// Read starts a group's member, which takes so many messages and commits them. It stays until it is closed or the test ends.
func (t *Topic) Read(count int, options ...kgo.Opt) *kgo.Client {
	t.s.t.Helper()
	ctx, cancel := context.WithTimeout(t.s.t.Context(), patience)
	defer cancel()
	member := t.s.newClient(append(options, kgo.ConsumeTopics(t.Name), kgo.DisableAutoCommit(), kgo.FetchMaxWait(100*time.Millisecond))...)
	t.s.t.Cleanup(member.Close)
	var records []*kgo.Record
	for len(records) < max(count, 1) {
		fetches := member.PollRecords(ctx, max(count, 1)-len(records))
		t.s.Must(fetches.Err())
		records = append(records, fetches.Records()...)
	}
	t.s.Must(member.CommitRecords(ctx, records[:count]...))
	return member
}

// JoinShareGroup starts a group at an offset, with a member that takes nothing and lasts for the broker's session timeout.
func (t *Topic) JoinShareGroup(group string, offset int64) {
	t.s.t.Helper()
	start := &kmsg.AlterShareGroupOffsetsRequest{GroupID: group, Topics: []kmsg.AlterShareGroupOffsetsRequestTopic{
		{Topic: t.Name, Partitions: []kmsg.AlterShareGroupOffsetsRequestTopicPartition{{StartOffset: offset}}},
	}}
	t.join(group, func() (int16, error) {
		response, err := start.RequestWith(t.s.t.Context(), t.s.client)
		if err != nil {
			return 0, err
		}
		return response.ErrorCode, nil
	})
	request := &kmsg.ShareGroupHeartbeatRequest{GroupID: group, MemberID: "member", SubscribedTopicNames: []string{t.Name}}
	t.join(group, func() (int16, error) {
		response, err := request.RequestWith(t.s.t.Context(), t.s.client)
		if err != nil {
			return 0, err
		}
		return response.ErrorCode, nil
	})
}

// JoinStreamsGroup is the same for a group of Kafka Streams' own protocol.
func (t *Topic) JoinStreamsGroup(group string) {
	t.s.t.Helper()
	request := kmsg.NewPtrStreamsGroupHeartbeatRequest()
	request.Group, request.MemberID, request.ProcessID, request.RebalanceTimeoutMillis = group, "member", new("process"), 60_000
	request.ActiveTasks, request.StandbyTasks, request.WarmupTasks = []kmsg.TaskIDs{}, []kmsg.TaskIDs{}, []kmsg.TaskIDs{}
	request.Topology = &kmsg.StreamsGroupHeartbeatRequestTopology{
		Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SubtopologyID: "0", SourceTopics: []string{t.Name}}},
	}
	t.join(group, func() (int16, error) {
		response, err := request.RequestWith(t.s.t.Context(), t.s.client.SeedBrokers()[0])
		if err != nil {
			return 0, err
		}
		return response.ErrorCode, nil
	})
}

func (t *Topic) join(group string, heartbeat func() (code int16, err error)) {
	t.s.t.Helper()
	t.s.Await("a member to join "+group, func() bool {
		code, err := heartbeat()
		if err = errors.Join(err, kerr.ErrorForCode(code)); !kerr.IsRetriable(err) {
			t.s.Must(err)
		}
		return err == nil
	})
}
