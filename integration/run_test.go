package integration

import (
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

func awaitRetention(t *testing.T, run *scenario.Controller, topic *scenario.Topic, want string) {
	t.Helper()
	run.Await("retention.ms="+want+" on "+topic.Name, func() bool { return topic.Live().Config["retention.ms"] == want })
}

// awaitRecorded waits for the pass that wrote a topic to end. A hand change
// made before the write is read back would be a conflict, not drift.
func awaitRecorded(t *testing.T, s *scenario.Scenario, run *scenario.Controller, topic *scenario.Topic, retention string) {
	t.Helper()
	awaitRetention(t, run, topic, retention)
	run.Await("passes that write nothing", func() bool { return s.Watch(func() { s.AwaitFetches(3) }).None() })
}

func awaitOpen(t *testing.T, s *scenario.Scenario, run *scenario.Controller, n int) []*scenario.PullRequest {
	t.Helper()
	run.Await("pull requests to open", func() bool { return len(s.PullRequests("open")) >= n })
	return s.ExpectOpen(n)
}

func TestRunDeploysAndProposesUnattended(t *testing.T) {
	s := scenario.New(t)
	orders := s.Topic("orders")
	s.Repo.Commit(orders.Definition(retaining("3d")))
	run := s.Run()
	awaitRetention(t, run, orders, days3)
	s.Repo.Commit(orders.Definition(weekly))
	awaitRecorded(t, s, run, orders, days7)

	orders.Set("retention.ms", days30)
	writes := s.Watch(func() {
		pull := awaitOpen(t, s, run, 1)[0]
		pull.ExpectChanges(retentionEdit("7d", "30d")...)
		pull.Merge("merge")
		awaitRecorded(t, s, run, orders, days30)
	})
	if len(writes.Broker) > 0 {
		t.Errorf("proposing and merging wrote to the broker: %v", writes.Broker)
	}

	s.Report(0, "status").Expect(orders, "in-sync", "none")
	if writes := s.Watch(func() { s.AwaitFetches(10) }); !writes.None() {
		t.Errorf("idle passes wrote %+v", writes)
	}
	run.Stop()
	s.Sync().Expect(orders, "in-sync", "none").ExpectNoWrites()
}

func TestRunRestoresUnattended(t *testing.T) {
	s := scenario.New(t)
	orders, refunds := s.Topic("orders"), s.Topic("refunds")
	s.Deploy(orders.Definition(weekly), refunds.Definition(weekly+"onDrift: revert\n"))
	run := s.Run()

	orders.Set("retention.ms", days30)
	pull := awaitOpen(t, s, run, 1)[0]
	pull.Close()
	run.Await("the comment that names the label", func() bool { return len(pull.Comments()) > 0 })
	orders.ExpectConfig("retention.ms", days30)
	pull.Label(restoreLabel)
	awaitRetention(t, run, orders, days7)

	refunds.Delete()
	awaitRetention(t, run, refunds, days7)
	expectPrefix(t, awaitOpen(t, s, run, 1)[0].Head.Branch, "topicsync/reverted/prod/")
	run.Stop()
}

func TestRunSurvivesKafkaRestart(t *testing.T) {
	s := scenario.NewLong(t, scenario.OwnKafka(servers.KafkaOptions{}))
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly))
	broker, relay := s.Kafka.Brokers[0], s.Relay()
	run := s.Run()
	s.AwaitFetches(2)

	writes := s.Watch(func() {
		s.Must(broker.Stop())
		s.AwaitFetches(1)
	})
	if !writes.None() {
		t.Errorf("with Kafka down, topicsync wrote %+v", writes)
	}
	s.Repo.Commit(orders.Definition(retaining("30d")))
	s.Must(broker.Start(t.Context()))

	awaitRecorded(t, s, run, orders, days30)

	// Kafka stops again, between the two writes of one apply.
	refunds := s.Topic("refunds")
	expectIntact := stock(t, orders)
	during := relay.Hold(brokerWrite, 2)
	s.Repo.Commit(orders.Definition(weekly), refunds.Definition(weekly))
	during(func() {
		expectMidApply(t, s, true)
		s.Must(broker.Stop())
	})
	s.AwaitFetches(1)
	s.Must(broker.Start(t.Context()))

	awaitRetention(t, run, refunds, days7)
	awaitRecorded(t, s, run, orders, days7)
	expectMidApply(t, s, false)
	expectIntact()
	if pulls := s.PullRequests("all"); len(pulls) > 0 {
		t.Errorf("an outage was taken for drift: %v", pulls)
	}
	orders.Set("retention.ms", days3)
	awaitOpen(t, s, run, 1)[0].ExpectChanges(retentionEdit("7d", "3d")...)
	run.Stop()
}

func TestRunSurvivesGiteaRestart(t *testing.T) {
	s := scenario.NewLong(t, scenario.OwnGitea)
	relay := s.Relay()
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly + "onDrift: revert\n"))
	run := s.Run()
	s.AwaitFetches(2)

	// Nothing is written to a broker before it is written to Git.
	s.Must(s.Gitea.Stop())
	orders.Set("retention.ms", days30)
	if writes := s.Watch(func() { s.AwaitFetches(2) }); len(writes.Broker) > 0 {
		t.Errorf("with Gitea down, topicsync wrote to the broker: %v", writes.Broker)
	}
	orders.ExpectConfig("retention.ms", days30)
	s.Must(s.Gitea.Start(t.Context()))

	awaitRetention(t, run, orders, days7)
	awaitOpen(t, s, run, 1)[0].ExpectChanges(retentionEdit("7d", "30d")...)
	awaitRecorded(t, s, run, orders, days7)

	// Gitea stops again, between an apply's intent and its result.
	writes := s.Watch(func() {
		during := relay.Hold(brokerWrite, 1)
		s.Repo.Commit(orders.Definition(retaining("20d") + "onDrift: revert\n"))
		during(func() {
			expectMidApply(t, s, true)
			s.Must(s.Gitea.Stop())
		})
		awaitRetention(t, run, orders, days20)
		s.AwaitFetches(3)
		s.Must(s.Gitea.Start(t.Context()))
		run.Await("the result to be recorded", func() bool { return leaseExpiry(s).IsZero() })
		awaitRecorded(t, s, run, orders, days20)
	})
	expectMidApply(t, s, false)
	if pulls := s.PullRequests("all"); len(pulls) != 1 || len(writes.Broker) != 1 {
		t.Errorf("the pull requests are %v and the broker was sent %v, want one of each", pulls, writes.Broker)
	}
	run.Stop()
}
