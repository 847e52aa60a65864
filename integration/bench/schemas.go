package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"topicsync/integration/internal/servers"
)

// registryConnections is how many requests topicsync has in flight, and so the floor too.
const registryConnections = 8

// schemasIdle times idle passes of run against a bare client that replays one's requests to the registry.
func (b *bench) schemasIdle(ctx context.Context) error {
	s, stop, err := b.emptyStage(ctx, b.small)
	if err != nil {
		return err
	}
	defer stop()
	b.progress.say("starting Apicurio Registry")
	registry, err := servers.StartRegistry(ctx)
	if err != nil {
		return err
	}
	defer registry.Close()
	requests, err := s.registerSubjects(ctx, registry)
	if err != nil {
		return err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: registryConnections}}
	replay := func() (time.Duration, error) {
		return replayReads(ctx, client, strings.TrimSuffix(registry.URL, registry.Path()), requests)
	}
	b.progress.say("warming the registry up")
	var warm time.Duration
	for range 10 {
		if warm, err = replay(); err != nil {
			return err
		}
	}
	if err := s.configureRegistry(registry.URL, max(4*warm, time.Second)); err != nil {
		return err
	}
	var passes, floors []time.Duration
	_, err = s.runController(ctx, func(c *controller) error {
		for round := range b.repeats {
			b.progress.say("round %d of %d", round+1, b.repeats)
			pass, errPass := c.nextIdle()
			took, errFloor := replay()
			if err := errors.Join(errPass, errFloor); err != nil {
				return err
			}
			passes, floors = append(passes, pass.Took), append(floors, took)
		}
		return nil
	})
	if err == nil {
		b.addRatio("Idle pass of run, "+showCount(b.small)+" subjects", passes, floors, 1.25)
	}
	return err
}

// registerSubjects has the binary create them, and returns the requests of the idle pass that follows.
func (s *stage) registerSubjects(ctx context.Context, registry *servers.Registry) (requests []string, _ error) {
	s.progress.say("registering %s subjects", showCount(len(s.names)))
	if err := s.newEmptyProject(ctx); err != nil {
		return nil, err
	}
	err := s.repo.commit(ctx, func(stream io.Writer) {
		for i, name := range s.names {
			importFile(stream, name+".yaml", fmt.Sprintf("kind: Schema\nname: %s-value\nfile: %[1]s.avsc\ncompatibility: backward\n", name))
			importFile(stream, name+".avsc", fmt.Sprintf(`{"type": "record", "name": "Event%d", "fields": [{"name": "id", "type": "long"}, {"name": "note", "type": "string"}]}`, i))
		}
	})
	var mu sync.Mutex
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		requests = append(requests, r.URL.RequestURI())
		mu.Unlock()
		registry.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	if err := errors.Join(err, s.configureRegistry(proxy.URL+registry.Path(), time.Minute)); err != nil {
		return nil, err
	}
	if _, err := s.topicsync(ctx, "sync", counts{add: len(s.names)}); err != nil {
		return nil, err
	}
	requests = nil
	_, err = s.topicsync(ctx, "sync", counts{inSync: len(s.names)})
	return requests, err
}

func (s *stage) configureRegistry(url string, every time.Duration) error {
	if err := s.configure(every); err != nil {
		return err
	}
	text, err := os.ReadFile(s.config)
	return errors.Join(err, os.WriteFile(s.config, fmt.Appendf(text, "    schemaRegistry: {url: %q}\n", url), 0o644))
}

// replayReads takes a 404 for an answer, since a pass asks for what some registries do not have.
func replayReads(ctx context.Context, client *http.Client, host string, requests []string) (time.Duration, error) {
	started := time.Now()
	var group errgroup.Group
	group.SetLimit(registryConnections)
	for _, path := range requests {
		group.Go(func() error {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, host+path, nil)
			if err != nil {
				return err
			}
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if _, err = io.Copy(io.Discard, response.Body); err == nil && response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotFound {
				err = fmt.Errorf("GET %s: %s", path, response.Status)
			}
			return err
		})
	}
	err := group.Wait()
	return time.Since(started), err
}
