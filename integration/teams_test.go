package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
)

// teamsOf defines teams that each own the scenario's names which start with their own.
func teamsOf(s *scenario.Scenario, rest map[string]string) scenario.File {
	var documents []string
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		documents = append(documents, fmt.Sprintf("kind: Team\nname: %s\npath: teams/%[1]s\nowns: ['%s-%[1]s*', 'User:%[2]s-%[1]s*']\n%[3]s", name, s.ID, rest[name]))
	}
	return scenario.File{Path: "teams.yaml", Content: strings.Join(documents, "---\n")}
}

func inFolder(team string, file scenario.File) scenario.File {
	file.Path = "teams/" + team + "/" + path.Base(file.Path)
	return file
}

func TestThreeTeamsShareARepository(t *testing.T) {
	s := scenario.New(t, scenario.OnSecured)
	s.ConfigureCluster("discover", "user")
	everyone, payments := newSlackHook(t), newSlackHook(t)
	s.Configure("notify", map[string]any{"url": everyone.URL, "channels": map[string]any{"payments": map[string]any{"url": payments.URL}}})
	s.Repo.Commit(teamsOf(s, map[string]string{"payments": "reviewers: [reviewer, nobody]\nnotify: payments\n", "billing": "reviewers: [reviewer]\n", "search": "reviewers: [reviewer]\n"}))
	s.Repo.Commit(scenario.File{Path: "CODEOWNERS", Content: succeed(t, s, "codeowners")})
	s.RequireCodeOwners()

	// Payments moves in.
	settled := s.Topic("payments-settled")
	settled.Create(1, nil)
	settled.Produce("paid")
	s.Topic("orders").Create(1, nil)
	s.Sync().ExpectWords("nobody")
	discoveries := s.ExpectOpen(2)
	own := discoveries[slices.IndexFunc(discoveries, func(p *scenario.PullRequest) bool { return strings.Contains(p.Title, "team payments") })]
	if asked := own.Asked(); !slices.Equal(asked, []string{"reviewer"}) || own.TryMerge() == nil {
		t.Fatalf("%v were asked, and none has to approve", asked)
	}
	own.Approve()
	own.Merge("merge")
	row := s.Sync().Expect(settled, "in-sync", "adopt").ExpectNoBrokerWrites().Of(settled)
	if row.File != "teams/payments/"+settled.Name+".yaml" || row.Team != "payments" {
		t.Fatalf("it is %+v", row)
	}

	// Billing asks for access, in Payments' file.
	billing, group := s.User("billing").Register(), s.ID+"-billing"
	s.Repo.Commit(inFolder("billing", billing.Definition("acls: [{group: "+group+", operations: [read]}]\n")))
	definition := scenario.File{Path: row.File, Content: s.Repo.Read(row.File) + "\n"}
	s.Repo.CommitTo("access", scenario.File{Path: row.File, Content: definition.Content + "readers: [" + billing.Name + "]\n"})
	asking := s.OpenPullAsBot("access", "Let billing read", "")
	s.Sync()
	expectPlan(t, asking, "success", billing.Name+" can now read "+settled.Name)
	s.Await("Gitea to ask the code owner", func() bool { return len(asking.Asked()) > 0 })
	if asking.TryMerge() == nil {
		t.Fatal("it was merged without the owner")
	}
	asking.Approve()
	asking.Merge("squash")
	s.Sync()
	billing.AwaitHoldings(3)
	if message, allowed := billing.Consume(settled, group); message != "paid" || !allowed {
		t.Errorf("billing read %q", message)
	}
	granted := time.Now().Add(time.Second)
	expectText(t, succeed(t, s, "history", "User:*-billing", "--limit", "1", "--since", "1h"), "by bot", "approved by reviewer", asking.URL)

	// A hand takes it away, and the proposal edits the owner's list.
	billing.Revoke("allow read topic " + settled.Name)
	s.Await("a later second", func() bool { return time.Now().After(granted.Add(time.Second)) })
	s.Sync().ExpectPrincipal(billing.Name, "drifted", "none", "")
	proposals := slices.DeleteFunc(s.PullRequests("open"), func(p *scenario.PullRequest) bool { return !strings.HasPrefix(p.Title, "Drift") })
	proposals[0].ExpectChanges("-readers: [" + billing.Name + "]")
	proposals[0].Close()
	s.Sync().ExpectPrincipal(billing.Name, "in-sync", "restore", "")

	s.Repo.Commit(definition)
	s.Sync()
	s.Sync().ExpectNoWrites()
	billing.AwaitHoldings(1)
	if _, allowed := billing.Consume(settled, group); allowed {
		t.Error("billing can still read")
	}
	expectText(t, succeed(t, s, "access", settled.Name, "--at", granted.Format(time.RFC3339)), billing.Name, "read, describe", row.File, "cannot know")

	// Search tries its luck.
	search := s.User("search")
	trying := s.OpenPull("luck", inFolder("search", s.Topic("payments-mine").Definition("")),
		inFolder("search", search.Definition("acls:\n  - {topic: "+s.ID+"-, pattern: prefixed, operations: [read]}\n")))
	settled.Set("retention.ms", days30)
	s.Sync()
	expectPlan(t, trying, "failure", "teams/search/payments-mine.yaml:1", "belongs to team payments", "teams/search/"+search.Login+".yaml:4", "team payments")
	if told := strings.Join(payments.messages(), "\n"); !strings.Contains(told, settled.Name) || strings.Contains(told, billing.Name) || strings.Contains(strings.Join(everyone.messages(), ""), "retention") {
		t.Errorf("payments heard %q, and the rest %q", told, everyone.messages())
	}
	if rows := s.Report(0, "status", "--team", "billing").Resources; len(rows) != 1 || rows[0].Name != billing.Name {
		t.Errorf("billing has %+v", rows)
	}
}

func TestGrantTakesOverOnlyItsOwnEntries(t *testing.T) {
	s := scenario.New(t, scenario.OnSecured, scenario.WithoutForge)
	orders, refunds, audit := s.Topic("orders"), s.Topic("refunds"), s.User("audit")
	reads := "readers: [" + audit.Name + "]\n"
	audit.Grant("allow read group theirs")
	s.Repo.Commit(orders.Definition(reads), refunds.Definition(reads))
	s.Sync()
	audit.AwaitHoldings(5)
	audit.Grant("allow read group more")
	s.Sync().ExpectPrincipal(audit.Name, "in-sync", "none", "").ExpectNoWrites()

	s.Repo.Commit(refunds.Definition(reads + "partitions: many\n"))
	s.SyncFailing().ExpectPrincipal(audit.Name, "blocked", "none", refunds.Path).ExpectNoBrokerWrites()
	s.Repo.Commit(refunds.Definition(""), audit.Definition("adopt: true\nacls: [{group: own, operations: [read]}]\n"))
	s.Sync()
	audit.AwaitHoldings(5)

	s.Repo.RemoveFrom("main", audit.Definition("").Path)
	s.Sync().ExpectPrincipal(audit.Name, "in-sync", "none", "keeps that access").ExpectNoBrokerWrites()
	s.Repo.Commit(orders.Definition(""))
	s.Sync().ExpectPrincipal(audit.Name, "in-sync", "update", "")
	audit.AwaitHoldings(3)
	audit.ExpectHoldings("ALLOW READ LITERAL GROUP more", "ALLOW READ LITERAL GROUP own", "ALLOW READ LITERAL GROUP theirs")
}

func TestBudgetBlocksOnlyGrowth(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	first, second := s.Topic("payments-a"), s.Topic("payments-b")
	budget := func(text string) scenario.File {
		return teamsOf(s, map[string]string{"payments": "budget: " + text + "\n"})
	}
	s.Repo.Commit(budget("{partitions: 3}"), first.Definition("partitions: 2\n"), second.Definition("partitions: 2\n"))
	s.SyncFailing().Expect(first, "in-sync", "create").Expect(second, "blocked", "none").ExpectWords("4 partitions", "its budget is 3")
	expectText(t, s.Exec("plan").Stdout, "team payments defines 4 of its 3 partitions")

	s.Repo.Remove(second)
	s.Repo.Commit(budget("{topics: 0, partitions: 1}"), first.Definition(weekly))
	s.Sync().Expect(first, "in-sync", "update")
}

func TestAccessAgreesWithTheAuthorizer(t *testing.T) {
	s := scenario.New(t, scenario.OnSecured, scenario.WithoutForge)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(""))
	on, prefixed := " topic "+orders.Name, " prefixed topic "+s.ID+"-"
	for i, entries := range [][]string{
		{"allow read" + on},
		{"allow all" + prefixed, "deny write" + on},
		{"allow write topic *", "allow alterConfigs" + prefixed, "deny delete" + on},
		{"allow read" + on, "allow describe" + on, "deny read" + prefixed},
		{"allow all" + on, "deny all" + prefixed},
		{"allow read" + on + "x", "allow read prefixed topic " + orders.Name + "x", "allow read group " + orders.Name},
		{"allow alter" + on, "deny alter" + on + " from 192.0.2.1"},
	} {
		user := s.User(fmt.Sprint("u", i)).Register()
		user.Grant(entries...)
		var answer struct {
			Access []struct {
				Principal  string
				Operations []string
			}
		}
		s.Must(json.Unmarshal([]byte(succeed(t, s, "access", orders.Name, "--output", "json")), &answer))
		var said []string
		for _, row := range answer.Access {
			if row.Principal == user.Name {
				said = append(said, row.Operations...)
			}
		}
		if slices.Sort(said); !slices.Equal(slices.Compact(said), user.Can(orders)) {
			t.Errorf("with %q, access says %v and Kafka %v", entries, said, user.Can(orders))
		}
	}
	expectText(t, succeed(t, s, "access", s.User("u1").Name), "topic "+s.ID+"-*", "NOT write", "not in Git")
}
