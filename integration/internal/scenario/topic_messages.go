package scenario

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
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
