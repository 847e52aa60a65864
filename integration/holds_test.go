package integration

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
	"topicsync/provider/kafka/kafkatest"
)

func expectHeld(t *testing.T, report *scenario.Report, topic *scenario.Topic, status, words string) {
	t.Helper()
	if row := report.ExpectNoBrokerWrites().Of(topic); row.Status != status || !strings.Contains(row.Held, words) {
		t.Fatalf("%s is %s and held %q, want %s and %q", topic.Name, row.Status, row.Held, status, words)
	}
}

func succeed(t *testing.T, s *scenario.Scenario, args ...string) string {
	t.Helper()
	out := s.Exec(args...)
	if out.ExitCode != 0 {
		t.Fatalf("%v exited %d:\n%s%s", args, out.ExitCode, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

func TestPauseHoldsEveryWriteUntilItIsLifted(t *testing.T) {
	s, orders := deployOrders(t)
	refunds := s.Topic("refunds")
	s.Deploy(refunds.Definition(weekly))
	proposal := propose(t, s, refunds, days3)

	down := s.Twin()
	down.ConfigureCluster("kafka.brokers", []string{"127.0.0.1:1"})
	down.Setenv("TOPICSYNC_USER", "oncall")
	expectText(t, succeed(t, down, "pause", "--reason", "broker upgrade"), "paused until topicsync resume: broker upgrade")
	expectText(t, s.Repo.Git("--git-dir", s.ServerDir(), "show", "topicsync/state/"+scenario.Cluster+":record.json"), `"version": 2`)

	s.Repo.Commit(orders.Definition(retaining("30d")))
	proposal.Close()
	report := s.Sync("--now")
	expectHeld(t, report, orders, "pending", "broker upgrade")
	expectHeld(t, report, refunds, "drifted", "broker upgrade")
	expectStates(t, s.Statuses(report.Commit, deployStatus), "pending pending", "broker upgrade")
	expectText(t, strings.Join(proposal.Comments(), "\n"), "restored nothing yet", "broker upgrade")
	s.Sync().ExpectNoWrites()
	expectText(t, succeed(t, s, "status"), "broker upgrade", "by oncall@")

	pull := s.OpenPull("more", s.Topic("more").Definition(""))
	s.Repo.Commit(orders.Definition(retaining("20d")))
	s.Sync()
	expectPlan(t, pull, "success", "1 to add", "broker upgrade")

	succeed(t, s, "resume")
	s.Sync().ExpectSummary(scenario.Summary{Change: 2}).ExpectField(orders, "config.retention.ms", days20, days7)
	orders.ExpectConfig("retention.ms", days20)
	refunds.ExpectConfig("retention.ms", days7)
	expectText(t, succeed(t, s, "history"), "pause", "resume", "by oncall@", "broker upgrade")
	expectText(t, s.Repo.Git("--git-dir", s.ServerDir(), "show", "topicsync/state/"+scenario.Cluster+":record.json"), `"version": 1`)
}

func TestPauseOfSomeNamesEndsByItself(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders, refunds := s.Topic("orders"), s.Topic("refunds")
	s.Deploy(s.Topic("keeper").Definition(""))
	succeed(t, s, "pause", "*-ord*", "--for", "1h", "--reason", "incident")
	s.Repo.Commit(orders.Definition(""), refunds.Definition(""))
	s.Sync().Expect(refunds, "in-sync", "create").Expect(orders, "pending", "create")
	if out := s.Exec("resume", orders.Name); out.ExitCode != 1 || !strings.Contains(out.Stdout, "incident") {
		t.Errorf("lifting part of a pause gave %+v", out)
	}

	succeed(t, s, "pause", "*-ord*", "--for", "1s", "--reason", "nearly over")
	s.Await("the pause to end", func() bool { return s.Sync().Of(orders).Status == "in-sync" })
	s.Sync() // a pause that ends during a pass is taken off the record by the next
	expectText(t, succeed(t, s, "history"), "its time running out")
}

func TestPauseStopsAnotherControllersApply(t *testing.T) {
	s := scenario.New(t)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly))
	relay := s.Relay()
	twin, files := s.Twin(), []scenario.File{orders.Definition(strings.Replace(retaining("30d"), "partitions: 2", "partitions: 3", 1))}
	for i := range 60 {
		files = append(files, s.Topic(fmt.Sprint("new-", i)).Definition(""))
	}
	s.Repo.Commit(files...)

	// Each write takes longer than the controller does to look at its record.
	var writes atomic.Int32
	relay.Stall(func(m scenario.Message) bool {
		if m == brokerWrite && writes.Add(1) > 0 {
			time.Sleep(5 * time.Second)
		}
		return false
	})
	applying := s.Start("sync")
	s.Await("the first write", func() bool { return writes.Load() > 0 })
	succeed(t, twin, "pause", "--reason", "incident")
	sent := writes.Load()

	if code := applying.Wait(); code != 0 || !strings.Contains(applying.Output(), "held: paused") {
		t.Fatalf("the sync exited %d:\n%s", code, applying.Output())
	}
	report := twin.Sync()
	if !slices.ContainsFunc(report.Resources, func(row scenario.Resource) bool { return row.Held != "" }) || writes.Load() != sent {
		t.Errorf("%d writes were sent after the pause, and the twin reports %+v", writes.Load()-sent, report.Summary)
	}
	relay.Stall(nil)
	succeed(t, s, "resume")
	twin.Sync()
	s.Sync().ExpectSummary(scenario.Summary{InSync: 61}).ExpectNoBrokerWrites()
	s.ExpectOpen(0)
}

func TestObservingNeedsOnlyTheRightToRead(t *testing.T) {
	s := scenario.New(t, scenario.OnSecured)
	self := s.SignIn("allow describe cluster", "allow describeConfigs cluster", "allow describeConfigs prefixed topic "+s.ID+"-", "allow describe prefixed topic "+s.ID+"-", "allow describe group *")
	s.ConfigureCluster("exclude", []string{self.Name})
	s.ConfigureCluster("mode", "observe")
	s.ConfigureCluster("discover", "user")
	s.ConfigureCluster("onDrift", "revert")
	orders, refunds := s.Topic("orders"), s.Topic("refunds")
	orders.Create(1, map[string]string{"retention.ms": days7})
	s.Repo.Commit(scenario.File{Path: "README.md", Content: "Topics\n"})
	s.Sync()
	s.OnlyOpen().Merge("squash")
	s.Sync().Expect(orders, "in-sync", "adopt").ExpectNoBrokerWrites()

	proposal := propose(t, s, orders, days30)
	pull := s.OpenPull("refunds", refunds.Definition(""))
	s.Sync()
	expectPlan(t, pull, "success", "1 to add", "only observed")
	proposal.Merge("merge")
	pull.Merge("merge")
	expectHeld(t, s.Sync().Expect(orders, "in-sync", "none"), refunds, "pending", "only observed")
	succeed(t, s, "doctor")

	self.Grant("allow all prefixed topic " + s.ID + "-")
	s.ConfigureCluster("mode", "manage")
	s.Sync().Expect(orders, "in-sync", "none").Expect(refunds, "in-sync", "create")
	orders.ExpectConfig("retention.ms", days30)
}

func TestFreezeYieldsToNowOnce(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	s.ConfigureCluster("freeze", []any{map[string]any{"from": fmt.Sprintf("0 %d * * *", time.Now().UTC().Hour()), "for": "3h", "reason": "sale"}})
	s.Repo.Commit(orders.Definition(retaining("30d")))
	expectHeld(t, s.Sync(), orders, "pending", ":00:00Z: sale")
	s.Sync("--now").Expect(orders, "in-sync", "update")
	s.Repo.Commit(orders.Definition(retaining("20d")))
	expectHeld(t, s.Sync(), orders, "pending", "sale")
}

func TestChangeReachesProductionAfterStaging(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	staging := s.AddCluster("staging", scenario.Emulated(kafkatest.Redpanda()))
	orders, own := s.Topic("orders"), s.Topic("own")
	s.ConfigureCluster("after", map[string]any{"cluster": "staging", "for": "1h"})
	s.Repo.Commit(orders.Definition(weekly), own.Definition("clusters: ["+scenario.Cluster+"]\n"))
	prod := func(flags ...string) *scenario.Report { return s.Sync(flags...).On(scenario.Cluster) }

	if held := prod("--cluster", scenario.Cluster).Expect(own, "in-sync", "create").Of(orders).Held; !strings.Contains(held, "it is pending there") {
		t.Errorf("before staging has it, it is held %q", held)
	}
	expectHeld(t, prod(), orders, "pending", "will have been in sync on staging for 1h")
	s.ConfigureCluster("after.for", "1s")
	s.Await("the time on staging to pass", func() bool { return prod().Of(orders).Status == "in-sync" })

	orders.Set("retention.ms", days3)
	s.Configure("clusters.staging.kafka.brokers", []string{"127.0.0.1:1"})
	s.Configure("clusters.staging.kafka.timeout", "1s")
	prod("--cluster", scenario.Cluster, "--restore", "*orders").Expect(orders, "in-sync", "restore")
	s.Repo.Commit(orders.Definition(retaining("30d")))
	expectHeld(t, prod("--cluster", scenario.Cluster), orders, "pending", "staging cannot be reached")
	prod("--cluster", scenario.Cluster, "--now").Expect(orders, "in-sync", "update")
	staging.Topic("orders").ExpectConfig("retention.ms", days7)
}
