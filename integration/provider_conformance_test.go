package integration

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/integration/internal/scenario"
	"topicsync/provider"
	"topicsync/provider/kafka"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/provider/providertest"
	"topicsync/reconcile/resource"
)

// providerThrottle is slow enough that a few megabytes take more than one Apply to move.
const providerThrottle = 256 << 10

func TestTheKafkaProviderOnThreeBrokers(t *testing.T) {
	t.Parallel()
	cluster, err := scenario.Racks()
	if err != nil {
		t.Fatal(err)
	}
	throttleRates.Lock()
	defer throttleRates.Unlock()
	p, err := kafka.New(kafka.Config{Brokers: cluster.Addresses, Timeout: scenario.Timeout, ReassignThrottle: providerThrottle})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()

	t.Run("conformance", func(t *testing.T) {
		providertest.Run(t, providertest.Target{
			Provider: p, Kind: resource.Topic, ByHand: kafkatest.ByHand(t, cluster.Addresses),
			Extra: []providertest.Case{{
				Name: "values are respelt while the factor rises and falls",
				Versions: []resource.Fields{
					{"replicationFactor": "1", "partitions": "2", "config.min.cleanable.dirty.ratio": "0.0001"},
					{"replicationFactor": "3", "partitions": "4", "config.min.cleanable.dirty.ratio": "1", "config.min.insync.replicas": "2"},
					{"replicationFactor": "1", "partitions": "4"},
				},
				Field: "config.segment.ms", Value: resource.Of("600000"),
			}},
		})
	})
	t.Run("what an override hides", func(t *testing.T) { testInheritedBeneathOverrides(newProviderTopic(t, p)) })
	t.Run("replication under a producer", func(t *testing.T) { testReplicationUnderAProducer(newProviderTopic(t, p), cluster.Addresses) })
}

func testInheritedBeneathOverrides(topic providerTopic) {
	inherited := topic.read().Inherited
	overrides := map[string]string{
		"config.retention.ms": "1234", "config.segment.ms": "1234", "config.segment.jitter.ms": "12", "config.flush.ms": "1234",
		"config.retention.bytes": "1234", "config.cleanup.policy": "compact", "config.delete.retention.ms": "1234",
		"config.min.insync.replicas": "2", "config.local.retention.ms": "1000", "config.min.compaction.lag.ms": "1234",
	}
	topic.converge(overrides)
	beneath := topic.read().Inherited
	for field := range overrides {
		if beneath[field] != inherited[field] || inherited[field] == "" {
			topic.Errorf("%s would inherit %q, but inherited %q before it was set", field, beneath[field], inherited[field])
		}
	}
}

func testReplicationUnderAProducer(topic providerTopic, addresses []string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(addresses...), kgo.DefaultProduceTopic(topic.key.Name),
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		topic.Fatal(err)
	}
	defer client.Close()
	produced := 0
	produce := func(size int) {
		record := &kgo.Record{Key: []byte(strconv.Itoa(produced)), Value: make([]byte, size)}
		if err := client.ProduceSync(topic.Context(), record).FirstErr(); err != nil {
			topic.Errorf("producing: %v", err)
		}
		produced++
	}
	for range 90 {
		produce(100 << 10)
	}
	producing, stop := context.WithCancel(topic.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ; producing.Err() == nil; time.Sleep(20 * time.Millisecond) {
			produce(10)
		}
	}()
	defer func() { stop(); <-stopped }()

	admin, id := kadm.NewClient(client), topic.read().ID
	for _, factor := range []int{3, 2} {
		progress := topic.converge(map[string]string{resource.ReplicationFactor: strconv.Itoa(factor)})
		if factor == 3 && !strings.HasPrefix(progress, "moving: ") {
			topic.Errorf("the throttled move was never reported as running: %q", progress)
		}
		topic.expectEvenAndUnthrottled(admin, factor)
	}
	stop()
	<-stopped
	if got := topic.countKeys(addresses, produced); got != produced || topic.read().ID != id {
		topic.Errorf("read %d of %d messages, or the topic's ID changed", got, produced)
	}
}

// providerTopic is a topic of six single-copy partitions, driven through the provider alone.
type providerTopic struct {
	*testing.T
	provider provider.Provider
	key      resource.Key
}

func newProviderTopic(t *testing.T, p provider.Provider) providerTopic {
	topic := providerTopic{t, p, resource.Key{Kind: resource.Topic.Name, Name: "provider-" + rand.Text()[:8]}}
	topic.converge(map[string]string{resource.Exists: "true", resource.Partitions: "6", resource.ReplicationFactor: "1"})
	t.Cleanup(func() { topic.converge(map[string]string{resource.Exists: "false"}) })
	return topic
}

func (topic providerTopic) read() resource.Live {
	query := provider.Query{Wanted: []provider.Want{{Key: topic.key}}, Careful: true}
	lives, err := topic.provider.Read(context.Background(), query)
	if err != nil {
		topic.Fatal(err)
	}
	return lives[0]
}

// converge sends a change until it has finished, as passes would, and returns the first progress that it reported.
func (topic providerTopic) converge(fields map[string]string) (progress string) {
	change := provider.Change{Key: topic.key, Set: resource.Values{}, Memo: topic.read().Memo}
	for field, value := range fields {
		change.Set[field] = resource.Of(value)
	}
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if change.Before = topic.read(); change.Before.Unreadable != "" || len(change.Before.Frozen) > 0 {
			continue
		}
		result := topic.provider.Apply(context.Background(), []provider.Change{change}, func() error { return nil })[0]
		if len(result.Refused)+len(result.Failed) > 0 {
			topic.Fatalf("applying %v: refused %v, failed %v", fields, result.Refused, result.Failed)
		}
		if len(result.Running) == 0 {
			return progress
		}
		if progress == "" {
			progress = result.Running[resource.ReplicationFactor]
		}
	}
	topic.Fatalf("%v did not finish: %+v", fields, change.Before)
	return ""
}

func (topic providerTopic) expectEvenAndUnthrottled(admin *kadm.Client, factor int) {
	ctx := topic.Context()
	metadata, errMetadata := admin.Metadata(kadm.WithAuthorizedOps(ctx), topic.key.Name) // bypasses the client's cache
	ofTopic, errTopic := admin.DescribeTopicConfigs(ctx, topic.key.Name)
	ofBrokers, errBrokers := admin.DescribeBrokerConfigs(ctx, metadata.Brokers.NodeIDs()...)
	if err := errors.Join(errMetadata, errTopic, errBrokers); err != nil {
		topic.Fatal(err)
	}
	for _, p := range metadata.Topics[topic.key.Name].Partitions {
		if len(p.Replicas) != factor || len(p.ISR) != factor {
			topic.Errorf("partition %d has replicas %v, %v in sync; want %d", p.Partition, p.Replicas, p.ISR, factor)
		}
	}
	for _, described := range append(ofTopic, ofBrokers...) {
		for _, c := range described.Configs {
			if strings.Contains(c.Key, "replication.throttled") && c.Source != kmsg.ConfigSourceDefaultConfig {
				topic.Errorf("%s is left with %s=%s", described.Name, c.Key, c.MaybeValue())
			}
		}
	}
}

func (topic providerTopic) countKeys(addresses []string, want int) int {
	client, err := kgo.NewClient(kgo.SeedBrokers(addresses...), kgo.ConsumeTopics(topic.key.Name))
	if err != nil {
		topic.Fatal(err)
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(topic.Context(), time.Minute)
	defer cancel()
	keys := map[string]bool{}
	for len(keys) < want && ctx.Err() == nil {
		client.PollFetches(ctx).EachRecord(func(r *kgo.Record) { keys[string(r.Key)] = true })
	}
	return len(keys)
}
