package integration

import (
	"strings"
	"testing"
)

func TestCommitAddsPartitionsInPlace(t *testing.T) {
	s, orders := deployOrders(t)
	orders.Produce("first", "second")
	s.Repo.Commit(orders.Definition(strings.Replace(weekly, "partitions: 2", "partitions: 5", 1)))

	s.Sync().Expect(orders, "in-sync", "update")

	orders.ExpectPartitions(5)
	orders.ExpectMessages("first", "second")
}

func TestFewerPartitionsIsBlockedWhileOtherFieldsApply(t *testing.T) {
	s, orders := deployOrders(t)
	id := orders.Live().ID
	s.Repo.Commit(orders.Definition(strings.Replace(retaining("30d"), "partitions: 2", "partitions: 1", 1)))

	s.Report(1, "plan").Expect(orders, "blocked", "update").ExpectField(orders, "partitions", "1", "2")
	s.SyncFailing().Expect(orders, "blocked", "update")

	orders.ExpectPartitions(2)
	orders.ExpectConfig("retention.ms", days30)
	if now := orders.Live().ID; now != id {
		t.Errorf("the topic's ID changed from %s to %s", id, now)
	}
	s.SyncFailing().Expect(orders, "blocked", "none").ExpectNoWrites()
}

func TestPartitionsAddedByHandAreProposed(t *testing.T) {
	s, orders := deployOrders(t)
	orders.Grow(4)

	s.Sync().Expect(orders, "drifted", "none").ExpectField(orders, "partitions", "2", "4").ExpectNoBrokerWrites()

	pull := s.OnlyOpen()
	pull.ExpectChanges("-partitions: 2", "+partitions: 4")
	pull.Merge("merge")
	s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()
}

func TestCloseCannotTakePartitionsBack(t *testing.T) {
	s, orders := deployOrders(t)
	orders.Grow(4)
	s.Sync()
	s.OnlyOpen().Close()

	s.SyncFailing().Expect(orders, "blocked", "none").ExpectNoBrokerWrites()
	s.SyncFailing("--restore", orders.Name).Expect(orders, "blocked", "none").ExpectNoBrokerWrites()

	orders.ExpectPartitions(4)
}
