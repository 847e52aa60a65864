package scenario

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Replicas returns each partition's brokers, the preferred leader first.
func (t *Topic) Replicas() map[int32][]int32 {
	t.s.t.Helper()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.Name}}
	response, err := request.RequestWith(t.s.t.Context(), t.s.client.SeedBrokers()[0])
	t.s.Must(err)
	replicas := map[int32][]int32{}
	for _, partition := range response.Topics[0].Partitions {
		replicas[partition.Partition] = partition.Replicas
	}
	return replicas
}

// Moving reports whether partition 0 is being reassigned.
func (t *Topic) Moving() bool {
	t.s.t.Helper()
	moves, err := t.admin().ListPartitionReassignments(t.s.t.Context(), kadm.TopicsSet{t.Name: {0: {}}})
	t.s.Must(err)
	return len(moves[t.Name]) > 0
}

// Throttles lists the replication throttles that are set on the topic and on the brokers.
func (t *Topic) Throttles() []string {
	t.s.t.Helper()
	ofTopic, err := t.admin().DescribeTopicConfigs(t.s.t.Context(), t.Name)
	t.s.Must(err)
	ofBrokers, err := t.admin().DescribeBrokerConfigs(t.s.t.Context(), t.s.brokerIDs()...)
	t.s.Must(err)
	var throttles []string
	for _, described := range append(ofTopic, ofBrokers...) {
		t.s.Must(described.Err)
		for _, config := range described.Configs {
			if strings.Contains(config.Key, "replication.throttled") && config.Source != kmsg.ConfigSourceDefaultConfig {
				throttles = append(throttles, described.Name+" "+config.Key+"="+config.MaybeValue())
			}
		}
	}
	return throttles
}

// SetOnBrokers changes a dynamic setting on every broker.
func (s *Scenario) SetOnBrokers(change kadm.AlterConfig) {
	s.t.Helper()
	results, err := s.Admin().AlterBrokerConfigs(s.t.Context(), []kadm.AlterConfig{change}, s.brokerIDs()...)
	s.Must(err)
	for _, result := range results {
		s.Must(result.Err)
	}
}

func (s *Scenario) brokerIDs() []int32 {
	s.t.Helper()
	brokers, err := s.Admin().ListBrokers(s.t.Context())
	s.Must(err)
	return brokers.NodeIDs()
}

// Fill spreads that many 64 KiB messages over the partitions, so that copying them takes time, and returns them.
func (t *Topic) Fill(count int) []string {
	t.s.t.Helper()
	producer := t.newProducer()
	defer producer.Close()
	var messages []string
	for range count {
		message := rand.Text() + strings.Repeat(".", 64<<10)
		t.s.Must(producer.ProduceSync(t.s.t.Context(), kgo.StringRecord(message)).FirstErr())
		messages = append(messages, message)
	}
	return messages
}

// KeepProducing writes messages until stop, which returns those that were acknowledged.
func (t *Topic) KeepProducing() (stop func() []string) {
	t.s.t.Helper()
	producer := t.newProducer()
	// Getting an ID needs Kafka's only controller, which the test may be about to stop.
	_, _, err := producer.ProducerID(t.s.t.Context())
	t.s.Must(err)
	running, cancel := context.WithCancel(t.s.t.Context())
	result := make(chan []string)
	go func() {
		var messages []string
		for ; running.Err() == nil; time.Sleep(100 * time.Millisecond) {
			message := strconv.Itoa(len(messages))
			if err := producer.ProduceSync(context.Background(), kgo.StringRecord(message)).FirstErr(); err != nil {
				t.s.t.Errorf("producing to %s: %v", t.Name, err)
				break
			}
			messages = append(messages, message)
		}
		producer.Close()
		result <- messages
	}()
	stop = sync.OnceValue(func() []string { cancel(); return <-result })
	t.s.t.Cleanup(func() { stop() })
	return stop
}

func (t *Topic) newProducer() *kgo.Client {
	return t.s.newClient(kgo.DefaultProduceTopic(t.Name), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MetadataMinAge(100*time.Millisecond), kgo.RecordDeliveryTimeout(patience))
}
