package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

const (
	recordLock = "refs/heads/" + recordBranch + ".lock"
	// deletionLock is taken, beside the branch's own, to delete any branch.
	deletionLock = "packed-refs.lock"
)

// An administrator looks after Gitea. When a client dies in the middle of a push, Gitea
// kills Git, which can leave its lock files: https://github.com/go-gitea/gitea/issues/34546
type administrator struct {
	t       *testing.T
	s       *scenario.Scenario
	dir     string
	repairs int
}

func newAdministrator(t *testing.T, s *scenario.Scenario) *administrator {
	t.Helper()
	return &administrator{t: t, s: s, dir: s.ServerDir()}
}

// removeLocks first checks how a pass behaves with them, if any were left.
func (a *administrator) removeLocks() {
	a.t.Helper()
	locks := a.s.StaleLocks()
	if len(locks) == 0 {
		return
	}
	a.repairs++
	a.t.Logf("left on the server: %q", locks)
	a.expectExplained(locks)
	for _, lock := range locks {
		a.s.Must(os.Remove(filepath.Join(a.dir, lock)))
	}
}

func (a *administrator) expectExplained(locks []string) {
	a.t.Helper()
	out := a.s.Exec("sync")
	if slices.Contains(locks, recordLock) && (out.ExitCode != 1 || len(out.Writes.Broker) > 0) {
		a.t.Errorf("with its record locked, a pass exited %d and wrote %v to the broker, want 1 and nothing", out.ExitCode, out.Writes.Broker)
	}
	// Git may have died with its work done, so that the pass needs no lock that it left.
	if out.ExitCode == 0 && a.s.Exec("sync").Writes.None() {
		return
	}
	said := out.Stdout + out.Stderr
	if !slices.ContainsFunc(locks, func(lock string) bool { return strings.Contains(said, lock) }) || !strings.Contains(said, "administrator must remove") {
		a.t.Errorf("a pass did not say that one of %q must be removed:\n%s", locks, said)
	}
}

// A kill seldom leaves a lock, so this puts each kind in place.
func TestLockLeftOnTheGitServerIsExplained(t *testing.T) {
	s, orders := deployOrders(t)
	admin := newAdministrator(t, s)
	meet := func(lock string) {
		t.Helper()
		path := filepath.Join(admin.dir, lock)
		s.Must(os.MkdirAll(filepath.Dir(path), 0o755))
		s.Must(os.WriteFile(path, nil, 0o600))
		if out := s.Exec("sync"); !strings.Contains(out.Stdout+out.Stderr, lock) {
			t.Errorf("a pass did not name %s", lock)
		}
		admin.removeLocks()
	}

	s.Repo.Commit(orders.Definition(retaining("30d")))
	meet(recordLock)
	s.Sync().Expect(orders, "in-sync", "update")

	branch := propose(t, s, orders, days3).Head.Branch
	orders.Set("retention.ms", days20)
	meet("refs/heads/" + branch + ".lock")
	converge(t, s)
	s.OnlyOpen().ExpectChanges(retentionEdit("30d", "20d")...)

	orders.Set("retention.ms", days30)
	meet(deletionLock)
	converge(t, s).Expect(orders, "in-sync", "none")
	s.ExpectOpen(0)
	if left := s.Repo.Branches(branch); len(left) > 0 || admin.repairs != 3 {
		t.Errorf("after %d repairs the review branches are %v, want 3 and none", admin.repairs, left)
	}
}
