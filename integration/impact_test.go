package integration

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

const day = 24 * time.Hour

// eagerKafka cleans its logs at once, and keeps a silent member for the whole test.
var eagerKafka = scenario.OwnKafka(servers.KafkaOptions{Properties: map[string]string{
	"log.initial.task.delay.ms": "0", "log.retention.check.interval.ms": "200", "log.cleaner.backoff.ms": "200",
	"log.segment.bytes": "1048576", "log.roll.hours": "8760",
	"share.coordinator.state.topic.replication.factor": "1", "share.coordinator.state.topic.min.isr": "1", "share.coordinator.state.topic.num.partitions": "1",
	"group.share.session.timeout.ms": "600000", "group.share.max.session.timeout.ms": "600000",
	"group.streams.session.timeout.ms": "600000", "group.streams.max.session.timeout.ms": "600000",
}})

// expectImpact checks that all of a row's impact is known, with these messages and groups.
func expectImpact(t *testing.T, row scenario.Resource, messages int64, groups ...scenario.Group) *scenario.Impact {
	t.Helper()
	if i := row.Impact; i == nil || i.Messages == nil || i.Bytes == nil || *i.Messages != messages || !slices.Equal(i.Groups, groups) || i.Unknown != "" {
		shown, _ := json.Marshal(i)
		t.Fatalf("the impact on %s is %s, want %d messages and the groups %+v", row.Name, shown, messages, groups)
	}
	return row.Impact
}

// watchLoss returns a check that waits for the broker to discard some of the topic, and finds that no more than was planned.
func watchLoss(t *testing.T, s *scenario.Scenario, topic *scenario.Topic, planned *scenario.Impact, left int) func() {
	before, bytesBefore := topic.Stored()
	return func() {
		t.Helper()
		var after []int64
		var bytes int64
		s.Await(topic.Name+" to be cleaned", func() bool { after, bytes = topic.Stored(); return len(after) <= left })
		lost, bytesLost := int64(len(before)-len(after)), bytesBefore-bytes
		if t.Logf("%s lost %d messages and %d bytes", topic.Name, lost, bytesLost); lost <= 0 || lost > *planned.Messages || bytesLost > *planned.Bytes {
			t.Errorf("the plan said %d and %d", *planned.Messages, *planned.Bytes)
		}
	}
}

func TestKafkaDiscardsNoMoreThanThePlanSaid(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge, eagerKafka)
	orders, events, prices, stock, fresh, clicks := s.Topic("orders"), s.Topic("events"), s.Topic("prices"), s.Topic("stock"), s.Topic("fresh"), s.Topic("clicks")
	define := func(topic *scenario.Topic, config string) scenario.File {
		return topic.Definition("partitions: 1\nconfig: {" + config + "}\n")
	}
	s.Deploy(define(orders, "retention.ms: 7d"), define(events, "retention.ms: 7d"), define(prices, "retention.ms: 7d"),
		define(stock, "retention.ms: 4d, retention.bytes: 500000, cleanup.policy: compact"), define(fresh, "retention.ms: 7d"), define(clicks, ""))

	// About 100 messages fill a segment.
	const size = 10_000
	for _, topic := range []*scenario.Topic{orders, events, prices, stock, clicks} {
		topic.Backdate(250, size, 5*day)
		topic.Backdate(20, size, time.Hour)
	}
	orders.Backdate(10, size, 6*day) // out of order, and so kept
	fresh.Backdate(5, size, day)
	s.Await("stock to be compacted", func() bool { offsets, _ := stock.Stored(); return len(offsets) < 100 })

	orders.Read(100, kgo.ConsumerGroup("classic"))
	orders.Read(40, kgo.ConsumerGroup("next"), kgo.ServerSideBalancer())
	orders.Read(0, kgo.ConsumerGroup("never-commits"))
	orders.Read(0, kgo.ConsumerGroup("next-never-commits"), kgo.ServerSideBalancer())
	orders.Commit("stopped", 249)
	orders.Commit("caught-up", 250)
	orders.JoinStreamsGroup("streams")
	clicks.Commit("stopped", 50)
	prices.Commit("stopped", 200)
	orders.JoinShareGroup("share", 30)

	s.Repo.Commit(define(orders, "retention.ms: 4d"), define(events, "retention.ms: 7d, retention.bytes: 1500000"), define(prices, "retention.ms: 7d, cleanup.policy: compact"),
		define(stock, `retention.ms: 4d, retention.bytes: 500000, cleanup.policy: "compact,delete"`), define(fresh, "retention.ms: 4d"),
		scenario.File{Path: "brokers.yaml", Content: "kind: BrokerConfig\nconfig: {log.retention.ms: 4d}\n"})
	plan := s.Report(0, "plan").ExpectNoWrites()

	cut := expectImpact(t, plan.Of(orders), 250,
		scenario.Group{Name: "classic", Unread: 150, Active: true}, scenario.Group{Name: "never-commits", Unread: 250, Active: true},
		scenario.Group{Name: "next", Unread: 210, Active: true}, scenario.Group{Name: "next-never-commits", Unread: 250, Active: true},
		scenario.Group{Name: "share", Unread: 220, Active: true}, scenario.Group{Name: "stopped", Unread: 1}, scenario.Group{Name: "streams", Unread: 250, Active: true})
	if age := time.Since(cut.LastWrite); age < time.Hour || age > 2*time.Hour {
		t.Errorf("the last write is %s ago, want an hour", age)
	}
	expectImpact(t, plan.Of(fresh), 0)
	byDefault := expectImpact(t, plan.Resources[slices.IndexFunc(plan.Resources, func(r scenario.Resource) bool { return r.Kind == "BrokerConfig" })],
		250, scenario.Group{Name: "stopped", Unread: 200})
	if got := fmt.Sprint(byDefault.Topics); got != "[{"+clicks.Name+" 250}]" {
		t.Errorf("the default reaches %s", got)
	}
	checks := []func(){
		watchLoss(t, s, orders, cut, 100),
		watchLoss(t, s, clicks, byDefault, 100),
		watchLoss(t, s, events, expectImpact(t, plan.Of(events), 270), 200),
		watchLoss(t, s, prices, expectImpact(t, plan.Of(prices), 270, scenario.Group{Name: "stopped", Unread: 70}), 100),
		watchLoss(t, s, stock, expectImpact(t, plan.Of(stock), 270), 75),
	}

	for _, write := range s.Sync().Writes.Broker {
		if !strings.Contains(fmt.Sprint(write), "INCREMENTAL_ALTER_CONFIGS") {
			t.Errorf("topicsync sent %v", write)
		}
	}
	for _, check := range checks {
		check()
	}
	if kept, _ := fresh.Stored(); len(kept) != 5 {
		t.Errorf("%s has %d messages left of 5", fresh.Name, len(kept))
	}
}

func TestGroupsThatAreHiddenHoldAChange(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge, scenario.OnSecured)
	orders.Backdate(10, 1, 5*day)
	orders.Commit(s.ID+"-billing", 10)
	s.ConfigureCluster("onUnread", "block")
	self := s.SignIn("allow create topic "+orders.Name, "allow alter topic "+orders.Name, "allow alterConfigs topic "+orders.Name)
	s.Repo.Commit(orders.Definition(retaining("4d")))

	for _, step := range []struct{ missing, grant string }{
		{"grant Describe on the cluster", "allow describe cluster"},
		{"grant Describe on group ", "allow describe group *"},
	} {
		words := "cannot see consumer groups: " + step.missing
		row := s.SyncFailing().ExpectNoBrokerWrites().Of(orders)
		if row.Impact == nil || *row.Impact.Messages != 10 || !strings.Contains(row.Impact.Unknown, words) {
			t.Fatalf("the impact is %+v, want 10 messages and %q", row.Impact, words)
		}
		self.Grant(step.grant)
	}
	expectImpact(t, s.Sync().Expect(orders, "in-sync", "update").Of(orders), 10)
}

// unusedTopics is what unused printed.
type unusedTopics struct {
	Topics []struct {
		Name, File string
		Messages   int64
		Groups     []scenario.Group
	}
	Problems []scenario.Problem
}

func listUnused(t *testing.T, s *scenario.Scenario, flags ...string) (found unusedTopics) {
	t.Helper()
	out := s.Exec(append([]string{"unused", "--output", "json"}, flags...)...)
	if err := json.Unmarshal([]byte(out.Stdout), &found); err != nil || out.ExitCode != 0 || !out.Writes.None() {
		t.Fatalf("unused exited %d and wrote %+v: %v", out.ExitCode, out.Writes, err)
	}
	return found
}

func TestUnusedListsOnlyWhatIsKnownToBe(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	small, large, written, read, blank := s.Topic("small"), s.Topic("large"), s.Topic("written"), s.Topic("read"), s.Topic("blank")
	for _, topic := range []*scenario.Topic{small, large, written, read, blank} {
		topic.Create(1, map[string]string{"retention.ms": "-1"})
	}
	s.Repo.Commit(large.Definition("partitions: 1\n"))
	small.Backdate(1, 10, 40*day)
	large.Backdate(5, 10, 40*day)
	large.Commit(s.ID+"-stopped", 2)
	written.Backdate(1, 10, 20*day)
	read.Backdate(1, 10, 40*day)
	read.Read(1, kgo.ConsumerGroup(s.ID+"-reading"), kgo.ServerSideBalancer())

	found := listUnused(t, s)
	want := fmt.Sprintf("[{%s topics/large.yaml 5 [{%s-stopped 3 false}]} {%s  1 []}]", large.Name, s.ID, small.Name)
	if got := fmt.Sprint(found.Topics); got != want || len(found.Problems) != 1 || !strings.Contains(found.Problems[0].Message, blank.Name) {
		t.Errorf("got %s and %+v, want %s and a warning about %s", got, found.Problems, want, blank.Name)
	}
}
