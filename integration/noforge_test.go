package integration

import (
	"slices"
	"testing"

	"topicsync/integration/internal/scenario"
)

// proposeBranch is propose for a repository with no forge.
func proposeBranch(t *testing.T, s *scenario.Scenario, topic *scenario.Topic, retention string) string {
	t.Helper()
	topic.Set("retention.ms", retention)
	branch := s.Sync().Expect(topic, "drifted", "none").ExpectNoBrokerWrites().Of(topic).Review.Branch
	if branches := s.Repo.Branches("topicsync/drift/prod/"); len(branches) != 1 || branches[branch] == "" {
		t.Fatalf("the drift branches are %v, want only %q", branches, branch)
	}
	return branch
}

func TestWithoutForgeMergingTheBranchAccepts(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	s.Configure("forge.type", "none")
	branch := proposeBranch(t, s, orders, days3)
	if got, want := s.Repo.Changes(branch), retentionEdit("7d", "3d"); !slices.Equal(got, want) {
		t.Errorf("%s changes %q, want %q", branch, got, want)
	}

	// Deleting a merged branch is tidying, and rejects nothing.
	s.Repo.Merge(branch)
	s.Repo.DeleteBranch(branch)
	s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()

	orders.ExpectConfig("retention.ms", days3)
	s.Sync().ExpectNoWrites()
}

func TestWithoutForgeDeletingTheBranchRejects(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	s.Repo.DeleteBranch(proposeBranch(t, s, orders, days3))

	s.Sync().Expect(orders, "in-sync", "restore")

	orders.ExpectConfig("retention.ms", days7)
	s.Sync().ExpectNoWrites()
}

func TestWithoutForgeRejectionDiscardsNoData(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	s.Repo.DeleteBranch(proposeBranch(t, s, orders, days30))

	s.SyncFailing().Expect(orders, "blocked", "none").ExpectNoBrokerWrites()
	s.Sync("--restore", orders.Name).Expect(orders, "in-sync", "restore")

	orders.ExpectConfig("retention.ms", days7)
}
