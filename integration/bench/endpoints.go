package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"topicsync/integration/bench/internal/floor"
	"topicsync/integration/internal/servers"
)

// registryConnections is how many requests topicsync has in flight, and so the floor too.
const registryConnections = 8

const connectorCount = 200

// connectReads is all that an idle pass asks of Connect.
var connectReads = []string{"/", "/connectors?expand=info", "/connectors?expand=status"}

// endpointsIdle times idle passes of run against a bare client that replays one's requests to the registry and to Connect.
func (b *bench) endpointsIdle(ctx context.Context) error {
	s, stop, err := b.emptyStage(ctx, b.small)
	if err != nil {
		return err
	}
	defer stop()
	b.progress.say("starting Apicurio Registry and Kafka Connect")
	registry, err := servers.StartRegistry(ctx)
	if err != nil {
		return err
	}
	defer registry.Close()
	connect, err := servers.StartConnect(ctx, s.kafka)
	if err != nil {
		return err
	}
	defer connect.Close()
	requests, err := s.fillEndpoints(ctx, registry, connect.URL)
	if err != nil {
		return err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: registryConnections}}
	replay := func() (time.Duration, error) {
		subjects, errSubjects := replayReads(ctx, client, strings.TrimSuffix(registry.URL, registry.Path()), requests)
		connectors, errConnectors := replayReads(ctx, client, connect.URL, connectReads)
		return subjects + connectors, errors.Join(errSubjects, errConnectors)
	}
	b.progress.say("warming them up")
	var warm time.Duration
	for range 10 {
		if warm, err = replay(); err != nil {
			return err
		}
	}
	if err := s.configureEndpoints(registry.URL, connect.URL, max(4*warm, time.Second)); err != nil {
		return err
	}
	var passes, floors []time.Duration
	_, err = s.runController(ctx, func(c *controller) error {
		passes, floors, err = b.idleRounds(c, replay)
		return err
	})
	if err == nil {
		b.addRatio("Idle pass of run, "+showCount(b.small)+" subjects and "+showCount(connectorCount)+" connectors", passes, floors, 1.25)
	}
	return err
}

// fillEndpoints has the binary create them, and returns what the idle pass that follows asks of the registry.
func (s *stage) fillEndpoints(ctx context.Context, registry *servers.Registry, connectURL string) (requests []string, _ error) {
	s.progress.say("registering %s subjects", showCount(len(s.names)))
	if err := s.newEmptyProject(ctx); err != nil {
		return nil, err
	}
	connectors := floor.Names(connectorCount)
	err := s.repo.commit(ctx, func(stream io.Writer) {
		for i, name := range s.names {
			importFile(stream, name+".yaml", fmt.Sprintf("kind: Schema\nname: %s-value\nfile: %[1]s.avsc\ncompatibility: backward\n", name))
			importFile(stream, name+".avsc", fmt.Sprintf(`{"type": "record", "name": "Event%d", "fields": [{"name": "id", "type": "long"}, {"name": "note", "type": "string"}]}`, i))
		}
		for _, name := range connectors { // stopped, so that they take none of the machine's time
			const form = "kind: Connector\nname: %s\nclass: %s\nstate: stopped\nconfig: {topics: events, file: %[1]s.txt, tasks.max: 1, errors.tolerance: all}\n"
			importFile(stream, "connectors/"+name+".yaml", fmt.Sprintf(form, name, servers.FileSink))
		}
	})
	s.names = slices.Concat(s.names, connectors)
	var mu sync.Mutex
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		requests = append(requests, r.URL.RequestURI())
		mu.Unlock()
		registry.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	if err := errors.Join(err, s.configureEndpoints(proxy.URL+registry.Path(), connectURL, time.Minute)); err != nil {
		return nil, err
	}
	if _, err := s.topicsync(ctx, "sync", counts{add: len(s.names)}); err != nil {
		return nil, err
	}
	requests = nil
	_, err = s.topicsync(ctx, "sync", counts{inSync: len(s.names)})
	return requests, err
}

func (s *stage) configureEndpoints(registry, connect string, every time.Duration) error {
	if err := s.configure(every); err != nil {
		return err
	}
	text, err := os.ReadFile(s.config)
	return errors.Join(err, os.WriteFile(s.config, fmt.Appendf(text, "    schemaRegistry: {url: %q}\n    connect: {main: {url: %q}}\n", registry, connect), 0o644))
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
