package integration

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestDiscoveryGoesOnAfterAnEditedOneEnds(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"squash", "close", "squash without a forge"} {
		t.Run(ending, func(t *testing.T) {
			var options []scenario.Option
			if ending == "squash without a forge" {
				options = append(options, scenario.WithoutForge)
			}
			s, _ := deployOrders(t, options...)
			s.ConfigureCluster("discover", "user")
			const branch = "topicsync/discover/prod"
			wanted, unwanted, later := s.Topic("wanted"), s.Topic("unwanted"), s.Topic("later")
			wanted.Create(1, nil)
			unwanted.Create(1, nil)
			s.Sync()
			s.Repo.Keep(branch)
			s.Repo.RemoveFrom(branch, strings.TrimSpace(s.Repo.Git("ls-tree", "-r", "--name-only", "origin/"+branch, "--", unwanted.Name+".yaml", "topics/"+unwanted.Name+".yaml")))
			edit := s.Repo.Keep(branch)
			switch ending {
			case "squash":
				s.OnlyOpen().Changes()
				s.OnlyOpen().Merge("squash")
			case "close":
				s.OnlyOpen().Changes()
				s.OnlyOpen().Close()
			default:
				s.Repo.OnMain(git("merge", "--squash", edit), git("commit", "--message=Adopt one"))
			}
			s.Sync().ExpectNoBrokerWrites()

			later.Create(1, nil)
			var report struct {
				Clusters []struct{ Discovery struct{ Branch string } }
			}
			s.Must(json.Unmarshal([]byte(s.Sync().Stdout), &report))
			next := report.Clusters[0].Discovery.Branch
			if offered := s.Repo.Offered(next); !slices.Equal(offered, []string{later.Name}) {
				t.Errorf("%s offers %v, want only %s", next, offered, later.Name)
			}
			if ending == "close" && s.Repo.Keep(branch) != edit {
				t.Error("the person's commit, which was never merged, is gone from its branch")
			}
			s.Sync().ExpectNoWrites()
		})
	}
}

func TestUpdatingABranchLeavesTheProposalOurs(t *testing.T) {
	t.Parallel()
	for _, style := range []string{"merge", "rebase"} {
		t.Run(style, func(t *testing.T) {
			s, orders := deployOrders(t)
			update := func(pull *scenario.PullRequest) *scenario.PullRequest {
				s.Repo.Pad(2)
				pull.Update(style)
				return pull
			}
			update(propose(t, s, orders, days30)).Merge("squash")
			s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()

			update(propose(t, s, orders, days20))
			s.Sync()
			s.Sync().ExpectNoWrites()
			pull := propose(t, s, orders, days3)
			pull.ExpectChanges(retentionEdit("30d", "3d")...)
			if comments := pull.Comments(); len(comments) > 0 {
				t.Errorf("it is taken for edited: %q", comments)
			}

			update(pull).Close()
			s.LoseCache()
			s.Sync().Expect(orders, "in-sync", "restore")
		})
	}
}

func TestEditedProposalIsPlannedAndItsCloseExplained(t *testing.T) {
	s, orders := deployOrders(t)
	pull := propose(t, s, orders, days30)
	s.Repo.CommitTo(pull.Head.Branch, orders.Definition(retaining("1h")))
	pull.Changes()

	s.Sync().ExpectNoBrokerWrites()
	expectPlan(t, pull, "success", "1 to change", "Can discard data", "30d → 1h")
	if body := pull.Now().Body; strings.Contains(body, "Nothing is written") || !strings.Contains(body, "pushed") {
		t.Errorf("the body does not say that it was edited:\n%s", body)
	}
	s.LoseCache()
	s.Sync().ExpectNoWrites()

	pull.Close()
	s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites()
	if comments := pull.Comments(); len(comments) != 2 || !strings.Contains(comments[1], "restored nothing") {
		t.Errorf("the comments are %q, want the plan, and what the close did", comments)
	}
	s.Sync().ExpectNoWrites()

	propose(t, s, orders, days20).ExpectChanges(retentionEdit("7d", "20d")...)
}

func TestOpenReviewsFollowTheDefaultBranch(t *testing.T) {
	s, orders := deployOrders(t)
	pull := propose(t, s, orders, days30)
	s.Repo.CommitTo("trunk", scenario.File{Path: "NOTES.md", Content: "We have moved.\n"})
	s.SetDefaultBranch("trunk")

	s.Sync()
	if now := s.OnlyOpen(); now.Number != pull.Number || now.Base.Branch != "trunk" {
		t.Fatalf("%s is open on %s, want %s on trunk", now, now.Base.Branch, pull)
	}
	s.Sync().ExpectNoWrites()
	pull.Merge("merge")
	s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()
}

func TestHeldCloseAsksWhoeverClosedIt(t *testing.T) {
	s, orders := deployOrders(t)
	pull := propose(t, s, orders, days30)
	if !s.HasLabel(restoreLabel) {
		t.Errorf("the pull request asks for %s, which does not exist", restoreLabel)
	}
	pull.Close()
	s.SyncFailing()
	pull.Label(restoreLabel)
	s.Sync().Expect(orders, "in-sync", "restore")

	comments := pull.Comments()
	if len(comments) != 2 || !strings.Contains(comments[0], "@"+s.Gitea.Reviewer.Name) || !strings.Contains(comments[0], "can discard data") {
		t.Errorf("the comments are %q, want the question with its reason, and then the outcome", comments)
	}
}

func TestHeldCloseGivesARulesReason(t *testing.T) {
	s, orders := deployOrders(t)
	pull := propose(t, s, orders, days3)
	s.Repo.Commit(scenario.File{Path: "rules.yaml", Content: "kind: Rule\nname: wide\nrequire: partitions >= 4\nmessage: Four at least.\n"})
	pull.Close()

	s.SyncFailing().Expect(orders, "blocked", "none")
	if comments := pull.Comments(); len(comments) != 1 || !strings.Contains(comments[0], "Four at least.") {
		t.Errorf("the comments are %q, want one with the rule's message", comments)
	}
}

func TestFleetingTopicsLeaveTheRecordAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		wait string
		cold bool
		// noisy is how many passes may write before the rest are quiet.
		noisy int
	}{
		"with proposeAfter":              {"10m", false, 0},
		"with proposeAfter and no cache": {"10m", true, 1},
		"by default":                     {"0", false, 5},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t, scenario.WithoutForge)
			s.ConfigureCluster("discover", "user")
			s.Configure("drift.proposeAfter", c.wait)
			s.Deploy(s.Topic("keeper").Definition(""))
			for i := range c.noisy + 3 {
				fleeting := s.Topic("job-" + string(rune('a'+i)))
				fleeting.Create(1, nil)
				if c.cold {
					s.LoseCache()
				}
				if r := s.Sync(); i >= c.noisy {
					r.ExpectNoWrites()
				}
				fleeting.Delete()
			}
		})
	}
}

func TestLastingTopicIsOfferedAfterTheWait(t *testing.T) {
	t.Parallel()
	for name, cold := range map[string]bool{"with a cache": false, "with none": true} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t, scenario.WithoutForge)
			s.ConfigureCluster("discover", "user")
			s.Configure("drift.proposeAfter", "2s")
			s.Deploy(s.Topic("keeper").Definition(""))
			s.Topic("lasting").Create(1, nil)
			s.Await("the discovery", func() bool {
				if cold {
					s.LoseCache()
				}
				s.Sync()
				return len(s.Repo.Offered("topicsync/discover/prod")) == 1
			})
		})
	}
}

func TestTopicAddedToADiscoveryIsCreated(t *testing.T) {
	s, _ := deployOrders(t)
	s.ConfigureCluster("discover", "user")
	found, later, fresh := s.Topic("found"), s.Topic("later"), s.Topic("fresh")
	found.Create(1, nil)
	s.Sync()
	pull := s.OnlyOpen()
	edit := s.Repo.CommitTo(pull.Head.Branch, fresh.Definition(""))
	later.Create(1, nil)
	s.Sync().ExpectWords("1 more")

	s.Repo.OnMain(git("merge", "--squash", edit), git("commit", "--no-edit"))
	s.Sync().Expect(found, "in-sync", "adopt").Expect(fresh, "in-sync", "create")
}

func TestCloseRestoresNothingWhileTheBodySaysSo(t *testing.T) {
	s, orders := deployOrders(t)
	pull := propose(t, s, orders, days3)
	ours := s.Repo.Keep(pull.Head.Branch)
	s.Repo.CommitTo(pull.Head.Branch, orders.Definition(retaining("1h")))
	s.Sync()
	s.Repo.Git("push", "--force", "origin", ours+":refs/heads/"+pull.Head.Branch)
	pull.Changes()
	pull.Close()

	s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites()
}
