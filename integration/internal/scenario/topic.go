package scenario

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"topicsync/integration/internal/servers"
)

func (s *Scenario) joinKafka() {
	s.t.Helper()
	var err error
	if s.Kafka == nil {
		s.Kafka, err = sharedKafka()
		s.Must(err)
		s.t.Cleanup(s.deleteTopics)
	}
	s.ConfigureCluster("kafka.brokers", s.Kafka.Addresses)
	s.ConfigureCluster("kafka.clientId", s.ID)
	s.ConfigureCluster("kafka.timeout", Timeout)
	s.ConfigureCluster("include", []string{s.ID + "-*"})
	s.ConfigureCluster("discover", "none")
	s.client = s.newClient()
	s.t.Cleanup(s.client.Close)
}

func (s *Scenario) newClient(options ...kgo.Opt) *kgo.Client {
	s.t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(s.Kafka.Addresses...), kgo.ClientID("by-hand"), kgo.RequestTimeoutOverhead(patience))...)
	s.Must(err)
	return client
}

func (s *Scenario) deleteTopics() {
	client := s.newClient()
	defer client.Close()
	var names []string
	for _, topic := range s.topics {
		names = append(names, topic.Name)
	}
	if _, err := kadm.NewClient(client).DeleteTopics(context.Background(), names...); err != nil {
		s.t.Log("the topics stay:", err)
	}
}

// A Topic is a name in the scenario's scope, which need not exist yet. Its
// methods change it by hand, and return once every broker shows the change.
type Topic struct {
	Name string
	Path string // of its definition

	s *Scenario
}

// Topic returns the scenario's topic of that short name.
func (s *Scenario) Topic(name string) *Topic {
	topic := &Topic{Name: s.ID + "-" + name, Path: "topics/" + name + ".yaml", s: s}
	s.topics = append(s.topics, topic)
	return topic
}

// Definition returns the topic's file: its kind and name, then fields.
func (t *Topic) Definition(fields string) File {
	return File{Path: t.Path, Content: "kind: Topic\nname: " + t.Name + "\n" + fields}
}

func (t *Topic) admin() *kadm.Client { return kadm.NewClient(t.s.client) }

func (t *Topic) await(what string, done func(Live) bool) {
	t.s.t.Helper()
	t.s.Await(fmt.Sprintf("%s of %s", what, t.Name), func() bool { return done(t.Live()) })
}

// Create creates the topic with one replica.
func (t *Topic) Create(partitions int32, config map[string]string) {
	t.s.t.Helper()
	values := map[string]*string{}
	for key, value := range config {
		values[key] = &value
	}
	_, err := t.admin().CreateTopic(t.s.t.Context(), partitions, 1, values, t.Name)
	t.s.Must(err)
	t.await("the creation", func(live Live) bool { return live.Exists })
}

// Delete deletes the topic. A running controller may recreate it at once.
func (t *Topic) Delete() {
	t.s.t.Helper()
	id := t.Live().ID
	_, err := t.admin().DeleteTopic(t.s.t.Context(), t.Name)
	t.s.Must(err)
	t.await("the deletion", func(live Live) bool { return live.ID != id })
}

// Set overrides a setting. The value must be spelled as Kafka reports it.
func (t *Topic) Set(key, value string) {
	t.s.t.Helper()
	results, err := t.admin().AlterTopicConfigs(t.s.t.Context(), []kadm.AlterConfig{{Name: key, Value: &value}}, t.Name)
	t.s.Must(err)
	t.s.Must(results[0].Err)
	t.AwaitConfig(key, value)
}

// SetWithKafkaConfigs is Set, through Kafka's own kafka-configs tool.
func (t *Topic) SetWithKafkaConfigs(key, value string) {
	t.s.t.Helper()
	_, err := t.s.Kafka.Tool(t.s.t.Context(), servers.KafkaConfigs, "--alter", "--topic", t.Name, "--add-config", key+"="+value)
	t.s.Must(err)
	t.AwaitConfig(key, value)
}

// Grow raises the number of partitions to total.
func (t *Topic) Grow(total int) {
	t.s.t.Helper()
	results, err := t.admin().UpdatePartitions(t.s.t.Context(), total, t.Name)
	t.s.Must(err)
	t.s.Must(results.Error())
	t.await("the new partitions", func(live Live) bool { return live.Partitions == total })
}

// AwaitConfig waits until the topic exists and overrides key with value.
func (t *Topic) AwaitConfig(key, value string) {
	t.s.t.Helper()
	t.await(key+"="+value, func(live Live) bool { return live.Config[key] == value })
}

// ExpectConfig checks the topic's own override of key; "" stands for none.
func (t *Topic) ExpectConfig(key, want string) {
	t.s.t.Helper()
	if live := t.Live(); !live.Exists || live.Config[key] != want {
		t.s.t.Errorf("%s is %+v, want %s=%q", t.Name, live, key, want)
	}
}

// ExpectPartitions checks the number of partitions.
func (t *Topic) ExpectPartitions(want int) {
	t.s.t.Helper()
	if got := t.Live().Partitions; got != want {
		t.s.t.Errorf("%s has %d partitions, want %d", t.Name, got, want)
	}
}

// ExpectAbsent checks that the topic does not exist.
func (t *Topic) ExpectAbsent() {
	t.s.t.Helper()
	if live := t.Live(); live.Exists {
		t.s.t.Errorf("%s is %+v, want no such topic", t.Name, live)
	}
}
