package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func aliasBomb() string {
	text := "x-0: &a0 [a, a, a, a, a, a, a, a, a, a]\n"
	for level := 1; level < 12; level++ {
		text += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d, ", level-1), 10))
	}
	return text
}

func TestFilePastALimitStopsNoOther(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	hidden, refunds := s.Topic("hidden"), s.Topic("refunds")
	s.Deploy(hidden.Definition(weekly + "onRemove: delete\n"))
	expectIntact := stock(t, hidden)
	refused := map[string]scenario.File{
		"32 MiB":           hidden.Definition(strings.Repeat("# A long comment\n", 2<<20)),
		"64 levels":        s.Topic("deep").Definition("config: " + strings.Repeat("[", 100_000)),
		"250000 documents": s.Topic("many").Definition(strings.Repeat("---\na: 1\n", 250_001)),
		"aliases":          s.Topic("bomb").Definition(aliasBomb()),
		"keys and values":  s.Topic("wide").Definition("clusters: [" + strings.Repeat("a, ", 1_000_000) + "]\n"),
	}
	files := []scenario.File{refunds.Definition(weekly)}
	for _, file := range refused {
		files = append(files, file)
	}
	s.Repo.Commit(files...)

	report := s.SyncFailing().Expect(refunds, "in-sync", "create")

	for limit, file := range refused {
		expectError(t, report, file.Path, limit, "limit")
	}
	expectIntact()
	s.SyncFailing().ExpectNoWrites()
}

// makeTree returns a Git tree that holds one object under count names.
func makeTree(s *scenario.Scenario, entry string, count int) string {
	var entries strings.Builder
	for i := range count {
		fmt.Fprintf(&entries, "%s\t%d.yaml\n", entry, i)
	}
	cmd := exec.Command("git", "--git-dir", filepath.Join(s.Repo.Dir, ".git"), "mktree")
	cmd.Stdin = strings.NewReader(entries.String())
	id, err := cmd.Output()
	s.Must(err)
	return strings.TrimSpace(string(id))
}

func TestTooManyFilesAreRefused(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly + "onRemove: delete\n"))
	blob := strings.TrimSpace(s.Repo.Git("rev-parse", "HEAD:"+orders.Path))

	// A quarter of a million files, then a hundred million.
	folder := makeTree(s, "100644 blob "+blob, 500)
	for _, copies := range []int{501, 400} {
		folder = makeTree(s, "040000 tree "+folder, copies)
		commit := strings.TrimSpace(s.Repo.Git("commit-tree", "-p", "origin/main", "-m", "Add files", folder))
		s.Repo.Git("push", "origin", commit+":refs/heads/main")

		expectError(t, s.SyncFailing().ExpectNoWrites(), "too large", "files")
	}
}

func TestLinksAndSubmodulesAreNotFollowed(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	s.Configure("repo.path", "topics")
	orders, linked, nested := s.Topic("orders"), s.Topic("linked"), s.Topic("nested")
	outside := filepath.Join(t.TempDir(), "outside.yaml")
	s.Must(os.WriteFile(outside, []byte(linked.Definition(weekly).Content), 0o600))

	// The submodule is a commit of this same repository, so it could be read.
	module := s.Repo.CommitTo("module", nested.Definition(weekly))
	s.Repo.Commit(orders.Definition(weekly), scenario.File{Path: "elsewhere/linked.yaml", Content: linked.Definition(weekly).Content})
	for name, target := range map[string]string{"absolute.yaml": outside, "relative.yaml": "../elsewhere/linked.yaml", "folder": "../elsewhere", "loop": "."} {
		s.Must(os.Symlink(target, filepath.Join(s.Repo.Dir, "topics", name)))
	}
	s.Repo.Git("add", "--all")
	s.Repo.Git("update-index", "--add", "--cacheinfo", "160000,"+module+",topics/module")
	s.Repo.Git("commit", "--message=Add links")
	s.Repo.Git("push", "origin", "HEAD:refs/heads/main")

	for _, command := range [][]string{{"plan", "--dir", s.Repo.Dir}, {"sync"}} {
		report := s.Report(1, command...).ExpectSummary(scenario.Summary{Add: 1})
		expectError(t, report, "absolute.yaml", "link")
		expectError(t, report, "relative.yaml", "link")
	}
	orders.ExpectConfig("retention.ms", days7)
	linked.ExpectAbsent()
	nested.ExpectAbsent()
}

// mutate cuts, repeats and inserts pieces, as a bad merge or a slip of the hand would.
func mutate(random *rand.Rand, text string) string {
	pieces := strings.Split("\n|\r|\t| |:|- |---\n|#|&a |*a|<<: |!!binary |? |[|]|{|}|,|'|\"|\\|>|~|-1|1e999|99999999999999999999d|0x|.|\x00|\xff\xfe|\ufeff|é", "|")
	for range 1 + random.IntN(4) {
		from := random.IntN(len(text) + 1)
		to := min(from+random.IntN(12), len(text))
		switch random.IntN(3) {
		case 0:
			text = text[:from] + text[to:]
		case 1:
			text = text[:to] + text[from:]
		default:
			text = text[:from] + pieces[random.IntN(len(pieces))] + text[from:]
		}
	}
	return text
}

func TestMutatedFilesStopNoOther(t *testing.T) {
	seeds := []string{
		"kind: Topic\nname: m%d\n" + weekly,
		"kind: Topic\nname: m%d\nconfig: &c {retention.bytes: 10Gi, cleanup.policy: [compact, delete]}\noverrides:\n  prod: {config: {<<: *c, segment.ms: 1h30m}}\n",
		"kind: Profile\nname: p%d\nconfig: {min.cleanable.dirty.ratio: 0.5}\n---\nkind: Topic\nname: m%[1]d\nprofile: p%[1]d\ndescription: |\n  Text\n",
		`{"kind": "Topic", "name": "m%d", "partitions": 3, "config": {"retention.ms": "7d"}, "ignoreFields": ["config.segment.*"]}`,
	}
	s := scenario.New(t, scenario.WithoutForge)
	orders := s.Topic("orders")
	s.Repo.Write(orders.Definition(weekly))
	random := rand.New(rand.NewPCG(1, 0))
	for i := range 4000 {
		s.Repo.Write(scenario.File{Path: fmt.Sprintf("mutants/%d.yaml", i), Content: mutate(random, fmt.Sprintf(seeds[i%len(seeds)], i))})
	}

	report := s.Report(1, "plan", "--dir", s.Repo.Dir).Expect(orders, "pending", "create")

	if i := slices.IndexFunc(report.Problems, func(p scenario.Problem) bool {
		return !strings.Contains(p.File, "mutants/") || strings.Contains(p.Message, "internal error") || strings.Contains(p.Message, "runtime error")
	}); i >= 0 {
		t.Errorf("a problem is %+v, want an ordinary one that names a mutated file", report.Problems[i])
	}
}
