package integration

import (
	"encoding/json"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

// withdrawnPurge leaves a topic with its weekly retention, and returns the commit of a withdrawn proposal to cut it to an hour.
func withdrawnPurge(t *testing.T) (s *scenario.Scenario, orders *scenario.Topic, stale string) {
	s, orders = deployOrders(t)
	stale = s.Repo.Keep(propose(t, s, orders, "3600000").Head.Branch)
	s.Repo.Pad(1)
	orders.Set("retention.ms", days7)
	s.Sync().Expect(orders, "in-sync", "none")
	s.ExpectOpen(0)
	return s, orders, stale
}

func git(args ...string) []string { return args }

func TestWithdrawnProposalMergedMuchLaterWritesNothing(t *testing.T) {
	s, orders, stale := withdrawnPurge(t)
	s.Repo.Pad(600)
	s.Repo.OnMain(git("merge", "--no-ff", "--no-edit", stale))
	s.Repo.Pad(600)
	s.LoseCache()

	s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites()
	s.OnlyOpen().ExpectChanges(retentionEdit("1h", "168h")...)
}

func TestOnceOfferedCutThatCannotBeTracedIsHeld(t *testing.T) {
	t.Parallel()
	for name, commands := range map[string]func(stale string) [][]string{
		"squashed with only a title": func(stale string) [][]string {
			return [][]string{git("merge", "--squash", stale), git("commit", "--message=Drift on prod")}
		},
		"after a force-push": func(stale string) [][]string {
			return [][]string{git("commit", "--amend", "--message=Reworded"), git("merge", "--no-edit", stale)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, orders, stale := withdrawnPurge(t)
			s.Repo.OnMain(commands(stale)...)

			for range 2 {
				s.SyncFailing().Expect(orders, "blocked", "none").ExpectWords("once proposed", "sync --restore").ExpectNoBrokerWrites()
				s.LoseCache()
			}
			s.Sync("--restore", orders.Name).Expect(orders, "in-sync", "update")
			orders.ExpectConfig("retention.ms", "3600000")
		})
	}
}

func TestOnceOfferedRemovalThatCannotBeTracedDeletesNothing(t *testing.T) {
	s, orders := deployOrders(t)
	parcels := s.Topic("parcels")
	s.Deploy(parcels.Definition(deletable))
	parcels.Delete()
	s.Sync()
	stale := s.Repo.Keep(s.OnlyOpen().Head.Branch)
	s.OnlyOpen().Close()
	s.Sync().Expect(parcels, "in-sync", "restore")
	parcels.Produce("new")

	s.Repo.OnMain(git("merge", "--squash", stale), git("commit", "--message=Drift on prod"))
	s.SyncFailing().Expect(parcels, "blocked", "none").Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()
	parcels.ExpectMessages("new")
	s.Sync("--restore", parcels.Name).Expect(parcels, "in-sync", "delete")
}

func TestValueThatWasAcceptedCanBeCommittedAgain(t *testing.T) {
	s, orders := deployOrders(t)
	propose(t, s, orders, days3).Merge("squash")
	s.Sync()
	for _, retention := range []string{"7d", "3d"} {
		s.Repo.Commit(orders.Definition(retaining(retention)))
		s.Sync().Expect(orders, "in-sync", "update")
	}
}

func TestBlockedDeletionOutlastsAnyNumberOfCommits(t *testing.T) {
	s, topics := deployDeletable(t, "parcels")
	s.Repo.Commit(scenario.File{Path: "topics/broken.yaml", Content: "config: [\n"})
	s.Repo.Remove(topics[0])
	s.SyncFailing().Expect(topics[0], "blocked", "none")
	s.Repo.Pad(1100)
	s.LoseCache()
	s.SyncFailing().Expect(topics[0], "blocked", "none")

	s.Repo.RemoveFrom("main", "topics/broken.yaml")
	s.Sync().Expect(topics[0], "in-sync", "delete")
}

func TestHistoryNamesACommitFarBehindTheOneApplied(t *testing.T) {
	s, orders := deployOrders(t)
	commit := s.Repo.Commit(orders.Definition(retaining("20d")))
	s.Repo.Pad(300)
	s.Sync()
	s.LoseCache()

	var history struct{ Events []historyEvent }
	s.Must(json.Unmarshal([]byte(s.Exec("history", "--output", "json").Stdout), &history))
	if e := history.Events[0]; e.Commit != commit || !strings.Contains(e.By, "reviewer") {
		t.Errorf("the change is credited to %s in %s, want reviewer in %s", e.By, e.Commit, commit)
	}
}

func TestSquashFarBehindIsNoRejectionWithoutAForge(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	orders.Set("retention.ms", days3)
	branch := s.Sync().Of(orders).Review.Branch
	s.Repo.OnMain(git("merge", "--squash", s.Repo.Keep(branch)), git("commit", "--message=Keep it"))
	s.Repo.DeleteBranch(branch)
	s.Repo.Commit(orders.Definition(retaining("2d")))
	s.Repo.Pad(300)

	// Taken for a rejection, the later commit would be a conflict, and its cut would be blocked.
	s.Sync().Expect(orders, "in-sync", "update")
}

func TestDriftMergedAndRevertedBetweenPassesIsReverted(t *testing.T) {
	t.Parallel()
	for _, style := range []string{"merge", "squash"} {
		t.Run(style, func(t *testing.T) {
			s, orders := deployOrders(t)
			propose(t, s, orders, days30).Merge(style)
			s.Repo.OnMain(git("revert", "--no-edit", "--mainline=1", "HEAD"))

			s.Sync().Expect(orders, "in-sync", "update")
			orders.ExpectConfig("retention.ms", days7)
			s.ExpectOpen(0)
		})
	}
}

func TestDeletionMergedAndRevertedBetweenPassesIsCreatedAgain(t *testing.T) {
	s, orders := deployOrders(t)
	s.Deploy(s.Topic("keeper").Definition(""))
	orders.Delete()
	s.Sync()
	s.OnlyOpen().Merge("squash")
	s.Repo.OnMain(git("revert", "--no-edit", "HEAD"))

	s.Sync().Expect(orders, "in-sync", "create")
	s.ExpectOpen(0)
}

func TestEmptyRepositoryStaysEmpty(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	s.Repo.Git("--git-dir", s.Repo.URL, "update-ref", "-d", "refs/heads/main")

	// Whichever branch a forge gets first becomes its default.
	s.Sync().ExpectWords("no commits yet").ExpectNoWrites()
}
