package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"
)

func TestAPIURL(t *testing.T) {
	for _, c := range []struct{ kind, address, want string }{
		{GitHub, "https://GitHub.com/", "https://api.github.com/"},
		{GitHub, "https://git.example.com", "https://git.example.com/api/v3/"},
		{GitHub, "https://git.example.com/api/v3/", "https://git.example.com/api/v3/"},
		{GitHub, "https://Acme.ghe.com", "https://api.acme.ghe.com/"},
		{GitHub, "https://api.acme.ghe.com/", "https://api.acme.ghe.com/"},
		{GitHub, "https://acme.ghe.com.example.com", "https://acme.ghe.com.example.com/api/v3/"},
		{Gitea, "http://user:secret@example.com:3000/gitea/", "http://example.com:3000/gitea/api/v1/"},
		{Gitea, "git.example.com", "<nil>"},
		{"svn", "https://example.com", "<nil>"},
	} {
		if got, err := apiURL(c.kind, c.address); fmt.Sprint(got) != c.want {
			t.Errorf("%s %s: %v, %v; want %s", c.kind, c.address, got, err, c.want)
		}
	}
}

func stub(t *testing.T, kind string, timeout time.Duration, handler http.HandlerFunc) Forge {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	f, err := New(Config{
		Type: kind, URL: server.URL, Repository: "acme/topics", Timeout: timeout, WriteGap: time.Nanosecond,
		Token: func() (string, error) { return "s3cret\n", nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestOddAnswersAreErrors(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	for want, handler := range map[string]http.HandlerFunc{
		"not given the token": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		},
		"has moved": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/new", http.StatusMovedPermanently) },
		"not JSON":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") },
		"is empty":  func(http.ResponseWriter, *http.Request) {},
		"Bearer [redacted]": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprintf(`{"message":%q}`, r.Header.Get("Authorization")), http.StatusUnauthorized)
		},
	} {
		err := stub(t, GitHub, 0, handler).Edit(t.Context(), 1, "title", "body")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhichAnswersAreRefusals(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		want    bool
	}{
		{400, "", true},
		{403, "", true},
		{404, "", true},
		{409, "", true},
		{422, "", true},
		{401, "", false},
		{403, "You have exceeded a secondary rate limit.", false},
		{408, "", false},
		{429, "", false},
		{500, "", false},
		{503, "", false},
	} {
		for _, kind := range []string{GitHub, Gitea, GitLab} {
			f := stub(t, kind, 0, func(w http.ResponseWriter, _ *http.Request) {
				http.Error(w, fmt.Sprintf(`{"message":%q}`, c.message), c.status)
			})
			if err := f.Edit(t.Context(), 1, "title", "body"); err == nil || errors.Is(err, ErrRefused) != c.want {
				t.Errorf("%s, %+v: %v", kind, c, err)
			}
		}
	}
}

func TestSilentForgeTimesOut(t *testing.T) {
	f := stub(t, GitHub, 50*time.Millisecond, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if _, err := f.ListOpen(t.Context()); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, ErrRefused) {
		t.Error(err)
	}
}

func TestTimelines(t *testing.T) {
	at := func(second int, name string, actor int) string {
		return fmt.Sprintf(`{"event":%q,"actor":{"id":%d},"created_at":"2020-01-01T00:00:%02dZ"}`, name, actor, second)
	}
	for name, c := range map[string]struct {
		events []string
		want   State
	}{
		"deleted first":           {[]string{at(1, "head_ref_deleted", 1), at(9, "closed", 2)}, Dismissed},
		"the clock ticks between": {[]string{at(1, "closed", 1), at(2, "head_ref_deleted", 1)}, Dismissed},
		"tidied up later":         {[]string{at(1, "closed", 1), at(3, "head_ref_deleted", 1)}, Rejected},
		"tidied up by another":    {[]string{at(1, "closed", 1), at(1, "head_ref_deleted", 2)}, Rejected},
		"base deleted":            {[]string{at(1, "base_ref_deleted", 1), at(1, "closed", 1)}, Dismissed},
		"restored, then closed":   {[]string{at(1, "closed", 1), at(1, "head_ref_deleted", 1), at(5, "reopened", 1), at(9, "closed", 1)}, Rejected},
		"closed by nobody":        {[]string{`{"event":"committed"}`, `{"event":"closed","actor":null}`}, Dismissed},
		"close never shown":       {nil, Dismissed},
	} {
		f := stub(t, GitHub, 0, func(w http.ResponseWriter, r *http.Request) {
			switch path.Base(r.URL.Path) {
			case "timeline":
				fmt.Fprintf(w, "[%s]", strings.Join(c.events, ","))
			case "activity":
				fmt.Fprint(w, "[]")
			case "graphql":
				fmt.Fprint(w, closeByHand)
			default:
				fmt.Fprint(w, `{"number":1,"state":"closed","closed_at":"2020-01-01T00:00:00Z","base":{"repo":{"id":1}},"head":{"repo":null}}`)
			}
		})
		if pull, err := f.Get(t.Context(), 1); err != nil || pull.State != c.want || !pull.Fork {
			t.Errorf("%s: %+v, %v; want %s, from a fork that is gone", name, pull, err, c.want)
		}
	}
}

const closeByHand = `{"data":{"repository":{"pullRequest":{"timelineItems":{"nodes":[{"closer":null}]}}}}}`

func TestCausesOfAClose(t *testing.T) {
	const (
		closed  = `{"id":9,"event":"closed","actor":{"id":1},"created_at":"2020-01-01T01:00:00Z"}`
		refused = `"errors":[{"message":"No access"}]`
	)
	deleted := func(at string, actor int) string {
		return fmt.Sprintf(`{"actor":{"id":%d},"timestamp":"2020-01-01T%sZ"}`, actor, at)
	}
	fixed := func(action, mergedAt string) string {
		return fmt.Sprintf(`{"id":1,"type":"pull_ref","ref_action":%q,"ref_issue":{"pull_request":{"merged_at":%s}}},`, action, mergedAt)
	}
	for name, c := range map[string]struct {
		kind, mention, log, closer string
		gone, fresh                bool
		want                       State // or none, for an error
	}{
		"the log alone has the deletion":  {log: deleted("00:59:57", 1), gone: true, want: Dismissed},
		"tidied up later":                 {log: deleted("01:00:03", 1), gone: true, want: Rejected},
		"we deleted an earlier branch":    {log: deleted("00:59:57", 2), want: Rejected},
		"they deleted an earlier branch":  {log: deleted("00:30:00", 1), want: Rejected},
		"gone, and the log never says":    {gone: true, want: Dismissed},
		"gone, and the log may yet say":   {gone: true, fresh: true},
		"closed from a hidden repository": {closer: "{" + refused + "," + closeByHand[1:], want: Dismissed},
		"GraphQL fails":                   {closer: "{" + refused + "}"},
		"fixed by a merge on Gitea":       {kind: Gitea, mention: fixed("closes", `"2020-01-01T00:59:58Z"`), want: Dismissed},
		"the fix is not merged":           {kind: Gitea, mention: fixed("closes", "null"), want: Rejected},
		"a merge only mentions it":        {kind: Gitea, mention: fixed("none", `"2020-01-01T00:59:58Z"`), want: Rejected},
	} {
		closedAt := time.Date(2020, 1, 1, 1, 0, 0, 0, time.UTC)
		if c.fresh {
			closedAt = time.Now()
		}
		f := stub(t, cmp.Or(c.kind, GitHub), 0, func(w http.ResponseWriter, r *http.Request) {
			switch last := path.Base(r.URL.Path); {
			case last == "timeline":
				fmt.Fprint(w, "[", c.mention, closed, "]")
			case last == "activity" && r.FormValue("ref") == "refs/heads/drift":
				fmt.Fprint(w, "[", c.log, "]")
			case last == "graphql":
				fmt.Fprint(w, cmp.Or(c.closer, closeByHand))
			case last == "1":
				fmt.Fprintf(w, `{"number":1,"state":"closed","closed_at":%q,"base":{"ref":"main"},"head":{"ref":"drift"}}`, closedAt.Format(time.RFC3339))
			case last == "main", last == "drift" && !c.gone:
				fmt.Fprint(w, "{}")
			default:
				http.NotFound(w, r)
			}
		})
		if pull, err := f.Get(t.Context(), 1); pull.State != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: %+v, %v; want %q", name, pull, err, c.want)
		}
	}
}
