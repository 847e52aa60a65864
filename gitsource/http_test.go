package gitsource

import (
	"context"
	"encoding/pem"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const secret = "s3cret-value"

func TestCredentials(t *testing.T) {
	s := serve(t, seeded(t))
	seen := make(chan string, 100)
	s.handle(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		seen <- user + ":" + password
		if strings.Contains(r.URL.RequestURI(), "receive-pack") {
			http.Error(w, "denied to "+password+" "+r.Header.Get("Authorization"), http.StatusForbidden)
			return
		}
		s.backend.ServeHTTP(w, r)
	})
	within := func(userinfo string) string { return strings.Replace(s.url, "://", "://"+userinfo+"@", 1) }
	token := func() (string, error) { return secret, nil }
	for _, c := range []struct {
		cfg  Config
		user string
	}{
		{Config{URL: s.url, Password: token}, "x-access-token"},
		{Config{URL: s.url + "/", Username: "bot", Password: token}, "bot"},
		{Config{URL: within("oauth2:" + secret)}, "oauth2"},
		{Config{URL: within(secret)}, "x-access-token"},
	} {
		c.cfg.CacheDir = t.TempDir()
		m := open(t, c.cfg)
		err := m.Push(t.Context(), stateBranch, "", fetch(t, m).Head())
		wantError(t, err, "lack write access")
		wantError(t, err, "denied to [redacted] Basic [redacted]")
		for len(seen) > 0 {
			equal(t, c.user+":"+secret, <-seen)
		}
		written := err.Error()
		must(t, filepath.WalkDir(c.cfg.CacheDir, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			written += path + string(content)
			return err
		}))
		if strings.Contains(written, secret) {
			t.Errorf("the secret of %s is in an error or in the cache", c.cfg.URL)
		}
	}
}

func TestBadURLsKeepTheirSecret(t *testing.T) {
	for _, url := range []string{
		"https://bot:" + secret + "/x@example.com/a", "https://bot:1/" + secret + "@example.com/a", "https://bot:" + secret + "%@example.com/a",
		"bot:" + secret + "@example.com/a", "bot:" + secret + "@example.com:a", "https://example.com/a?token=" + secret, "ftp://" + secret + "@example.com/a",
	} {
		if _, err := Open(Config{URL: url, CacheDir: t.TempDir()}); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestRedirectLeavesTheTokenBehind(t *testing.T) {
	repo := seeded(t)
	old, moved := serve(t, repo), serve(t, repo)
	old.handle(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, moved.url+"/info/refs?"+r.URL.RawQuery, http.StatusMovedPermanently)
	})
	moved.handle(func(w http.ResponseWriter, r *http.Request) {
		equal(t, "", r.Header.Get("Authorization"))
		moved.backend.ServeHTTP(w, r)
	})
	m := open(t, Config{URL: old.url, Password: func() (string, error) { return secret, nil }})
	equal(t, repo.Tip("main"), fetch(t, m).Head())
}

func TestWebPageIsNotAnEmptyRepository(t *testing.T) {
	s := serve(t, seeded(t))
	s.handle(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Sign in</html>") })
	_, err := open(t, Config{URL: s.url}).Fetch(t.Context())
	wantError(t, err, "clone address")
}

func TestCAFile(t *testing.T) {
	tls := httptest.NewTLSServer(seeded(t).Handler("/topics.git"))
	defer tls.Close()
	cfg := Config{URL: tls.URL + "/topics.git"}
	_, err := open(t, cfg).Fetch(t.Context())
	wantError(t, err, "certificate")
	cfg.CAFile = tempFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tls.Certificate().Raw}))
	fetch(t, open(t, cfg))
}

func TestStallsTimeOut(t *testing.T) {
	for _, stalled := range []string{http.MethodGet, http.MethodPost} {
		t.Run(stalled, func(t *testing.T) {
			t.Parallel()
			s := serve(t, seeded(t))
			s.handle(func(w http.ResponseWriter, r *http.Request) {
				if r.Method != stalled {
					s.backend.ServeHTTP(w, r)
					return
				}
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
			})
			m := open(t, Config{URL: s.url, Timeout: time.Second})
			_, err := m.Fetch(t.Context())
			wantIs(t, err, context.DeadlineExceeded)
			wantIs(t, m.Push(t.Context(), stateBranch, "", write(t, m, "", nil)), context.DeadlineExceeded)
			s.handle(s.backend.ServeHTTP)
			fetch(t, m)
		})
	}
}

func TestStalledHookTimesOut(t *testing.T) {
	t.Parallel()
	repo := seeded(t)
	repo.Hook("pre-receive", "sleep 2; exit 1")
	m := open(t, Config{URL: repo.Dir, Timeout: 300 * time.Millisecond})
	wantIs(t, m.Push(t.Context(), stateBranch, "", write(t, m, "", nil)), context.DeadlineExceeded)
}
