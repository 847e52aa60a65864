package integration

import (
	"testing"

	"topicsync/integration/internal/scenario"
)

const deletable = "onRemove: delete\n"

// deployDeletable deploys topics marked for deletion, beside one that keeps the path from being empty.
func deployDeletable(t *testing.T, names ...string) (*scenario.Scenario, []*scenario.Topic) {
	t.Helper()
	s := scenario.New(t, scenario.WithoutForge)
	files := []scenario.File{s.Topic("keeper").Definition("")}
	var topics []*scenario.Topic
	for _, name := range names {
		topic := s.Topic(name)
		topics, files = append(topics, topic), append(files, topic.Definition(deletable))
	}
	s.Deploy(files...)
	return s, topics
}

func TestRemovedDefinitionIsReleasedAndNotOfferedAgain(t *testing.T) {
	s, topics := deployDeletable(t, "parcels")
	parcels := topics[0]
	s.ConfigureCluster("discover", "user")
	parcels.Produce("kept")
	// The record last saw onRemove: delete; the branch's last version does not say it.
	s.Repo.Commit(parcels.Definition(""))
	s.Repo.Remove(parcels)

	s.Sync().Expect(parcels, "in-sync", "release").ExpectNoBrokerWrites()

	s.Sync().ExpectNoWrites()
	expectOffered(t, s, discoveryBranch)
	parcels.ExpectMessages("kept")
}

func TestDeletionsPastTheLimitWaitForTheFlag(t *testing.T) {
	s, topics := deployDeletable(t, "a", "b", "c")
	s.ConfigureCluster("maxDeletes", 1)
	s.Repo.Remove(topics[0])
	s.Report(0, "plan").Expect(topics[0], "pending", "delete").ExpectNoWrites()
	s.Sync().ExpectSummary(scenario.Summary{Destroy: 1, InSync: 3})
	topics[0].ExpectAbsent()

	s.Repo.Remove(topics[1:]...)
	s.SyncFailing().ExpectSummary(scenario.Summary{Blocked: 2, InSync: 1}).ExpectWords("--allow-deletes 2").ExpectNoBrokerWrites()
	s.Sync("--allow-deletes", "2").ExpectSummary(scenario.Summary{Destroy: 2, InSync: 1})
	topics[1].ExpectAbsent()
	topics[2].ExpectAbsent()
}

func TestDeletionWaitsWhileTheDefinitionMayStillBeThere(t *testing.T) {
	s, topics := deployDeletable(t, "parcels")
	parcels, other := topics[0], s.Topic("other")

	s.Repo.Commit(scenario.File{Path: parcels.Path, Content: "kind: Topc\nname: " + parcels.Name + "\n" + deletable})
	s.SyncFailing().ExpectWords("Topc").ExpectNoBrokerWrites()

	s.Repo.Commit(parcels.Definition(deletable))
	s.Repo.Commit(scenario.File{Path: parcels.Path, Content: "name: " + parcels.Name + "\n"})
	s.SyncFailing().Expect(parcels, "blocked", "none").ExpectNoBrokerWrites()

	s.Repo.Commit(other.Definition("config: [\n"))
	s.Repo.Remove(parcels)
	s.SyncFailing().Expect(parcels, "blocked", "none").ExpectNoBrokerWrites()

	s.Repo.Remove(other)
	s.Sync().Expect(parcels, "in-sync", "delete")
	parcels.ExpectAbsent()
}

func TestMistypedOrEmptiedPathRemovesNothing(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	parcels := s.Topic("parcels")
	s.Deploy(parcels.Definition(deletable))

	s.Configure("repo.path", "topcs")
	s.SyncFailing().ExpectWords("topcs").ExpectNoBrokerWrites()
	s.Configure("repo.path", "topics")
	s.Sync().Expect(parcels, "in-sync", "none")

	s.Repo.Remove(parcels)
	s.SyncFailing().ExpectWords("no definitions").ExpectNoBrokerWrites()
	s.Sync("--allow-deletes", "1").Expect(parcels, "in-sync", "delete")
	parcels.ExpectAbsent()
}

func TestLostRecordDeletesNothing(t *testing.T) {
	s, topics := deployDeletable(t, "parcels")
	s.Repo.DeleteBranch("topicsync/state/prod")
	s.Repo.Remove(topics...)

	s.Sync().ExpectSummary(scenario.Summary{InSync: 1}).ExpectNoBrokerWrites()
}

func TestDefinitionThatLeavesTheScopeIsReleased(t *testing.T) {
	s, topics := deployDeletable(t, "excluded", "moved", "reassigned")
	s.Configure("repo.path", "topics")
	s.AddCluster("staging", scenario.OnRacks)
	s.ConfigureCluster("exclude", []string{"*-excluded"})
	s.Repo.Commit(scenario.File{Path: "attic/moved.yaml", Content: topics[1].Definition(deletable).Content},
		topics[2].Definition(deletable+"clusters: [staging]\n"))
	s.Repo.Remove(topics[1])

	r := s.Sync("--cluster", "prod").ExpectNoBrokerWrites()

	for _, topic := range topics {
		r.Expect(topic, "in-sync", "release")
	}
}

func TestDeletionSparesATopicRecreatedByHand(t *testing.T) {
	s, topics := deployDeletable(t, "parcels")
	parcels := topics[0]
	parcels.Delete()
	parcels.Create(1, nil)
	theirs := parcels.Live()
	s.Repo.Remove(parcels)

	s.Sync().Expect(parcels, "in-sync", "release").ExpectNoBrokerWrites()

	parcels.ExpectSame(theirs)
}
