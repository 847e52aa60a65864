package integration

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
	"topicsync/provider/kafka/kafkatest"
)

func expectText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("this does not say %q:\n%s", phrase, text)
		}
	}
}

func TestRefusedPushIsNotCountedAsDone(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders, existing := s.Topic("orders"), s.Topic("existing")
	existing.Create(1, nil)
	s.Repo.Commit(orders.Definition(""), existing.Definition(""))
	s.Must(os.WriteFile(filepath.Join(s.Repo.URL, "hooks", "pre-receive"), []byte("#!/bin/sh\necho closed for the night >&2\nexit 1\n"), 0o755))

	s.SyncFailing().ExpectSummary(scenario.Summary{}).ExpectWords("closed for the night").ExpectNoBrokerWrites()
	expectText(t, s.Exec("sync").Stdout, "to create", "0 added, 0 changed, 0 destroyed, 2 waiting.")
}

func TestAdoptionsAndReleasesAreCounted(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	old, first, second := s.Topic("old"), s.Topic("first"), s.Topic("second")
	s.Deploy(old.Definition(""), s.Topic("keeper").Definition(""))
	first.Create(1, nil)
	second.Create(1, nil)
	s.Repo.Commit(first.Definition(""), second.Definition(""))
	s.Repo.Remove(old)

	s.Report(0, "plan").ExpectSummary(scenario.Summary{InSync: 4})
	expectText(t, s.Exec("plan").Stdout, "2 to adopt, 1 to release. 0 drifted, 0 blocked, 1 in sync.")
	expectText(t, s.Exec("sync").Stdout, "2 adopted, 1 released. 0 drifted, 0 blocked, 1 in sync.")
}

func TestPlanAsksTheBroker(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders := s.Topic("orders")
	s.Repo.Commit(orders.Definition("replicationFactor: 9\n"))

	s.Report(1, "plan").Expect(orders, "failed", "create").ExpectWords("broker would refuse").ExpectNoWrites()
}

func TestReleasedPrincipalIsSaidToKeepItsAccess(t *testing.T) {
	s := scenario.New(t, scenario.OnSecured)
	billing := s.User("billing")
	definition := billing.Definition("acls:\n  - {topic: orders, operations: [read]}\n")
	s.Deploy(s.Topic("keeper").Definition(""), definition)
	pull := s.OpenPull("undo", scenario.File{Path: "NOTES.md", Content: "Notes\n"})
	s.Repo.RemoveFrom("undo", definition.Path)
	pull.Changes()
	s.Sync()
	expectPlan(t, pull, "success", "1 to release", "keeps its access", "onRemove: delete")

	pull.Merge("merge")
	s.Sync().ExpectWords("keeps its access")
	expectText(t, s.Exec("status").Stdout, billing.Name+" was released", "1 ACL")
	billing.Revoke("allow read topic orders")
	if text := s.Exec("status").Stdout; strings.Contains(text, billing.Name) {
		t.Errorf("it has no access left, and is still listed:\n%s", text)
	}
}

func TestCommitIsJudgedOnWhatItChanged(t *testing.T) {
	s, orders := deployOrders(t)
	s.Repo.Commit(orders.Definition("partitions: 1\n"))
	pushedWithIt := s.Repo.Commit(scenario.File{Path: "NOTES.md", Content: "Notes\n"})
	s.SyncFailing()
	expectStates(t, s.Statuses(pushedWithIt, deployStatus), "pending failure", "cannot be reduced")

	pull := s.OpenPull("refunds", s.Topic("refunds").Definition(""))
	pull.Merge("merge")
	s.LoseCache()
	statuses := s.Statuses(s.SyncFailing().Commit, deployStatus)
	expectStates(t, statuses, "pending success", "1 added, 0 changed, 0 destroyed. Still blocked from before: Topic "+orders.Name)
	if link := statuses[len(statuses)-1].URL; link != pull.URL {
		t.Errorf("it links to %q, want %s", link, pull.URL)
	}

	s.Configure("publicUrl", "https://topicsync.example.com/")
	s.Repo.Commit(s.Topic("more").Definition(""))
	if statuses = s.Statuses(s.SyncFailing().Commit, deployStatus); statuses[len(statuses)-1].URL != "https://topicsync.example.com/" {
		t.Errorf("the statuses are %+v, want a link to the page", statuses)
	}
}

func TestEachClusterAnswersForItsOwnFiles(t *testing.T) {
	s := scenario.New(t)
	s.AddCluster("staging", scenario.Emulated(kafkatest.Redpanda()))
	commit := s.Repo.Commit(s.Topic("orders").Definition(""), s.Topic("trial").Definition("clusters: [staging]\npartitions: many\n"))
	hook := newSlackHook(t)
	s.Configure("notify.url", hook.URL)
	for range 2 {
		s.Sync("--cluster", scenario.Cluster)
		s.SyncFailing("--cluster", "staging")
	}
	expectStates(t, s.Statuses(commit, deployStatus), "pending success", "1 added")
	expectStates(t, s.Statuses(commit, "topicsync/staging"), "pending failure", "many")
	if messages := hook.messages(); len(messages) != 1 {
		t.Errorf("the hook got %q, want one message", messages)
	}

	run := s.Run()
	awaitPasses(t, run, 1)
	if metrics := scrape(t, run); metrics[errorCount] != 0 || metrics[`topicsync_errors_total{cluster="staging"}`] == 0 {
		t.Errorf("prod has %v errors, want only staging to have any", metrics[errorCount])
	}
}

func TestClusterThatIsDownSaysWhereSinceWhenAndWhatItLastGot(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	received := s.Repo.Commit(scenario.File{Path: "NOTES.md", Content: "Notes\n"})
	s.Sync()
	nobody, err := servers.FreeAddress()
	s.Must(err)
	s.ConfigureCluster("kafka.brokers", []string{nobody})
	s.ConfigureCluster("kafka.timeout", "1s")
	s.Repo.Commit(orders.Definition(retaining("20d")))

	expectText(t, s.Exec("sync").Stdout, "cluster at "+nobody, "refused", "failing since 20", "reached it is "+received[:8])
}

func TestProposalSaysWhatEndedIt(t *testing.T) {
	t.Parallel()
	for want, definition := range map[string]string{
		"put the values shown here into Git":      retaining("30d") + "description: By hand.\n",
		"applied in place of the ones shown here": retaining("40d"),
		"still live, but Git now asks for others": retaining("3d"),
		"still live, and Git now leaves them":     weekly + "ignoreFields: [retention.ms]\n",
	} {
		t.Run(want, func(t *testing.T) {
			s, orders := deployOrders(t)
			pull := propose(t, s, orders, days30)
			s.Repo.Commit(orders.Definition(definition))
			s.Exec("sync")
			expectText(t, strings.Join(pull.Comments(), "\n"), want)
		})
	}
}

func TestPlanCommentsSayWhatAMergeWouldChange(t *testing.T) {
	s, orders := deployOrders(t)
	rule := func(require string) scenario.File {
		return scenario.File{Path: "topics/rules.yaml", Content: "kind: Rule\nname: wide\nrequire: " + require + "\nmessage: Four at least.\n"}
	}
	policies := s.OpenPull("policies", orders.Definition(weekly+"onRemove: delete\nonDrift: revert\nadopt: true\nignoreFields: [segment.ms]\n"))
	followed := s.OpenPull("followed", orders.Definition(weekly+"managed: false\n"))
	strict, live := s.OpenPull("strict", rule("partitions >= 4")), s.OpenPull("live", rule("after.partitions >= 4"))
	mistyped := s.OpenPull("mistyped", orders.Definition("config:\n  retention.ms: [7d\n"))
	s.Await("a plan of each, since a slow pass leaves some to the next", func() bool {
		s.Sync()
		return !slices.ContainsFunc(s.PullRequests("open"), func(pull *scenario.PullRequest) bool { return len(pull.Statuses(planStatus)) == 0 })
	})

	expectPlan(t, policies, "success", "changes what topicsync will do", "will now delete the topic", "be adopted", "undone at once", "segment.ms", "As of")
	expectPlan(t, followed, "success", "only be followed")
	expectPlan(t, strict, "failure", orders.Name, "Four at least.")
	expectPlan(t, live, "failure", orders.Name, "Four at least.")
	expectPlan(t, mistyped, "failure", "To fix", orders.Path+":", "not valid YAML")
	time.Sleep(time.Second)
	syncInCI(s).ExpectNoWrites()
}

func TestRuleJudgesDeletionsOnlyIfItAsksTo(t *testing.T) {
	s, topics := deployDeletable(t, "parcels", "ledger")
	s.Repo.Commit(scenario.File{Path: "topics/rules.yaml", Content: "kind: Rule\nname: old\nmatch: name.endsWith('parcels')\nrequire: after != null\n---\n" +
		"kind: Rule\nname: kept\nmatch: name.endsWith('ledger')\nrequire: action != 'delete'\nmessage: The ledger stays.\n"})
	s.Repo.Remove(topics...)

	s.SyncFailing().Expect(topics[0], "in-sync", "delete").Expect(topics[1], "blocked", "none").ExpectWords("The ledger stays.")
}

func TestDiscoveryCountsWhatLooksInternal(t *testing.T) {
	s, _ := deployOrders(t)
	s.ConfigureCluster("discover", "user")
	s.Topic("store-changelog").Create(1, nil)
	s.Topic("plain").Create(1, nil)

	var report struct{ Clusters []struct{ Internal int } }
	if s.Must(json.Unmarshal([]byte(s.Sync().Stdout), &report)); report.Clusters[0].Internal != 1 {
		t.Errorf("it counts %+v, want 1", report.Clusters)
	}
	expectText(t, s.OnlyOpen().Body, "look internal: 1", "discover: all")
	expectText(t, s.Exec("status").Stdout, "1 resource not in Git and not offered", "discover: all")
}

func TestSuggestedCommandCanBePasted(t *testing.T) {
	s := scenario.New(t, scenario.OnSecured, scenario.WithoutForge)
	user := s.User("o'brien; x")
	s.Deploy(user.Definition("acls:\n  - {topic: orders, operations: [read]}\nonDrift: revert\n"))
	for range 4 {
		user.Revoke("allow read topic orders")
		s.Exec("sync")
	}
	_, command, _ := strings.Cut(s.SyncFailing().Resources[0].Message, "run: topicsync sync --restore ")
	if name := s.Shell("printf %s " + command); name != user.Name {
		t.Errorf("a shell reads %s as %q", command, name)
	}
}
