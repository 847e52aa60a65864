package integration

import (
	"slices"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestInternalNamesNeedTheirOwnAdopt(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	s.ConfigureCluster("adopt", true)
	offsets, connect := s.Named("__consumer_offsets"), s.Named("connect-offsets")
	connect.Create(1, nil)
	s.Await("Kafka to create its offsets topic", func() bool {
		return s.Admin().FindGroupCoordinators(t.Context(), s.ID).Ok() && offsets.Live().Exists
	})

	s.Repo.Commit(offsets.Definition(""), connect.Definition(""))
	s.SyncFailing().Expect(offsets, "blocked", "none").Expect(connect, "blocked", "none").ExpectWords("adopt: true").ExpectNoBrokerWrites()

	s.Repo.Commit(offsets.Definition("adopt: true\n"), connect.Definition("adopt: true\n"))
	s.Sync().Expect(offsets, "in-sync", "adopt").Expect(connect, "in-sync", "adopt").ExpectNoBrokerWrites()
}

func TestAdoptAppliesDifferencesButDiscardsNoData(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	shorter, longer := s.Topic("shorter"), s.Topic("longer")
	shorter.Create(1, map[string]string{"retention.ms": days3, "segment.ms": days20})
	longer.Create(2, map[string]string{"retention.ms": days30, "cleanup.policy": "delete"})
	before := shorter.Live()
	s.Repo.Commit(shorter.Definition("adopt: true\n"+weekly), longer.Definition("adopt: true\n"+weekly))

	r := s.SyncFailing().Expect(shorter, "in-sync", "update").ExpectWords("--restore")

	shorter.ExpectSame(before)
	shorter.ExpectPartitions(2)
	shorter.ExpectConfig("retention.ms", days7)
	shorter.ExpectConfig("segment.ms", days20)
	longer.ExpectConfig("retention.ms", days30)
	if row := r.Of(longer); row.Status != "blocked" {
		t.Errorf("the topic that would lose data is %+v, want blocked", row)
	}
	s.SyncFailing().Expect(longer, "blocked", "none").ExpectNoBrokerWrites()
	s.Sync("--restore", longer.Name)
	longer.ExpectConfig("retention.ms", days7)
}

func TestUnmanagedTopicIsFollowedAndNeverWritten(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders, missing := s.Topic("orders"), s.Topic("missing")
	orders.Create(2, map[string]string{"retention.ms": days7, "cleanup.policy": "delete"})
	const settings = "managed: false\nonDrift: revert\nonRemove: delete\n"
	s.Repo.Commit(orders.Definition(settings+weekly), missing.Definition(settings))
	s.Sync().Expect(missing, "unmanaged", "none").ExpectNoBrokerWrites()

	orders.Set("retention.ms", days3)
	branch := s.Sync().ExpectNoBrokerWrites().Of(orders).Review.Branch
	if got, want := s.Repo.Changes(branch), retentionEdit("7d", "3d"); !slices.Equal(got, want) {
		t.Errorf("%s changes %q, want %q", branch, got, want)
	}

	s.Repo.Commit(orders.Definition(settings + retaining("30d")))
	s.Sync().ExpectNoBrokerWrites()
	s.Repo.Remove(orders)
	s.Sync().ExpectNoBrokerWrites()
	orders.ExpectConfig("retention.ms", days3)
}

func TestExcludedTopicsAreNeitherWrittenNorOffered(t *testing.T) {
	s, topics := discovering(t, "user", "kept", "tmp-found")
	s.ConfigureCluster("exclude", []string{"*-tmp-*"})
	s.Repo.Commit(s.Topic("tmp-defined").Definition(weekly))

	s.Sync().ExpectNoBrokerWrites()

	expectOffered(t, s, discoveryBranch, topics[0])
}

func TestIgnoredFieldsAndThrottlesAreNotDrift(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	s.ConfigureCluster("ignoreFields", []string{"config.segment.*"})
	s.ConfigureCluster("onDrift", "revert")
	orders := s.Topic("orders")
	const ignoring = "ignoreFields: [config.retention.ms]\n"
	s.Deploy(orders.Definition(ignoring + weekly))
	orders.Set("segment.ms", days3)
	orders.Set("retention.ms", days20)
	orders.Set("leader.replication.throttled.replicas", "0:1")
	orders.Set("follower.replication.throttled.replicas", "*")
	s.Repo.Commit(orders.Definition(ignoring + retaining("30d")))

	s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()

	orders.Set("max.message.bytes", "5000")
	s.Sync().Expect(orders, "in-sync", "restore")
	orders.ExpectConfig("max.message.bytes", "")
	orders.ExpectConfig("retention.ms", days20)
	orders.ExpectConfig("segment.ms", days3)
	orders.ExpectConfig("follower.replication.throttled.replicas", "*")
}
