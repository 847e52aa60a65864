package integration

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

const defaultFactor = "default.replication.factor"

func strimziKafka(factor string) scenario.File {
	return scenario.File{Path: "topics/kafka.yaml", Content: `apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata:
  name: main
  annotations:
    topicsync/managed: "true"
spec:
  kafka:
    version: 4.3.1
    config:
      default.replication.factor: ` + factor + `
  entityOperator: {}
`}
}

var quickRestarts = map[string]string{"broker.session.timeout.ms": "9000", "broker.heartbeat.interval.ms": "500"}

func TestSettingThatNeedsARestartIsRolled(t *testing.T) {
	s := scenario.NewLong(t, scenario.WithoutForge, scenario.OwnKafka(servers.KafkaOptions{Brokers: 3, Properties: quickRestarts}))
	const lonely = "not-ours"
	orders := s.Topic("orders")
	s.Deploy(orders.Definition("partitions: 3\nreplicationFactor: 3\nconfig: {min.insync.replicas: 2}\n"))
	s.Repo.Commit(strimziKafka("1"))
	expectBrokerConfig(t, s.Sync().ExpectNoBrokerWrites(), "in-sync", "")

	s.Repo.Commit(strimziKafka("3"))
	expectBrokerConfig(t, s.SyncFailing(), "blocked", "configure kafka.roll")
	op := newOperator(t, s)
	_, err := s.Admin().CreateTopic(t.Context(), 1, 1, nil, lonely)
	s.Must(err)
	s.Await("the topic to show", func() bool { return s.Exec("plan").ExitCode == 1 })
	expectBrokerConfig(t, s.SyncFailing(), "blocked", lonely+" offline")
	_, err = s.Admin().DeleteTopic(t.Context(), lonely)
	s.Must(err)
	s.Await("the topic to go", func() bool { return s.Exec("plan").ExitCode == 0 })
	expectOneChange(t, s)
	expectBrokerConfig(t, s.Report(0, "plan"), "pending", "restarts the brokers")

	stopProducing := orders.KeepProducing()
	crashAfterFirstBroker(t, s, op)
	restBrokerTwo(t, s, op)
	s.Await("the replicas to catch up", op.inSync)
	expectBrokerConfig(t, s.Sync().ExpectSummary(scenario.Summary{Change: 1, InSync: 1}), "in-sync", "")

	op.expectRestarted(1, 2, 3)
	orders.ExpectMessages(stopProducing()...)
	s.Sync().ExpectSummary(scenario.Summary{InSync: 2}).ExpectNoWrites()
	expectNoProposal(t, s)
	created, err := s.Admin().CreateTopic(t.Context(), 1, -1, nil, "by-default")
	if s.Must(err); created.ReplicationFactor != 3 {
		t.Errorf("a new topic gets %d replicas, want 3", created.ReplicationFactor)
	}
}

func crashAfterFirstBroker(t *testing.T, s *scenario.Scenario, op *operator) {
	op.silent.Store(true)
	controller := s.Run()
	controller.Await("the first restart", func() bool { return len(op.restarts()) > 0 })
	controller.Kill()
	op.silent.Store(false)
	status := s.Report(0, "status").ExpectSummary(scenario.Summary{Change: 1, InSync: 1})
	expectBrokerConfig(t, status, "pending", "")
}

// restBrokerTwo checks that nothing is rolled, and nothing is drift, while a broker is down.
func restBrokerTwo(t *testing.T, s *scenario.Scenario, op *operator) {
	s.Await("the replicas to catch up", op.inSync)
	s.Must(s.Kafka.Brokers[1].Stop())
	expectBrokerConfig(t, s.Sync().ExpectNoBrokerWrites(), "pending", "broker 2 is down")
	expectNoProposal(t, s)
	op.expectRestarted(1)
	s.Must(s.Kafka.Brokers[1].Start(t.Context()))
}

// operator stands behind the roll command, which leaves its input in a folder and waits for it to be taken.
type operator struct {
	t *testing.T
	s *scenario.Scenario
	// While silent is set, the command does not end.
	silent atomic.Bool

	mu        sync.Mutex
	restarted []int
}

func newOperator(t *testing.T, s *scenario.Scenario) *operator {
	op, request := &operator{t: t, s: s}, filepath.Join(t.TempDir(), "request")
	const script = `cat >"$0.new" && mv "$0.new" "$0" && while [ -e "$0" ]; do sleep 0.1; done`
	s.ConfigureCluster("kafka.roll", map[string]any{"command": []string{"sh", "-c", script, request}, "keys": []string{defaultFactor}})
	var serving sync.WaitGroup
	serving.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			if text, err := os.ReadFile(request); err == nil {
				op.check(op.restart(text))
				for op.silent.Load() && t.Context().Err() == nil {
					time.Sleep(50 * time.Millisecond)
				}
				op.check(os.Remove(request))
			}
		}
	})
	t.Cleanup(serving.Wait)
	return op
}

func (op *operator) check(err error) {
	if err != nil {
		op.t.Errorf("the roll command: %v", err)
	}
}

func (op *operator) restart(text []byte) error {
	var input struct {
		Cluster  string
		Broker   struct{ ID int }
		Settings map[string]string
	}
	if err := json.Unmarshal(text, &input); err != nil {
		return err
	}
	if input.Cluster != scenario.Cluster || len(input.Settings) != 1 || !op.inSync() {
		op.t.Errorf("the command got %s, with every replica in sync: %t", strings.TrimSpace(string(text)), op.inSync())
	}
	broker := op.s.Kafka.Brokers[input.Broker.ID-1]
	op.check(broker.SetProperty(defaultFactor, input.Settings[defaultFactor]))
	err := broker.Restart(op.t.Context())
	op.mu.Lock()
	defer op.mu.Unlock()
	op.restarted = append(op.restarted, broker.ID)
	return err
}

func (op *operator) restarts() []int {
	op.mu.Lock()
	defer op.mu.Unlock()
	return slices.Clone(op.restarted)
}

func (op *operator) expectRestarted(want ...int) {
	op.t.Helper()
	if got := op.restarts(); !slices.Equal(got, want) {
		op.t.Fatalf("the brokers were restarted in the order %v, want %v", got, want)
	}
}

func (op *operator) inSync() bool {
	metadata, err := op.s.Admin().Metadata(kadm.WithAuthorizedOps(op.t.Context())) // bypasses the client's cache
	behind := err != nil || len(metadata.Brokers) < 3
	metadata.Topics.EachPartition(func(p kadm.PartitionDetail) { behind = behind || len(p.ISR) < len(p.Replicas) })
	return !behind
}
