package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
)

const otherRefs = 100_000

// refs counts the bytes of an idle sync beside many refs that are not ours, against
// those of a git fetch of the same branches.
func (b *bench) refs(ctx context.Context) error {
	for _, kind := range []struct{ name, format string }{
		{"pull request refs", "refs/pull/%d/head"}, {"other branches", "refs/heads/feature/%d"}, {"tags", "refs/tags/v%d"},
	} {
		s, err := b.servedStage(ctx)
		if err != nil {
			return err
		}
		b.progress.say("%s %s", showCount(otherRefs), kind.name)
		if err := s.repo.addRefs(ctx, kind.format); err != nil {
			return err
		}
		var ours, gits int64
		for range 2 { // the first round fills the caches
			s.wire.Store(0)
			_, errSync := s.topicsync(ctx, "sync", counts{inSync: len(s.names)})
			ours = s.wire.Swap(0)
			if err := errors.Join(errSync, s.gitFetch(ctx)); err != nil {
				return err
			}
			gits = s.wire.Load()
		}
		b.addTraffic("Idle pass beside "+showCount(otherRefs)+" "+kind.name, ours, gits, 3)
	}
	return nil
}

func (b *bench) addTraffic(name string, measured, against int64, limit float64) {
	show := func(n int64) string { return showCount(int(n)) + " B" }
	b.add(ratio(name, show(measured), show(against), float64(measured)/float64(against), limit))
}

// addRefs writes them packed, as a forge keeps them.
func (r *repository) addRefs(ctx context.Context, format string) error {
	if err := git(ctx, nil, "--git-dir", r.dir, "pack-refs", "--all"); err != nil {
		return err
	}
	path := filepath.Join(r.dir, "packed-refs")
	packed, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, packed, _ = bytes.Cut(packed, []byte("\n")) // the header says that the lines are sorted
	commit, _, _ := bytes.Cut(packed, []byte(" "))
	for i := range otherRefs {
		packed = fmt.Appendf(packed, "%s "+format+"\n", commit, i)
	}
	return os.WriteFile(path, packed, 0o644)
}

// served is the small stage with a copy of its repository, behind git http-backend.
type served struct {
	stage
	url, clone string
	// wire counts the bytes on the connections, both ways. The others count the replies with a pack, to each client.
	wire, ourPacks, gitPacks atomic.Int64
}

func (b *bench) servedStage(ctx context.Context) (*served, error) {
	shared, err := b.filledStage(ctx, b.small)
	if err != nil {
		return nil, err
	}
	dir, errDir := os.MkdirTemp(b.dir, "served-")
	program, errGit := exec.LookPath("git")
	if err := errors.Join(errDir, errGit); err != nil {
		return nil, err
	}
	s := &served{stage: *shared, clone: filepath.Join(dir, "clone.git")}
	s.repo, s.config = &repository{dir: filepath.Join(dir, "topics.git"), commits: shared.repo.commits}, filepath.Join(dir, "topicsync.yaml")
	server := httptest.NewUnstartedServer(s.countPacks(&cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=bench"},
	}))
	server.Listener = countedListener{server.Listener, &s.wire}
	server.Start()
	b.cleanups = append(b.cleanups, server.Close)
	s.url = server.URL + "/topics.git"
	const form = "repo: {url: %q}\nforge: {type: none}\ncacheDir: %q\nlisten: \"off\"\nschedule: \"@every 1s\"\nclusters:\n  bench:\n    kafka: {brokers: [%q]}\n"
	return s, errors.Join(
		git(ctx, nil, "clone", "--quiet", "--bare", shared.repo.dir, s.repo.dir),
		git(ctx, nil, "init", "--quiet", "--bare", s.clone),
		os.WriteFile(s.config, fmt.Appendf(nil, form, s.url, filepath.Join(dir, "cache"), s.address), 0o644),
	)
}

// gitFetch has Git fetch the branches that topicsync does.
func (s *served) gitFetch(ctx context.Context) error {
	return git(ctx, nil, "-c", "maintenance.auto=false", "--git-dir", s.clone, "fetch", "--quiet", "--no-tags", s.url,
		"+refs/heads/main:refs/heads/main", "+refs/heads/topicsync/*:refs/heads/topicsync/*")
}

func (s *served) countPacks(backend http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		backend.ServeHTTP(reply, r)
		switch size := int64(reply.Body.Len()); {
		case !bytes.Contains(reply.Body.Bytes(), []byte("\x01PACK")):
		case r.UserAgent() == "git/topicsync":
			s.ourPacks.Add(size)
		default:
			s.gitPacks.Add(size)
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = io.Copy(w, reply.Body)
	}
}

type countedListener struct {
	net.Listener
	bytes *atomic.Int64
}

func (l countedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return countedConn{conn, l.bytes}, err
}

type countedConn struct {
	net.Conn
	bytes *atomic.Int64
}

func (c countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}

func (c countedConn) Write(p []byte) (int, error) {
	c.bytes.Add(int64(len(p)))
	return c.Conn.Write(p)
}
