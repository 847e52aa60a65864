package integration

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestTokenAppearsNowhere(t *testing.T) {
	s, orders := deployOrders(t)
	token := s.Gitea.Bot.Token
	orders.Set("retention.ms", days30)

	for _, format := range []string{"text", "json"} {
		report := s.Sync("--log-level", "debug", "--log-format", format)
		if !strings.Contains(report.Stderr, orders.Name) && format == "text" {
			t.Errorf("the log has no line for the drift of %s", orders.Name)
		}
		expectNoSecret(t, format+" output", report.Stdout+report.Stderr, token)
	}
	expectNoSecret(t, "the pull request", s.OnlyOpen().Body, token)
	expectNoSecret(t, "the repository", s.Repo.History(), token)
	expectNoSecretIn(t, s.CacheDir, token)
}

func TestTokenInURLAppearsNowhere(t *testing.T) {
	s, _ := deployOrders(t)
	token := s.Gitea.Bot.Token
	url := strings.Replace(s.Repo.URL, "://", "://"+s.Gitea.Bot.Name+":"+token+"@", 1)

	for _, url := range []string{url, strings.TrimSuffix(url, ".git") + "-missing.git"} {
		s.Configure("repo.url", url)
		out := s.Exec("sync", "--log-level", "debug")
		expectNoSecret(t, "the output", out.Stdout+out.Stderr, token)
		expectNoSecretIn(t, s.CacheDir, token)
	}
}

func TestWrongTokenFailsWithoutShowingIt(t *testing.T) {
	const wrong = "0123456789abcdef0123456789abcdef01234567"
	s := scenario.New(t)
	s.Repo.Commit(s.Topic("orders").Definition(weekly))
	s.Setenv(scenario.EnvToken, wrong)

	report := s.SyncFailing("--log-level", "debug").ExpectNoBrokerWrites()

	expectNoSecret(t, "the output", report.Stdout+report.Stderr, wrong)
}

func expectNoSecret(t *testing.T, where, text, secret string) {
	t.Helper()
	if strings.Contains(text, secret) {
		t.Errorf("the token appears in %s", where)
	}
}

func expectNoSecretIn(t *testing.T, dir, secret string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		expectNoSecret(t, path, string(content), secret)
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
