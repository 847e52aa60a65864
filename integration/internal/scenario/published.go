package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// ExpectUnpublished searches for the secrets in all that commands and controllers have printed, in the pages,
// in every pull request with its comments, and in every object of the remote, reachable or not.
func (s *Scenario) ExpectUnpublished(secrets []string, pages ...string) {
	s.t.Helper()
	remote := s.Repo.URL
	places := map[string]string{"the commands' output": strings.Join(s.printed.all(), "\n"), "a page": strings.Join(pages, "\n")}
	if !s.local {
		remote = s.Repo.Dir
		if s.Repo.Git("fetch", "origin", "+refs/*:refs/everything/*"); !s.Gitea.Outlasts() {
			remote = s.ServerDir()
		}
		for _, pull := range s.PullRequests("all") {
			places[pull.String()] = fmt.Sprint(pull.Title, pull.Body, pull.Comments())
		}
	}
	const objects = "the Git objects"
	if places[objects] = s.Repo.Git("-C", remote, "cat-file", "--batch-all-objects", "--batch"); !strings.Contains(places[objects], `"echoed"`) {
		s.t.Errorf("%s lack the record, so searching them shows nothing", objects)
	}
	logs, err := filepath.Glob(filepath.Join(s.dir, "run-*.log"))
	s.Must(err)
	for _, log := range logs {
		text, err := os.ReadFile(log)
		s.Must(err)
		places[filepath.Base(log)] = string(text)
	}
	for place, text := range places {
		for i, secret := range secrets {
			if strings.Contains(text, secret) {
				s.t.Errorf("secret %d appears in %s", i, place)
			}
		}
	}
}

// transcript holds what each command printed. Commands may run side by side.
type transcript struct {
	mu    sync.Mutex
	texts []string
}

func (t *transcript) add(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.texts = append(t.texts, text)
}

func (t *transcript) all() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.texts
}
