package integration

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

var pin = flag.Bool("pin", false, "have the binary under test write the upgrade test's files")

// What the release wrote on real Kafka and Gitea: every branch as git fast-export prints it, and what Git does not hold.
const (
	releasedBranches = "testdata/release-452eb5b/branches.txt"
	releasedServers  = "testdata/release-452eb5b/servers.json"
)

type serverState struct {
	// IDs holds the cluster's, and then each topic's.
	IDs   []string
	Pulls []*scenario.PullRequest
}

func TestWhatTheReleaseWroteOpensWhole(t *testing.T) {
	s := scenario.New(t)
	s.ConfigureCluster("discover", "user")
	quiet, drifted, closed, found := s.Named("upgrade-quiet"), s.Named("upgrade-drifted"), s.Named("upgrade-closed"), s.Named("upgrade-found")
	if *pin {
		s.Deploy(quiet.Definition(weekly), drifted.Definition(weekly), closed.Definition(weekly))
	} else {
		for _, topic := range []*scenario.Topic{quiet, drifted, closed} {
			topic.Create(2, map[string]string{"retention.ms": days7, "cleanup.policy": "delete"})
		}
	}
	closed.Set("retention.ms", days30)
	drifted.Set("retention.ms", days3)
	found.Create(1, map[string]string{"retention.ms": days20})
	cluster, err := s.Admin().BrokerMetadata(t.Context())
	s.Must(err)
	ids := []string{cluster.Cluster}
	for _, topic := range []*scenario.Topic{quiet, drifted, closed} {
		ids = append(ids, strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(topic.Live().ID))
	}
	if *pin {
		pinRelease(s, ids)
		return
	}
	pulls := restoreRelease(s, ids)
	branches := s.Repo.Branches("")

	r := s.SyncFailing().ExpectNoBrokerWrites().ExpectWords("can discard data").
		Expect(quiet, "in-sync", "none").Expect(drifted, "drifted", "none").Expect(closed, "blocked", "none")
	if len(r.Problems) > 0 || r.Of(drifted).Review.Branch != pulls[1].Head.Branch {
		t.Errorf("the problems are %+v and the review %+v, want none and %s", r.Problems, r.Of(drifted).Review, pulls[1])
	}
	if open := s.ExpectOpen(2); max(open[0].Number, open[1].Number) > len(pulls) {
		t.Errorf("one of %v is new", open)
	}
	if branch := pulls[1].Head.Branch; s.Repo.Branches(branch)[branch] != branches[branch] {
		t.Errorf("the branch of %s has moved", pulls[1])
	}
	// The discovery offers the same file, now beside its neighbours.
	s.Repo.Git("fetch", "origin")
	if was, is := s.Repo.Git("show", branches[pulls[2].Head.Branch]+":upgrade-found.yaml"), s.Repo.Git("show", "origin/"+pulls[2].Head.Branch+":topics/upgrade-found.yaml"); was != is {
		t.Errorf("the discovery offered\n%s\nand now offers\n%s", was, is)
	}
	s.SyncFailing().ExpectNoWrites()
	if history := s.Exec("history", quiet.Name).Stdout; !strings.Contains(history, "create") || !strings.Contains(history, "by reviewer") {
		t.Errorf("the history has lost the creation or its author:\n%s", history)
	}

	pulls[1].Merge("squash")
	pulls[2].Merge("merge")
	s.SyncFailing().Expect(drifted, "in-sync", "none").Expect(found, "in-sync", "adopt").ExpectNoBrokerWrites()
	pulls[0].Label("topicsync/restore")
	s.Sync().Expect(closed, "in-sync", "restore")
	if header := s.Repo.Git("show", "origin/topicsync/state/prod:record.json"); !strings.Contains(header, `"version": 1,`) {
		t.Errorf("the release could no longer open the record:\n%s", header)
	}
}

// pinRelease leaves three pull requests: a closed proposal that waits for the label, an open one, and a discovery.
func pinRelease(s *scenario.Scenario, ids []string) {
	byNumber := func() []*scenario.PullRequest {
		return slices.SortedFunc(slices.Values(s.PullRequests("all")), func(a, b *scenario.PullRequest) int { return a.Number - b.Number })
	}
	s.Sync()
	byNumber()[0].Close()
	s.SyncFailing()
	state, err := json.MarshalIndent(serverState{ids, byNumber()}, "", "  ")
	s.Must(err)
	s.Must(os.WriteFile(releasedServers, append(state, '\n'), 0o644))
	s.Must(os.WriteFile(releasedBranches, []byte(s.Repo.Export()), 0o644))
}

// restoreRelease changes only the IDs, which no broker lets one choose.
func restoreRelease(s *scenario.Scenario, ids []string) (pulls []*scenario.PullRequest) {
	var state serverState
	data, err := os.ReadFile(releasedServers)
	s.Must(err)
	s.Must(json.Unmarshal(data, &state))
	data, err = os.ReadFile(releasedBranches)
	s.Must(err)
	branches := string(data)
	for i, id := range state.IDs {
		branches = strings.ReplaceAll(branches, id, ids[i])
	}
	s.Repo.Import(branches)
	for _, old := range state.Pulls {
		pull := s.OpenPullAsBot(old.Head.Branch, old.Title, old.Body)
		if pulls = append(pulls, pull); old.State == "closed" {
			pull.Close()
		}
	}
	return pulls
}
