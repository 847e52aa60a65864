package integration

import (
	"fmt"
	"testing"
	"time"

	"topicsync/gitsource/forge"
	"topicsync/gitsource/forge/forgetest"
	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

func TestForgeConformance(t *testing.T) {
	t.Parallel()
	gitea := scenario.SharedGitea(t)
	t.Run("lifecycle", func(t *testing.T) { forgetest.Conform(t, giteaSite(t, gitea)) })
	t.Run("paging", func(t *testing.T) { forgetest.ConformPaging(t, giteaSite(t, gitea), 51) })
}

func giteaSite(t *testing.T, gitea *servers.Gitea) forgetest.Site {
	t.Helper()
	repository, err := gitea.CreateRepository(t.Context(), fmt.Sprintf("forge-%d", time.Now().UnixNano()))
	if err != nil {
		t.Fatal(err)
	}
	return forgetest.Site{
		Type: forge.Gitea, URL: gitea.URL, Repository: repository,
		BotToken: gitea.Bot.Token, Reviewer: gitea.Reviewer.Name, ReviewerToken: gitea.Reviewer.Token,
	}
}
