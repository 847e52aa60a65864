package integration

import (
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestRefusedPushWritesNothing(t *testing.T) {
	s := scenario.New(t, scenario.StockHooks)
	b := newBacklog(t, s)

	s.GrantBot("read")
	report := s.SyncFailing().ExpectNoBrokerWrites()

	expectError(t, report, recordBranch, "permission")
	report.ExpectField(b.committed, "config.retention.ms", days30, days7).ExpectField(b.drifted, "config.retention.ms", days7, days3)
	s.ExpectOpen(0)

	s.GrantBot("write")
	b.expectDone()
}

// overwriteRecord commits other content to the record's files that start with prefix.
func overwriteRecord(s *scenario.Scenario, prefix, content string) {
	s.Repo.Git("fetch", "origin")
	var files []scenario.File
	for path := range strings.FieldsSeq(s.Repo.Git("ls-tree", "-r", "--name-only", "origin/"+recordBranch)) {
		if strings.HasPrefix(path, prefix) {
			files = append(files, scenario.File{Path: path, Content: content})
		}
	}
	s.Repo.CommitTo(recordBranch, files...)
}

func TestLostRecordDiscardsNothing(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*scenario.Scenario){
		"deleted": func(s *scenario.Scenario) { s.Repo.DeleteBranch(recordBranch) },
		"corrupt": func(s *scenario.Scenario) { overwriteRecord(s, "", "{\"kind\": \"Top\x00\xff") },
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t)
			same, longer, proposed, removed := s.Topic("same"), s.Topic("longer"), s.Topic("proposed"), s.Topic("removed")
			s.Deploy(same.Definition(weekly), longer.Definition(weekly+"onDrift: revert\n"),
				proposed.Definition(weekly), removed.Definition(weekly+"onRemove: delete\n"))
			expectIntact := stock(t, same, longer, proposed, removed)
			propose(t, s, proposed, days30)

			// With its record, a pass would shorten one topic and delete another.
			longer.Set("retention.ms", days30)
			s.Repo.Commit(scenario.File{Path: removed.Path})
			lose(s)
			for range 3 {
				s.SyncFailing().Expect(longer, "blocked", "none").ExpectNoBrokerWrites()
			}

			s.SyncFailing().Expect(same, "in-sync", "none").ExpectField(proposed, "config.retention.ms", days7, days30).ExpectNoWrites()
			longer.ExpectConfig("retention.ms", days30)
			expectIntact()
			if pulls := s.PullRequests("all"); len(pulls) != 1 {
				t.Errorf("the pull requests are %v, want only the first", pulls)
			}
		})
	}
}

func TestNewerRecordIsRefusedAndKept(t *testing.T) {
	s := scenario.New(t)
	b := newBacklog(t, s)
	s.Repo.Git("fetch", "origin")
	header := s.Repo.Git("show", "origin/"+recordBranch+":record.json")

	overwriteRecord(s, "record.json", `{"version": 999, "lease": "of another shape"}`)
	for _, command := range [][]string{{"sync"}, {"sync", "--rebind", scenario.Cluster}, {"plan"}} {
		expectError(t, s.Report(1, command...).ExpectNoWrites(), "999", "Upgrade")
	}

	overwriteRecord(s, "record.json", header)
	b.expectDone()
}
