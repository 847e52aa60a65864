package integration

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

const discoveryBranch = "topicsync/discover/prod"

// discovering starts a scenario with no forge and no definitions, and creates topics by hand.
func discovering(t *testing.T, mode string, names ...string) (*scenario.Scenario, []*scenario.Topic) {
	t.Helper()
	s := scenario.New(t, scenario.WithoutForge)
	s.ConfigureCluster("discover", mode)
	var topics []*scenario.Topic
	for _, name := range names {
		topic := s.Topic(name)
		topic.Create(1, map[string]string{"retention.ms": days3})
		topics = append(topics, topic)
	}
	return s, topics
}

func expectOffered(t *testing.T, s *scenario.Scenario, branch string, topics ...*scenario.Topic) {
	t.Helper()
	var want []string
	for _, topic := range topics {
		want = append(want, topic.Name)
	}
	if got := s.Repo.Offered(branch); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("%s offers %q, want %q", branch, got, want)
	}
}

func expectNoProposal(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	if branches := s.Repo.Branches("topicsync/drift/"); len(branches) > 0 {
		t.Errorf("drift was proposed: %v", branches)
	}
}

func TestMovingInOnTwoHundredTopics(t *testing.T) {
	s := scenario.New(t)
	s.ConfigureCluster("discover", "user")
	crowd := s.Crowd(200, map[string]*string{"retention.ms": new(days30)})
	for _, theirs := range []*scenario.Topic{s.Named("_schemas"), s.Topic("app-store-changelog")} {
		theirs.Create(1, map[string]string{"cleanup.policy": "compact"})
	}
	before := crowd.Contents()

	s.Sync().ExpectNoBrokerWrites()
	pull := s.OnlyOpen()
	if got := s.Repo.Offered(discoveryBranch); pull.Head.Branch != discoveryBranch || !slices.Equal(got, slices.Sorted(maps.Keys(before))) {
		t.Fatalf("%s, from %s, offers %q; want the 200 topics alone", pull, pull.Head.Branch, got)
	}
	pull.Merge("squash")

	adoption := s.Sync().ExpectSummary(scenario.Summary{InSync: 200}).ExpectNoBrokerWrites()
	for _, row := range adoption.Resources {
		if row.Action != "adopt" {
			t.Errorf("%s has the action %s, want adopt", row.Name, row.Action)
		}
	}
	s.Sync().ExpectSummary(scenario.Summary{InSync: 200}).ExpectNoWrites()
	if after := crowd.Contents(); !maps.Equal(after, before) {
		t.Errorf("IDs and messages were %v, and are %v", before, after)
	}
	if all := s.PullRequests("all"); len(all) != 1 {
		t.Errorf("the pull requests are %v, want one", all)
	}
}

func TestDiscoveryFollowsTheClusterUntilItIsClosed(t *testing.T) {
	s := scenario.New(t)
	s.ConfigureCluster("discover", "user")
	first, second, third := s.Topic("first"), s.Topic("second"), s.Topic("third")
	first.Create(1, nil)
	s.Sync()
	pull := s.OnlyOpen()

	first.Delete()
	second.Create(1, nil)
	s.Sync().ExpectNoBrokerWrites()
	expectOffered(t, s, discoveryBranch, second)
	if now := s.OnlyOpen(); now.Number != pull.Number {
		t.Fatalf("%s replaced %s", now, pull)
	}

	pull.Close()
	s.Sync().ExpectNoBrokerWrites()
	s.ExpectOpen(0)

	third.Create(1, nil)
	s.Sync().ExpectNoBrokerWrites()
	expectOffered(t, s, s.OnlyOpen().Head.Branch, third)
}

func TestTopicLeftOutOfDiscoveryIsNotOfferedAgain(t *testing.T) {
	s, topics := discovering(t, "user", "wanted", "unwanted")
	s.Sync()
	expectOffered(t, s, discoveryBranch, topics...)
	s.Repo.RemoveFrom(discoveryBranch, strings.TrimSpace(s.Repo.Git("diff", "--name-only", "-Sunwanted", "origin/main...origin/"+discoveryBranch)))
	s.Repo.Merge(discoveryBranch)
	s.Repo.DeleteBranch(discoveryBranch)

	s.Sync().Expect(topics[0], "in-sync", "adopt").ExpectSummary(scenario.Summary{InSync: 1}).ExpectNoBrokerWrites()

	s.Sync().ExpectNoWrites()
	expectOffered(t, s, discoveryBranch)
}

func TestMergingStaleDiscoveryWritesNothing(t *testing.T) {
	s, topics := discovering(t, "user", "changed", "deleted")
	changed, deleted := topics[0], topics[1]
	s.ConfigureCluster("adopt", true)
	s.Sync()
	changed.Set("retention.ms", "1000000")
	deleted.Delete()
	s.Repo.Merge(discoveryBranch)

	s.Sync().ExpectField(changed, "config.retention.ms", days3, "1000000").ExpectSummary(scenario.Summary{Drifted: 2}).ExpectNoBrokerWrites()

	s.Sync().ExpectNoWrites()
	deleted.ExpectAbsent()
}

func TestDiscoverAllOnlyFollowsInternalTopics(t *testing.T) {
	s, topics := discovering(t, "all", "parcels", "app-store-changelog")
	s.Sync()
	expectOffered(t, s, discoveryBranch, topics...)
	s.Repo.Merge(discoveryBranch)

	r := s.Sync().Expect(topics[0], "in-sync", "adopt").ExpectNoBrokerWrites()

	if row := r.Of(topics[1]); row.Status != "unmanaged" || !strings.Contains(s.Repo.Read(row.File), "managed: false") {
		t.Errorf("the changelog is %+v, want it defined as managed: false", row)
	}
}

func TestExportWritesTheDiscoveryAndPlansToNothing(t *testing.T) {
	s, topics := discovering(t, "user", "parcels", "scans")
	topics[1].Set("cleanup.policy", "compact,delete")
	topics[1].Set("min.cleanable.dirty.ratio", "0.25")

	if out := s.Exec("export", "--dir", s.Repo.Dir); out.ExitCode != 0 || !out.Writes.None() {
		t.Fatalf("export exited %d and wrote %+v", out.ExitCode, out.Writes)
	}

	s.Report(0, "plan", "--dir", s.Repo.Dir).ExpectSummary(scenario.Summary{InSync: 2}).ExpectNoWrites()
	s.Sync()
	expectOffered(t, s, discoveryBranch, topics...)
	s.Repo.Git("add", "--all")
	if diff := s.Repo.Git("diff", "--cached", "origin/"+discoveryBranch); diff != "" {
		t.Errorf("export and discovery differ:\n%s", diff)
	}
}

func TestTwoControllersLeaveEachOthersTopics(t *testing.T) {
	s, topics := discovering(t, "user", "red-found", "blue-found")
	red, blue := s.Topic("red-defined"), s.Topic("blue-defined")
	s.Repo.Commit(red.Definition(weekly), blue.Definition(weekly))
	syncAs := func(team string) *scenario.Report {
		s.Configure("repo.branchPrefix", team)
		s.Configure("cacheDir", filepath.Join(s.CacheDir, team))
		s.ConfigureCluster("include", []string{s.ID + "-" + team + "-*"})
		return s.Sync()
	}

	syncAs("red").Expect(red, "in-sync", "create")
	blue.ExpectAbsent()
	red.Set("retention.ms", days30)
	syncAs("blue").Expect(blue, "in-sync", "create").ExpectSummary(scenario.Summary{Add: 1})

	red.ExpectConfig("retention.ms", days30)
	expectOffered(t, s, "red/discover/prod", topics[0])
	expectOffered(t, s, "blue/discover/prod", topics[1])
}
