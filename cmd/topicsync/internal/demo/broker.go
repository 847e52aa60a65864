package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/reconcile/resource"
)

const (
	clusterName = "demo"
	clusterID   = "topicsync-demo"
)

// broker is an in-memory Kafka-protocol cluster on loopback, with a client of
// its own, so that checks do not rest on what the controller says.
type broker struct {
	*kadm.Client
	cluster *kfake.Cluster
	// writes counts the requests that could change a topic.
	writes atomic.Int64
}

func startBroker() (*broker, error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.ClusterID(clusterID))
	if err != nil {
		return nil, fmt.Errorf("cannot start the built-in broker: %w", err)
	}
	b := &broker{cluster: cluster}
	cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		switch kmsg.Key(request.Key()) {
		case kmsg.CreateTopics, kmsg.DeleteTopics, kmsg.CreatePartitions, kmsg.AlterConfigs, kmsg.IncrementalAlterConfigs, kmsg.AlterPartitionAssignments:
			b.writes.Add(1)
		}
		return nil, nil, false
	})
	if b.Client, err = kadm.NewOptClient(kgo.SeedBrokers(cluster.ListenAddrs()...)); err != nil {
		cluster.Close()
		return nil, err
	}
	return b, nil
}

func (b *broker) stop() {
	b.Close()
	b.cluster.Close()
}

// expect checks the tour's topic on the broker.
func (b *broker) expect(ctx context.Context, retention time.Duration) error {
	topics, err := b.ListTopics(ctx, topic)
	if err != nil {
		return err
	}
	if found := len(topics[topic].Partitions); found != partitions {
		return fmt.Errorf("the broker has %d partitions of %s, not %d", found, topic, partitions)
	}
	described, err := b.DescribeTopicConfigs(ctx, topic)
	if err != nil {
		return err
	}
	for _, one := range described {
		for _, setting := range one.Configs {
			if setting.Key == "retention.ms" && setting.MaybeValue() == fmt.Sprint(retention.Milliseconds()) {
				return nil
			}
		}
	}
	return fmt.Errorf("retention.ms of %s is not %d on the broker", topic, retention.Milliseconds())
}

// fill gives the tour's topic some old messages, of which a group has read the first few.
func (b *broker) fill(ctx context.Context, messages int, age time.Duration, group string, read int64) error {
	producer, err := kgo.NewClient(kgo.SeedBrokers(b.cluster.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer producer.Close()
	records := make([]*kgo.Record, messages)
	for i := range records {
		records[i] = &kgo.Record{Topic: topic, Value: fmt.Appendf(nil, "%-100d", i), Timestamp: time.Now().Add(-age)}
	}
	var position kadm.Offsets
	position.AddOffset(topic, 0, read, -1)
	return errors.Join(producer.ProduceSync(ctx, records...).FirstErr(), b.CommitAllOffsets(ctx, group, position))
}

var errNotDemo = errors.New("demo set changes only the demo's own broker. Start topicsync demo --keep, and use the configuration that it prints")

// Set changes one setting as a person with Kafka's own tools would. It refuses any cluster but a demo's.
func Set(ctx context.Context, cfg *config.Config, topic, key, value string) error {
	cluster := cfg.Clusters[clusterName]
	if cluster == nil || len(cluster.Kafka.Brokers) == 0 {
		return errNotDemo
	}
	address := cluster.Kafka.Brokers[0]
	if host, _, _ := net.SplitHostPort(address); !config.IsLoopback(host) {
		return errNotDemo
	}
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(address))
	if err != nil {
		return err
	}
	defer admin.Close()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	metadata, err := admin.BrokerMetadata(ctx)
	if err != nil {
		return fmt.Errorf("cannot reach the demo's broker: %w. Is topicsync demo --keep still running?", err)
	}
	if metadata.Cluster != clusterID {
		return errNotDemo
	}
	return alter(ctx, admin, topic, key, value)
}

// alter checks the setting itself, since the built-in broker stores whatever it is sent.
func alter(ctx context.Context, admin *kadm.Client, topic, key, written string) error {
	field := resource.Topic.Known(resource.ConfigPrefix + key)
	if field == nil {
		return fmt.Errorf("%s is not a topic setting. Try retention.ms", key)
	}
	value, err := field.Parse(written)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	results, err := admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Op: kadm.SetConfig, Name: key, Value: &value}}, topic)
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	if err != nil {
		return fmt.Errorf("cannot change %s: %w", topic, err)
	}
	return nil
}
