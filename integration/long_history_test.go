package integration

import (
	"encoding/json"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/provider/kafka/kafkatest"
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

func TestForcePushCannotBringBackAnOldDeletion(t *testing.T) {
	s, topics := deployDeletable(t, "parcels")
	parcels := topics[0]
	s.Repo.Remove(parcels)
	s.Sync().Expect(parcels, "in-sync", "delete")
	s.Deploy(parcels.Definition("onRemove: keep\n"))

	s.Repo.OnMain(git("reset", "--hard", "HEAD~1"))
	s.Repo.Commit(s.Topic("other").Definition("")) // so that the record moves on
	for _, flags := range [][]string{nil, {"--allow-deletes", "10"}} {
		s.SyncFailing(flags...).Expect(parcels, "blocked", "none").ExpectWords("force-pushed")
		s.LoseCache()
	}
	s.Sync("--restore", parcels.Name).Expect(parcels, "in-sync", "delete")
}

// TestStalePurgeIsNeverApplied has things happen between a proposal and the merge of its commit.
func TestStalePurgeIsNeverApplied(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		meanwhile func(s *scenario.Scenario, orders *scenario.Topic)
		traced    bool
	}{
		"the policy becomes revert": {traced: true, meanwhile: func(s *scenario.Scenario, _ *scenario.Topic) {
			s.Sync()
			s.ConfigureCluster("onDrift", "revert")
		}},
		"the topic is released and adopted again": {meanwhile: func(s *scenario.Scenario, orders *scenario.Topic) {
			s.ConfigureCluster("exclude", []string{orders.Name})
			s.Sync()
			s.ConfigureCluster("exclude", []string{})
			s.Sync()
		}},
		"the record is lost": {meanwhile: func(s *scenario.Scenario, _ *scenario.Topic) {
			s.Repo.DeleteBranch("topicsync/state/prod")
			s.Sync()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s, orders := deployOrders(t, scenario.WithoutForge)
			orders.Set("retention.ms", "3600000")
			stale := s.Repo.Keep(s.Sync().Of(orders).Review.Branch)
			orders.Set("retention.ms", days7)
			c.meanwhile(s, orders)
			if c.traced {
				s.Repo.OnMain(git("merge", "--no-ff", "--no-edit", stale))
			} else {
				s.Repo.OnMain(git("merge", "--squash", stale), git("commit", "--message=Drift on prod"))
			}
			s.Exec("sync")
			s.Exec("sync")
			orders.ExpectConfig("retention.ms", days7)
		})
	}
}

func TestStalePurgeSparesAClusterThatCameToShareTheDefinition(t *testing.T) {
	t.Parallel()
	for name, message := range map[string]string{"traced": "--no-edit", "untraced": "--message=Drift on prod"} {
		t.Run(name, func(t *testing.T) {
			s, orders := deployOrders(t, scenario.WithoutForge)
			orders.Set("retention.ms", "3600000")
			stale := s.Repo.Keep(s.Sync().Of(orders).Review.Branch)
			orders.Set("retention.ms", days7)
			s.Sync()
			s.AddCluster("staging", scenario.Emulated(kafkatest.Redpanda()))
			s.Sync()

			s.Repo.OnMain(git("merge", "--squash", stale), git("commit", message))
			if row := s.Report(map[string]int{"untraced": 1}[name], "sync").On("staging").Of(orders); row.Action != "none" {
				t.Errorf("staging has %+v", row)
			}
		})
	}
}

func TestStaleMergeIsStillKnownOnceItsFileIsMended(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	orders.Set("retention.ms", days30)
	stale := s.Repo.Keep(s.Sync().Of(orders).Review.Branch)
	orders.Set("retention.ms", days7)
	s.Sync()
	s.Repo.OnMain(git("merge", "--no-edit", stale))
	s.Repo.Commit(orders.Definition(retaining("30d")+"partitons: 3\n"), s.Topic("other").Definition(""))
	s.SyncFailing()

	s.Repo.Commit(orders.Definition(retaining("30d")))
	s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites()
}

func TestHistoryCreditsTheCommitThatChangedTheDefinition(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	first, second, profiled, other := s.Topic("first"), s.Topic("second"), s.Topic("profiled"), s.Topic("other")
	both := func(a, b string) scenario.File {
		return scenario.File{Path: "topics/both.yaml", Content: first.Definition(retaining(a)).Content + "---\n" + second.Definition(retaining(b)).Content}
	}
	profile := func(retention string) scenario.File {
		return scenario.File{Path: "topics/profile.yaml", Content: "kind: Profile\nname: usual\nconfig: {retention.ms: " + retention + "}\n"}
	}
	s.Repo.Commit(both("7d", "7d"), profile("7d"), profiled.Definition("profile: usual\n"), other.Definition(""))
	s.Sync()
	want := map[string]string{first.Name: s.Repo.Commit(both("8d", "7d"))}
	want[profiled.Name] = s.Repo.Commit(profile("9d"))
	want[second.Name] = s.Repo.Commit(both("8d", "10d"))
	want[other.Name] = s.Repo.Commit(other.Definition(weekly))
	s.Sync()

	var history struct{ Events []historyEvent }
	s.Must(json.Unmarshal([]byte(s.Exec("history", "--output", "json").Stdout), &history))
	for _, e := range history.Events[:len(want)] {
		if e.Commit != want[e.Name] {
			t.Errorf("%s is credited to %s, want %s", e.Name, e.Commit, want[e.Name])
		}
	}
}
