package integration

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/integration/internal/scenario"
	"topicsync/provider/kafka/kafkatest"
)

func TestEachEmulationSettlesAndStillCatchesDrift(t *testing.T) {
	t.Parallel()
	// The policy equals the default, or is left for the broker to report unasked, as are both counts.
	everywhere := map[string]string{"plain": "partitions: 2\nreplicationFactor: 3\n", "explicit": weekly}
	redpanda := map[string]string{
		"tiered":  "config: {redpanda.remote.write: true}\n",
		"replica": "config: {redpanda.remote.readreplica: bucket}\n",
	}
	for _, tc := range []struct {
		service kafkatest.Service
		extra   map[string]string
	}{
		{kafkatest.Redpanda(), redpanda}, {kafkatest.NewRedpanda(), redpanda}, {kafkatest.OldRedpanda(), redpanda},
		{kafkatest.MSKServerless(), nil}, {kafkatest.ConfluentCloud(), nil}, {kafkatest.Minimal(), nil},
	} {
		t.Run(tc.service.Name, func(t *testing.T) {
			s := scenario.New(t, scenario.WithoutForge, scenario.Emulated(tc.service))
			var files []scenario.File
			var topics []*scenario.Topic
			for _, definitions := range []map[string]string{everywhere, tc.extra} {
				for name, fields := range definitions {
					topic := s.Topic(name)
					topics, files = append(topics, topic), append(files, topic.Definition(fields))
				}
			}

			s.Deploy(files...)
			expectSettled(s, len(topics))

			for _, topic := range topics {
				s.Kafka.Emulation.Set(topic.Name, "retention.bytes", "4096")
			}
			r := s.Sync().ExpectSummary(scenario.Summary{Drifted: len(topics)}).ExpectNoBrokerWrites()
			for _, topic := range topics {
				if fields := r.Of(topic).Fields; len(fields) != 1 || fields[0] != (scenario.Field{Field: "config.retention.bytes", Live: "4096"}) {
					t.Errorf("%s differs in %+v, want the hand change alone", topic.Name, fields)
				}
			}
		})
	}
}

func TestKeyThatTheBrokerIgnoresWarnsOnce(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge, scenario.Emulated(kafkatest.Redpanda()))
	s.Deploy(s.Topic("orders").Definition("config: {min.insync.replicas: 2}\n"))

	r := s.Sync().ExpectWords("min.insync.replicas").ExpectSummary(scenario.Summary{InSync: 1}).ExpectNoWrites()

	if len(r.Problems) != 1 || r.Problems[0].Severity != "warning" {
		t.Errorf("the problems are %+v, want one warning", r.Problems)
	}
}

func TestRefusedChangeToACreateOnlyKeyIsNotRetriedOrForced(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge, scenario.Emulated(kafkatest.MSKServerless()))
	orders := s.Topic("orders")
	s.Deploy(orders.Definition("config: {cleanup.policy: compact}\n"))
	before := orders.Live()
	s.Repo.Commit(orders.Definition("config: {cleanup.policy: delete}\n"))

	s.SyncFailing().ExpectWords("cleanup.policy")
	s.SyncFailing().Expect(orders, "failed", "none").ExpectWords("cannot be modified").ExpectNoBrokerWrites()

	orders.ExpectSame(before)
	orders.ExpectConfig("cleanup.policy", "compact")
}

func TestChangeToACreateOnlyKeyIsBlocked(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge, scenario.Emulated(kafkatest.Redpanda()))
	replica := s.Topic("replica")
	s.Deploy(replica.Definition("config: {redpanda.remote.readreplica: bucket}\n"))

	s.Repo.Commit(replica.Definition("config: {redpanda.remote.readreplica: another}\n"))

	s.SyncFailing().Expect(replica, "blocked", "none").ExpectWords("redpanda.remote.readreplica").ExpectNoBrokerWrites()
}

func TestSensitiveValueIsNotComparedOrWrittenBack(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge, scenario.Emulated(kafkatest.Apache()))
	s.Kafka.Emulation.Set(orders.Name, kafkatest.SecretSetting, "hunter2")
	s.Repo.Commit(orders.Definition(retaining("30d")))

	s.Sync().Expect(orders, "in-sync", "update")

	expectSettled(s, 1)
	expectNoProposal(t, s)
	if got := s.Kafka.Emulation.Topic(orders.Name).Settings[kafkatest.SecretSetting]; got != "hunter2" {
		t.Errorf("the sensitive value is now %q", got)
	}
}

func TestNewTopicThatIsNotFoundYetIsWaitedFor(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge, scenario.Emulated(kafkatest.Apache()))
	for broker := range int32(3) {
		s.Kafka.Emulation.Lag(broker)
	}
	s.Kafka.Emulation.Intercept(func(_ int32, request kmsg.Request, serve func() kmsg.Response) (kmsg.Response, error) {
		if create, ok := request.(*kmsg.CreateTopicsRequest); ok && !create.ValidateOnly {
			time.AfterFunc(500*time.Millisecond, s.Kafka.Emulation.CatchUp)
		}
		return serve(), nil
	})

	s.Deploy(s.Topic("orders").Definition(weekly))

	expectSettled(s, 1)
	expectNoProposal(t, s)
}

func TestRecordOfARedpandaThatWasStartingHaltsNothing(t *testing.T) {
	service := kafkatest.Redpanda()
	s, orders := deployOrders(t, scenario.WithoutForge, scenario.Emulated(service))
	s.Repo.Git("fetch", "origin")
	_, path, _ := strings.Cut(strings.TrimSpace(s.Repo.Git("grep", "-l", service.ClusterID, "origin/"+recordBranch)), ":")
	recorded := func() string { return s.Repo.Git("show", "origin/"+recordBranch+":"+path) }
	overwriteRecord(s, path, strings.Replace(recorded(), service.ClusterID, "redpanda.initializing", 1))

	s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()

	if s.Repo.Git("fetch", "origin"); !strings.Contains(recorded(), service.ClusterID) {
		t.Errorf("the record has not taken the cluster's own ID: %s", recorded())
	}
}
