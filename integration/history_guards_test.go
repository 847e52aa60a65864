package integration

import (
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestLastVersionIsFoundAcrossMerges(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct{ before, onBranch, onMain, want string }{
		"kept, then removed, on a branch":   {before: deletable, onBranch: "onRemove: keep\n", want: "release"},
		"marked, then removed, on a branch": {onBranch: deletable, want: "delete"},
		"kept on main, removed on a branch": {before: deletable, onMain: "onRemove: keep\n", want: "release"},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t, scenario.WithoutForge)
			parcels, keeper := s.Topic("parcels"), s.Topic("keeper")
			s.Deploy(parcels.Definition(row.before), keeper.Definition(""))
			s.Repo.CommitTo("cleanup", scenario.File{Path: "README.md", Content: "Our topics.\n"})
			if row.onBranch != "" {
				s.Repo.CommitTo("cleanup", parcels.Definition(row.onBranch))
			}
			s.Repo.RemoveFrom("cleanup", parcels.Path)
			s.Repo.Commit(keeper.Definition("description: Stays.\n"), parcels.Definition(row.before))
			if row.onMain != "" {
				s.Repo.Commit(parcels.Definition(row.onMain))
			}

			s.Repo.Git("fetch", "origin")
			s.Repo.Git("merge", "--no-ff", "--no-commit", "-s", "ours", "origin/cleanup")
			s.Repo.Git("rm", "-q", parcels.Path)
			s.Repo.Git("commit", "-m", "Merge cleanup")
			s.Repo.Git("push", "origin", "HEAD:main")
			s.Sync().Expect(parcels, "in-sync", row.want)
		})
	}
}

func TestDefinitionThatLeftTheClusterBeforeItsRemovalIsReleased(t *testing.T) {
	s, topics := deployDeletable(t, "parcels")
	s.Repo.Commit(topics[0].Definition("clusters: [elsewhere]\n"))
	s.Repo.Remove(topics[0])
	s.Sync().Expect(topics[0], "in-sync", "release").ExpectNoBrokerWrites()
}

func TestDeletionWaitsWhileAnUnreadFileHoldsTheDefinition(t *testing.T) {
	s, topics := deployDeletable(t, "parcels")
	parcels := topics[0]
	text := parcels.Definition(deletable).Content
	s.Repo.Remove(parcels)
	for _, file := range []scenario.File{
		{Path: parcels.Path, Content: strings.ReplaceAll(text, ": ", ":")},
		{Path: parcels.Path, Content: "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"},
		{Path: parcels.Path + ".bak", Content: text},
		{Path: "elsewhere/parcels.yaml", Content: "config: [\n" + text},
	} {
		s.Repo.Commit(file)
		s.SyncFailing().Expect(parcels, "blocked", "none").ExpectWords(file.Path).ExpectNoBrokerWrites()
		s.Repo.RemoveFrom("main", file.Path)
	}
}

func TestMergingAWithdrawnProposalWritesNothing(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(retaining("30d")))
	orders.Set("retention.ms", "1")
	branch := s.Sync().Of(orders).Review.Branch
	s.Repo.Git("fetch", "origin", branch+":purge")
	orders.Set("retention.ms", days30)
	s.Sync().Expect(orders, "in-sync", "none")

	s.Repo.Git("push", "origin", "purge:main")
	s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites()
	orders.ExpectConfig("retention.ms", days30)
}

func TestMergingAWithdrawnDiscoveryCreatesNothing(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	s.ConfigureCluster("discover", "user")
	scans := s.Topic("scans")
	s.Deploy(s.Topic("keeper").Definition(""))
	scans.Create(1, nil)
	s.Sync()
	s.Repo.Git("fetch", "origin", "topicsync/discover/prod:found")
	scans.Delete()
	s.Sync()

	s.Repo.Git("push", "origin", "found:main")
	s.Sync().Expect(scans, "drifted", "adopt").ExpectNoBrokerWrites()
	scans.ExpectAbsent()
}
