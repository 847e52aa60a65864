package forgetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"
	"time"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
)

// Site is a repository on a forge, real or fake, that has a branch main and two
// accounts that may write. Its methods act as the reviewer.
type Site struct {
	Type, URL, Repository   string
	BotToken                string
	Reviewer, ReviewerToken string
	// PageSize makes pages short, so that few items fill several.
	PageSize int

	skipTime func()
}

// CloneURL returns the address for Git.
func (s Site) CloneURL() string { return s.URL + "/" + s.Repository + ".git" }

// Config returns the configuration for a token, with next to no pause between writes.
func (s Site) Config(token string) forge.Config {
	return forge.Config{
		Type: s.Type, URL: s.URL, Repository: s.Repository, WriteGap: time.Nanosecond, PageSize: s.PageSize,
		Token: func() (string, error) { return token, nil },
	}
}

// Mirror opens the repository with a token, until the test ends.
func (s Site) Mirror(t testing.TB, token string) *gitsource.Mirror {
	t.Helper()
	mirror, err := gitsource.Open(gitsource.Config{URL: s.CloneURL(), CacheDir: t.TempDir(), Password: s.Config(token).Token})
	must(t, err)
	t.Cleanup(func() { _ = mirror.Close() })
	return mirror
}

// Call sends JSON to a path below the repository's API, and decodes the reply unless that is nil.
func (s Site) Call(t testing.TB, method, path string, body, reply any) {
	t.Helper()
	must(t, s.call(method, path, body, reply))
}

func (s Site) call(method, path string, body, reply any) error {
	root := map[string]string{
		forge.GitHub: apiRoot + "/repos/" + s.Repository,
		forge.Gitea:  "/api/v1/repos/" + s.Repository,
		forge.GitLab: "/api/v4/projects/" + url.PathEscape(s.Repository),
	}[s.Type]
	payload, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, s.URL+root+"/"+path, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.ReviewerToken)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	case err != nil || reply == nil:
		return err
	}
	return json.Unmarshal(text, reply)
}

// pause separates two of a person's actions.
func (s Site) pause() {
	if s.skipTime != nil {
		s.skipTime()
		return
	}
	time.Sleep(2 * time.Second) // a timeline counts seconds
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for what a forge does in the background.
func eventually(t testing.TB, try func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
