package forgetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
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
}

// CloneURL returns the address for Git.
func (s Site) CloneURL() string { return s.URL + "/" + s.Repository + ".git" }

// Config returns the configuration for a token, with next to no pause between writes.
func (s Site) Config(token string) forge.Config {
	return forge.Config{
		Type: s.Type, URL: s.URL, Repository: s.Repository, WriteGap: time.Nanosecond,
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

// SetState closes a pull request with "closed", and reopens it with "open".
func (s Site) SetState(t testing.TB, number int, state string) {
	t.Helper()
	s.Call(t, http.MethodPatch, fmt.Sprintf("pulls/%d", number), map[string]string{"state": state}, nil)
}

// Merge merges a pull request by "merge", "squash" or "rebase".
func (s Site) Merge(t testing.TB, number int, method string) {
	t.Helper()
	path := fmt.Sprintf("pulls/%d/merge", number)
	if s.Type == forge.GitHub {
		s.Call(t, http.MethodPut, path, map[string]string{"merge_method": method}, nil)
		return
	}
	// Gitea refuses while it is still checking for conflicts.
	eventually(t, func() error { return s.call(http.MethodPost, path, map[string]string{"Do": method}, nil) })
}

// Label puts an existing label on a pull request.
func (s Site) Label(t testing.TB, number int, name string) {
	t.Helper()
	s.Call(t, http.MethodPost, fmt.Sprintf("issues/%d/labels", number), map[string][]string{"labels": {name}}, nil)
}

// Comment adds a comment to a pull request.
func (s Site) Comment(t testing.TB, number int, body string) {
	t.Helper()
	s.Call(t, http.MethodPost, fmt.Sprintf("issues/%d/comments", number), map[string]string{"body": body}, nil)
}

// Comments returns the bodies of a pull request's first hundred comments.
func (s Site) Comments(t testing.TB, number int) (bodies []string) {
	t.Helper()
	var comments []struct{ Body string }
	s.Call(t, http.MethodGet, fmt.Sprintf("issues/%d/comments?per_page=100", number), nil, &comments)
	for _, comment := range comments {
		bodies = append(bodies, comment.Body)
	}
	return bodies
}

// Text returns a pull request's title and body.
func (s Site) Text(t testing.TB, number int) (title, body string) {
	t.Helper()
	var text struct{ Title, Body string }
	s.Call(t, http.MethodGet, fmt.Sprintf("pulls/%d", number), nil, &text)
	return text.Title, text.Body
}

// Call sends JSON to a path below the repository's API, and decodes the reply unless that is nil.
func (s Site) Call(t testing.TB, method, path string, body, reply any) {
	t.Helper()
	must(t, s.call(method, path, body, reply))
}

func (s Site) call(method, path string, body, reply any) error {
	root := apiRoot
	if s.Type == forge.Gitea {
		root = "/api/v1"
	}
	payload, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, s.URL+root+"/repos/"+s.Repository+"/"+path, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "token "+s.ReviewerToken)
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
