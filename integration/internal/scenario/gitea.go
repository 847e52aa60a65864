package scenario

import (
	"testing"

	"topicsync/integration/internal/servers"
)

// SharedGitea returns the Gitea that scenarios share, for a test that needs no broker.
func SharedGitea(t testing.TB) *servers.Gitea {
	t.Helper()
	gitea, err := sharedGitea()
	if err != nil {
		t.Fatal(err)
	}
	return gitea
}
