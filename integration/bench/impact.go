package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"topicsync/integration/internal/servers"
)

// The topics keep a day, and their messages are two hours old.
const cutRetention, raisedRetention = "1h", "2d"

// impact compares a plan that cuts every topic's retention with one that raises it, and so has nothing to count.
// Its clusters are its own, since messages and groups would slow the other benchmarks.
func (b *bench) impact(ctx context.Context) error {
	if err := b.timeImpact(ctx); err != nil {
		return err
	}
	return b.countImpact(ctx)
}

func (b *bench) groups() int { return max(1, b.small/5) }

func (b *bench) timeImpact(ctx context.Context) error {
	s, stop, err := b.emptyStage(ctx, b.small)
	if err != nil {
		return err
	}
	defer stop()
	if err := s.stock(ctx); err != nil {
		return err
	}
	planning := func(retention string) func() (time.Duration, error) {
		return func() (time.Duration, error) {
			if err := s.propose(ctx, retention); err != nil {
				return 0, err
			}
			return s.timeTopicsync(ctx, "plan", counts{change: b.small})
		}
	}
	if _, err := b.interleave(b.slowRepeats(), "warming Kafka up", planning(cutRetention), planning(raisedRetention)); err != nil {
		return err
	}
	times, err := b.interleave(b.repeats, showCount(b.small)+" topics", planning(cutRetention), planning(raisedRetention))
	if err == nil {
		b.addRatio(fmt.Sprintf("Plan with impact, %s topics and %s groups", showCount(b.small), showCount(b.groups())), times[0], times[1], 2)
	}
	return err
}

// countImpact uses a broker that logs its requests, which is too slow to time.
func (b *bench) countImpact(ctx context.Context) error {
	s, stop, err := b.stageOn(ctx, b.small, servers.KafkaOptions{Heap: "2g", RequestLog: true})
	if err != nil {
		return err
	}
	defer stop()
	if err := s.stock(ctx); err != nil {
		return err
	}
	var sent [2]int
	for i, retention := range []string{cutRetention, raisedRetention} {
		before, errBefore := s.kafka.Requests(ctx, "topicsync")
		errPlan := s.propose(ctx, retention)
		after, errAfter := s.kafka.Requests(ctx, "topicsync")
		if err := errors.Join(errBefore, errPlan, errAfter); err != nil {
			return err
		}
		sent[i] = len(after) - len(before)
	}
	b.add(ratio("Requests in that plan", showCount(sent[0]), showCount(sent[1]), float64(sent[0])/float64(sent[1]), noTarget))
	return nil
}

// stock creates the topics, writes old messages to each, and gives each a group that has read one.
func (s *stage) stock(ctx context.Context) error {
	s.progress.say("filling %s topics", showCount(len(s.names)))
	if err := s.newProject(ctx); err != nil {
		return err
	}
	if _, err := s.topicsync(ctx, "sync", counts{add: len(s.names)}); err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(s.address), kgo.DisableIdempotentWrite())
	if err != nil {
		return err
	}
	defer client.Close()
	var records []*kgo.Record
	groups := s.groups()
	offsets := make([]kadm.Offsets, groups)
	for i, name := range s.names {
		for range 10 {
			records = append(records, &kgo.Record{Topic: name, Value: make([]byte, 100), Timestamp: time.Now().Add(-2 * time.Hour)})
		}
		offsets[i%groups].AddOffset(name, 0, 1, -1)
	}
	if err = s.client.Drain(ctx); err == nil {
		err = client.ProduceSync(ctx, records...).FirstErr()
	}
	for i := 0; i < groups && err == nil; i++ {
		err = kadm.NewClient(client).CommitAllOffsets(ctx, fmt.Sprint("group-", i), offsets[i])
	}
	return err
}

// propose commits a retention, and checks the plan of it. A second plan has nothing to fetch.
func (s *stage) propose(ctx context.Context, retention string) error {
	err := s.repo.commit(ctx, func(stream io.Writer) {
		for path, text := range definitions(len(s.names), s.value) {
			importFile(stream, path, strings.Replace(text, "retention.ms: 86400000", "retention.ms: "+retention, 1))
		}
	})
	if err != nil {
		return err
	}
	want := 0
	if retention == cutRetention {
		want = len(s.names)
	}
	_, output, err := s.execute(ctx, filepath.Join(s.bin, "topicsync"), "plan", "--output", "json", "--config", s.config)
	if found := strings.Count(output, `"unread": 9`); err == nil && found != want {
		return fmt.Errorf("the plan should have found %d topics with unread messages, and found %d", want, found)
	}
	return err
}
