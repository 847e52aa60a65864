package integration

import (
	"regexp"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

const (
	planStatus   = "topicsync/plan"
	deployStatus = "topicsync/" + scenario.Cluster
)

// expectPlan checks a pull request's status, and that its one comment says the phrases in order.
func expectPlan(t *testing.T, pull *scenario.PullRequest, state string, phrases ...string) string {
	t.Helper()
	comments, statuses := pull.Comments(), pull.Statuses(planStatus)
	if len(comments) != 1 || len(statuses) == 0 || statuses[len(statuses)-1].State != state {
		t.Fatalf("%s has the statuses %+v and the comments %q, want %s and one comment", pull, statuses, comments, state)
	}
	t.Logf("%s: %+v\n%s", pull, statuses, comments[0])
	rest, found := comments[0], false
	for _, phrase := range phrases {
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Errorf("%s lacks %q, or has it out of order", pull, phrase)
			break
		}
	}
	return comments[0]
}

func expectStates(t *testing.T, statuses []scenario.Status, states, lastSays string) {
	t.Helper()
	var got []string
	for _, status := range statuses {
		got = append(got, status.State)
	}
	if strings.Join(got, " ") != states || len(got) > 0 && !strings.Contains(statuses[len(got)-1].Description, lastSays) {
		t.Errorf("the statuses are %+v, want %q, ending with %q", statuses, states, lastSays)
	}
}

func TestPlanFollowsAPullRequest(t *testing.T) {
	s := scenario.New(t)
	orders, refunds := s.Topic("orders"), s.Topic("refunds")
	shaped := func(partitions, retention string) scenario.File {
		return orders.Definition("partitions: " + partitions + "\nconfig:\n  retention.ms: " + retention + "\n")
	}
	s.Deploy(shaped("2", "7d"))

	pull := s.OpenPull("refunds", shaped("2", "3d"), refunds.Definition("partitions: 3\n"))
	s.Sync().ExpectNoBrokerWrites()
	expectPlan(t, pull, "success", "1 to add, 1 to change", "Can discard data", "retention.ms 7d → 3d", refunds.Name, "3 partitions")
	refunds.ExpectAbsent()
	orders.ExpectConfig("retention.ms", days7)

	before := s.ForgeReads()
	s.Sync().ExpectNoWrites()
	if reads := s.ForgeReads() - before; reads < 1 || reads > 2 {
		t.Errorf("an idle pass made %d requests of the forge, want 1 or 2", reads)
	}
	s.LoseCache()
	s.Sync().ExpectNoWrites()

	s.Repo.CommitTo("refunds", shaped("1", "3d"))
	s.Sync().ExpectNoBrokerWrites()
	expectPlan(t, pull, "failure", "not ready to merge", "To fix", orders.Path+":3", "cannot be reduced")
}

func TestPlanFailsOnlyForThePullRequestsOwnFaults(t *testing.T) {
	s := scenario.New(t)
	orders, old, added := s.Topic("orders"), s.Topic("old"), s.Topic("added")
	s.Deploy(orders.Definition(weekly))
	rule := scenario.File{Path: "rules.yaml", Content: "kind: Rule\nname: small\nmatch: name == \"" + added.Name + "\"\nrequire: partitions <= 4\nmessage: Four at most.\n"}
	s.Repo.Commit(rule, old.Definition("partitions: many\n"))

	sound := s.OpenPull("sound", added.Definition("partitions: 1\n"))
	refused := s.OpenPull("refused", added.Definition("partitions: 1\nreplicationFactor: 9\n"))
	invalid := s.OpenPull("invalid", added.Definition("partitions: [\n"))
	unruly := s.OpenPull("unruly", added.Definition("partitions: 5\n"))
	unrelated := s.OpenPull("unrelated", scenario.File{Path: "NOTES.md", Content: "Notes\n"})
	s.SyncFailing().ExpectNoBrokerWrites()

	if comment := expectPlan(t, sound, "success", "1 to add"); strings.Contains(comment, old.Name) {
		t.Error("the plan shows an error that main has already")
	}
	expectPlan(t, refused, "failure", "To fix", "broker would refuse")
	expectPlan(t, invalid, "failure", "To fix", added.Path)
	if comment := expectPlan(t, unruly, "failure", "To fix", "Four at most."); strings.Count(comment, "Four at most.") > 1 {
		t.Error("the plan gives one error twice")
	}
	expectStates(t, unrelated.Statuses(planStatus), "success", "")
	if comments := unrelated.Comments(); len(comments) > 0 {
		t.Errorf("a pull request with no definitions got %q", comments)
	}
}

func TestPlanIsOfTheMerge(t *testing.T) {
	s := scenario.New(t)
	orders, doomed, later := s.Topic("orders"), s.Topic("doomed"), s.Topic("later")
	shaped := func(partitions, retention string) scenario.File {
		return orders.Definition("partitions: " + partitions + "\ndescription: Orders.\nconfig:\n  retention.ms: " + retention + "\n")
	}
	s.Deploy(shaped("1", "7d"), doomed.Definition("onRemove: delete\n"))
	behind, clashing := s.OpenPull("behind", shaped("1", "30d")), s.OpenPull("clashing", shaped("3", "7d"))
	s.Repo.RemoveFrom("behind", doomed.Path)

	s.Repo.Commit(shaped("2", "7d"), later.Definition("onRemove: delete\n"))
	s.Sync()

	comment := expectPlan(t, behind, "success", "0 to add, 1 to change, 1 to destroy", doomed.Name, "**deleted**", "retention.ms 7d → 30d")
	if strings.Contains(comment, later.Name) || strings.Contains(comment, "partitions") {
		t.Error("the plan undoes what main has gained since")
	}
	expectPlan(t, clashing, "failure", orders.Path, "conflicts with main")
	doomed.ExpectPartitions(1)
}

func TestForksArePlannedOnlyWhenEnabled(t *testing.T) {
	s, orders := deployOrders(t)
	pull := s.OpenPullFromFork("longer", orders.Definition(strings.Replace(weekly, "7d", "30d", 1)))
	s.Sync().ExpectNoWrites()
	expectStates(t, pull.Statuses(planStatus), "", "")

	s.Configure("forge.planForks", true)
	s.Sync().ExpectNoBrokerWrites()
	expectPlan(t, pull, "success", "retention.ms 7d → 30d")
}

func TestCommitStatusSaysHowADeployFared(t *testing.T) {
	s := scenario.New(t)
	orders := s.Topic("orders")
	good := s.Repo.Commit(orders.Definition("partitions: 2\n"))
	s.Sync()
	bad := s.Repo.Commit(orders.Definition("partitions: 1\n"))
	s.SyncFailing()
	s.SyncFailing().ExpectNoWrites()
	expectStates(t, s.Statuses(good, deployStatus), "pending success", "1 added")
	expectStates(t, s.Statuses(bad, deployStatus), "pending failure", "cannot be reduced")

	s.Configure("forge.statuses", false)
	s.Configure("forge.plans", false)
	s.OpenPull("more", orders.Definition("partitions: 4\n"))
	s.Repo.Commit(orders.Definition("partitions: 3\n"))
	if writes := s.Sync().Writes; len(writes.Forge)+len(writes.FirstStatuses) > 0 {
		t.Errorf("with both off, the forge got %+v", writes)
	}
}

func TestTextInAPlanStaysText(t *testing.T) {
	s, orders := deployOrders(t)
	const lively = "`` ` @reviewer fixes #1 | <img src=x> [a](http://example.com) \\\\| :tada:\\n/close\\n# b"
	first := s.OpenPull("first", scenario.File{Path: "NOTES.md", Content: "Notes\n"})
	pull := s.OpenPull("lively",
		orders.Definition(weekly+"  compression.type: \""+lively+"\"\n"),
		s.Topic("other").Definition("config:\n  plugin.note: \""+lively+"\"\n"),
		scenario.File{Path: "`@reviewer #1 <img>.yaml", Content: "kind: Topic\nname: \"" + lively + "\"\n"})
	s.Sync()

	comment := expectPlan(t, pull, "failure", "@reviewer fixes #1")
	html := s.Render(comment)
	outside := regexp.MustCompile(`(?s)<code[^>]*>[^<]*</code>`).ReplaceAllString(html, "")
	if regexp.MustCompile(`<a |<img|<h1|reviewer|tada|/close`).MatchString(outside) || strings.Contains(comment, "\n/") || first.Referenced() {
		t.Errorf("text came alive (referenced: %v):\n%s", first.Referenced(), html)
	}
}

func TestOneRefusedStatusStopsNothingElse(t *testing.T) {
	s, orders := deployOrders(t)
	pull := s.OpenPull("longer", orders.Definition(retaining("20d")))
	commit := s.Repo.Commit(scenario.File{Path: "NOTES.md", Content: "Notes\n"})
	s.RefuseWrites("/statuses/" + commit)

	s.SyncFailing().ExpectWords(deployStatus)
	expectPlan(t, pull, "success", "7d → 20d")
	if out := s.Exec("doctor"); out.ExitCode != 1 || !strings.Contains(out.Stdout, commit) {
		t.Errorf("doctor exited %d, want 1 and the refused status", out.ExitCode)
	}

	s.RefuseWrites("")
	s.Sync()
	expectStates(t, s.Statuses(commit, deployStatus), "pending success", "")
	if out := s.Exec("doctor"); out.ExitCode != 0 {
		t.Errorf("doctor exited %d once the status was set", out.ExitCode)
	}
}

func TestOutageWhoseMessageVariesSetsOneStatus(t *testing.T) {
	s := scenario.New(t)
	commit := s.Repo.Commit(s.Topic("orders").Definition(""))
	s.ConfigureCluster("kafka.timeout", "1s")
	for range 2 {
		nobody, err := servers.FreeAddress()
		s.Must(err)
		s.ConfigureCluster("kafka.brokers", []string{nobody})
		s.SyncFailing()
	}
	expectStates(t, s.Statuses(commit, deployStatus), "pending failure", "")
}
