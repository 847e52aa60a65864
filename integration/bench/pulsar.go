package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"topicsync/integration/internal/servers"
)

// pulsarStage is a Pulsar with one namespace, whose topics each declare one policy.
type pulsarStage struct {
	*bench
	server *servers.Pulsar
	repo   *repository
	config string
	client http.Client
}

// pulsarConnections is how many requests topicsync has in flight, and so the floor too.
const pulsarConnections = 8

// pulsarIdle times idle passes of run against a bare client that replays one's requests.
func (b *bench) pulsarIdle(ctx context.Context) error {
	s, err := b.newPulsarStage(ctx)
	if err != nil {
		return err
	}
	defer s.server.Close()
	requests, err := s.recordIdlePass(ctx)
	if err != nil {
		return err
	}
	warm, err := s.replay(ctx, requests)
	if err != nil {
		return err
	}
	var passes, floors []time.Duration
	err = s.follow(ctx, s.server.URL, max(4*warm, time.Second), func(c *controller) error {
		passes, floors, err = b.idleRounds(c, func() (time.Duration, error) { return s.replay(ctx, requests) })
		return err
	})
	if err != nil {
		return err
	}
	b.addRatio("Idle pass of run, "+showCount(b.small)+" Pulsar topics", passes, floors, 1.25)
	b.add(pulsarRequests(len(requests), b.small))
	return nil
}

func pulsarRequests(sent, topics int) figure {
	// Pulsar has two tenants and two namespaces of its own, and a topic has 18 policies.
	const listings, tenantAndNamespace, undeclared = 1 + 3 + 2*3, 2, 17
	allowed := listings + tenantAndNamespace + topics + max(5, (topics+59)/60)*undeclared
	return ratio("Requests in that pass", showCount(sent), showCount(allowed), float64(sent)/float64(allowed), 1)
}

func (b *bench) newPulsarStage(ctx context.Context) (s *pulsarStage, err error) {
	b.progress.say("starting Pulsar")
	s = &pulsarStage{bench: b, config: filepath.Join(b.dir, "pulsar.yaml")}
	s.client.Transport = &http.Transport{MaxIdleConnsPerHost: pulsarConnections, IdleConnTimeout: 20 * time.Second}
	if err := os.Setenv("_JAVA_OPTIONS", "-XX:TieredStopAtLevel=4"); err != nil {
		return nil, err
	}
	if s.server, err = servers.StartPulsar(ctx, servers.PulsarOptions{Heap: "2g"}); err != nil {
		return nil, err
	}
	b.progress.say("creating %s Pulsar topics", showCount(b.small))
	if err = errors.Join(s.define(ctx), s.configure(s.server.URL, time.Minute)); err == nil {
		_, _, err = b.execute(ctx, filepath.Join(b.bin, "topicsync"), "sync", "--config", s.config)
	}
	if err != nil {
		return nil, errors.Join(err, s.server.Close())
	}
	return s, nil
}

func (s *pulsarStage) define(ctx context.Context) (err error) {
	if s.repo, err = newRepository(ctx, filepath.Join(s.dir, "pulsar.git")); err != nil {
		return err
	}
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter bench <bench@localhost> %d +0000\ndata 7\nDefine\n", time.Now().Unix())
	add := func(file, text string) {
		fmt.Fprintf(&stream, "M 100644 inline %s.yaml\ndata %d\n%s", file, len(text), text)
	}
	add("tenant", "kind: PulsarTenant\nname: bench\n")
	add("namespace", "kind: PulsarNamespace\nname: bench/topics\n")
	for i := range s.small {
		add(fmt.Sprint("topic-", i), fmt.Sprintf("kind: PulsarTopic\nname: persistent://bench/topics/t%d\nconfig: {messageTTL: 6h}\n", i))
	}
	return git(ctx, stream.Bytes(), "--git-dir", s.repo.dir, "fast-import", "--quiet")
}

func (s *pulsarStage) configure(address string, every time.Duration) error {
	const form = "repo: {url: %q}\ncacheDir: %q\nlisten: \"off\"\nschedule: \"@every %dms\"\nclusters:\n  bench:\n    pulsar: {url: %q, token: %q}\n"
	return os.WriteFile(s.config, fmt.Appendf(nil, form, s.repo.dir, filepath.Join(s.dir, "pulsar-cache"), every.Milliseconds(), address, s.server.Token), 0o600)
}

// follow calls use once the controller's first pass, which reads every policy, is over.
func (s *pulsarStage) follow(ctx context.Context, address string, every time.Duration, use func(*controller) error) error {
	s.progress.say("waiting for a first pass")
	err := s.configure(address, every)
	if err != nil {
		return err
	}
	reader, writer := io.Pipe()
	c := &controller{log: reader, lines: bufio.NewScanner(reader), size: s.small + 2}
	c.metered, err = s.start(ctx, nil, writer, filepath.Join(s.bin, "topicsync"), "run", "--config", s.config, "--log-format", "json", "--log-level", "debug")
	if err != nil {
		return err
	}
	go func() { writer.CloseWithError(c.Wait()) }()
	if _, err = c.nextIdle(); err == nil {
		err = use(c)
	}
	_, errStop := c.stop()
	return errors.Join(err, errStop)
}

// recordIdlePass returns the requests of a controller's second pass. Each pass starts by listing the tenants.
func (s *pulsarStage) recordIdlePass(ctx context.Context) ([]string, error) {
	target, err := url.Parse(s.server.URL)
	if err != nil {
		return nil, err
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport = s.client.Transport
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	var mu sync.Mutex
	var requests []string
	passes := 0
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		if r.URL.Path == "/admin/v2/tenants" {
			passes++
		}
		if passes == 2 {
			requests = append(requests, r.URL.RequestURI())
		}
		mu.Unlock()
		forward.ServeHTTP(w, r)
	}))
	err = s.follow(ctx, proxy.URL, time.Second, func(c *controller) error {
		_, err := c.nextIdle()
		return err
	})
	proxy.Close()
	return requests, err
}

func (s *pulsarStage) replay(ctx context.Context, requests []string) (time.Duration, error) {
	started := time.Now()
	var group errgroup.Group
	group.SetLimit(pulsarConnections)
	for _, path := range requests {
		group.Go(func() error { return s.get(ctx, path) })
	}
	err := group.Wait()
	return time.Since(started), err
}

func (s *pulsarStage) get(ctx context.Context, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.server.URL+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.server.Token)
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err = io.Copy(io.Discard, response.Body); err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return err
}
