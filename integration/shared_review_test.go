package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"topicsync/integration/internal/scenario"
)

// deployMany gives each of some topics a file of its own.
func deployMany(s *scenario.Scenario, n int, fields string) (topics []*scenario.Topic) {
	var files []scenario.File
	for i := range n {
		topics = append(topics, s.Topic(fmt.Sprintf("t%03d", i)))
		files = append(files, topics[i].Definition(fields))
	}
	s.Deploy(files...)
	return topics
}

func setByScript(t *testing.T, s *scenario.Scenario, retention string, topics ...*scenario.Topic) {
	t.Helper()
	var names []string
	for _, topic := range topics {
		names = append(names, topic.Name)
	}
	_, err := s.Admin().AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "retention.ms", Value: &retention}}, names...)
	s.Must(err)
	topics[len(topics)-1].AwaitConfig("retention.ms", retention)
}

const oneWeek = "partitions: 1\nconfig:\n  retention.ms: 7d\n"

func TestManyTopicsChangedAlikeAreSettledByOneMerge(t *testing.T) {
	s := scenario.New(t)
	topics := deployMany(s, 500, oneWeek)
	setByScript(t, s, days30, topics[:490]...)
	s.Sync().ExpectNoBrokerWrites()
	pull := s.OnlyOpen()
	setByScript(t, s, days30, topics[490:]...)
	s.Sync().ExpectSummary(scenario.Summary{Drifted: 500}).ExpectNoBrokerWrites()
	if pull = pull.Now(); !strings.Contains(pull.Title, "500 Topics") || len(s.Repo.Branches("topicsync/drift/"+scenario.Cluster+"/many-")) != 1 {
		t.Errorf("the review is %s", pull)
	}
	t.Log(pull.Body)
	s.LoseCache()
	s.Sync()
	s.Sync().ExpectNoWrites()

	s.OnlyOpen().Merge("squash")
	s.Sync().ExpectSummary(scenario.Summary{InSync: 500}).ExpectNoBrokerWrites()
	s.ExpectOpen(0)
	if left := s.Repo.Branches("topicsync/drift/"); len(left) > 0 {
		t.Errorf("these are left: %v", left)
	}
}

func TestClosingASharedReviewGuardsEachTopic(t *testing.T) {
	s := scenario.New(t)
	s.Configure("drift.groupFrom", 2)
	topics, long := deployMany(s, 2, oneWeek), s.Topic("long")
	s.Deploy(long.Definition(retaining("30d")))
	setByScript(t, s, days20, append(topics, long)...)
	s.Sync()
	pull := s.OnlyOpen()
	pull.Close()

	s.SyncFailing().Expect(long, "in-sync", "restore").Expect(topics[0], "blocked", "none").Expect(topics[1], "blocked", "none")
	s.SyncFailing().ExpectNoWrites()
	expectText(t, strings.Join(pull.Comments(), "\n"), topics[0].Name, "can discard data", "topicsync/restore")
	s.Report(1, "plan", "--restore", "*-t000").Expect(topics[0], "pending", "restore").ExpectNoWrites()

	pull.Label("topicsync/restore")
	s.Sync().ExpectSummary(scenario.Summary{Change: 2, InSync: 1})
	topics[1].ExpectConfig("retention.ms", days7)
	s.Sync().ExpectNoWrites()
}

func TestPartOfASharedReviewIsAccepted(t *testing.T) {
	s := scenario.New(t)
	s.Configure("drift.groupFrom", 3)
	topics := deployMany(s, 4, oneWeek)
	setByScript(t, s, days3, topics...)
	s.Sync()
	topics[3].Set("retention.ms", days7)
	branch := s.Sync().Of(topics[0]).Review.Branch
	pull := s.OnlyOpen()

	s.Repo.CommitTo(branch, topics[0].Definition(oneWeek))
	pull.Changes()
	s.Sync()
	pull.Merge("squash")
	s.Sync().ExpectSummary(scenario.Summary{InSync: 3, Drifted: 1}).ExpectNoBrokerWrites()
	s.Sync().ExpectNoBrokerWrites()
	s.OnlyOpen().ExpectChanges("-  retention.ms: 7d", "+  retention.ms: 3d")
}

func TestGraveDriftDoesNotWaitBehindTheRest(t *testing.T) {
	s := scenario.New(t)
	s.Configure("drift.maxOpen", 1)
	topics := deployMany(s, 4, oneWeek)
	topics[0].Set("retention.ms", days20)
	topics[1].Set("retention.ms", days30)
	s.Sync()
	topics[2].Set("retention.ms", days3)
	topics[3].Delete()

	report := s.Sync()
	for i, reviewed := range []bool{true, false, false, true} {
		if row := report.Of(topics[i]); (row.Review.URL != "") != reviewed {
			t.Errorf("%s: %+v", topics[i].Name, row)
		}
	}
}
