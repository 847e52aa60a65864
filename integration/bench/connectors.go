package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"topicsync/integration/internal/servers"
)

const connectorCount = 200

// connectReads is all that an idle pass asks of Connect.
var connectReads = []string{"/", "/connectors?expand=info", "/connectors?expand=status"}

// connectorsIdle times idle passes of run against a bare client that asks Connect the same.
func (b *bench) connectorsIdle(ctx context.Context) error {
	s, stop, err := b.emptyStage(ctx, connectorCount)
	if err != nil {
		return err
	}
	defer stop()
	b.progress.say("starting Kafka Connect")
	connect, err := servers.StartConnect(ctx, s.kafka)
	if err != nil {
		return err
	}
	defer connect.Close()
	if err := s.createConnectors(ctx, connect.URL); err != nil {
		return err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: len(connectReads)}}
	b.progress.say("warming Connect up")
	for range 100 {
		if _, err := replayReads(ctx, client, connect.URL, connectReads); err != nil {
			return err
		}
	}
	var passes, floors []time.Duration
	_, err = s.runController(ctx, func(c *controller) error {
		for round := range b.repeats {
			b.progress.say("round %d of %d", round+1, b.repeats)
			pass, errPass := c.nextIdle()
			took, errFloor := replayReads(ctx, client, connect.URL, connectReads)
			if err := errors.Join(errPass, errFloor); err != nil {
				return err
			}
			passes, floors = append(passes, pass.Took), append(floors, took)
		}
		return nil
	})
	if err != nil {
		return err
	}
	b.addRatio("Idle pass of run, "+showCount(connectorCount)+" connectors", passes, floors, 1.25)
	without, err := s.passesOverNothing(ctx)
	if err == nil {
		b.addRatio("That pass, against one with no Connect", passes, without, noTarget)
	}
	return err
}

// passesOverNothing times what every pass asks of Git and the brokers, which the floor does not.
func (s *stage) passesOverNothing(ctx context.Context) (passes []time.Duration, err error) {
	s.names = nil
	if err := errors.Join(s.newEmptyProject(ctx), s.configure(time.Second)); err != nil {
		return nil, err
	}
	if err := s.repo.define(ctx, 0, ""); err != nil {
		return nil, err
	}
	_, err = s.runController(ctx, func(c *controller) error {
		for range s.repeats {
			pass, err := c.nextIdle()
			if err != nil {
				return err
			}
			passes = append(passes, pass.Took)
		}
		return nil
	})
	return passes, err
}

// createConnectors has the binary create them stopped, so that they take none of the machine's time.
func (s *stage) createConnectors(ctx context.Context, url string) error {
	s.progress.say("creating %s connectors", showCount(len(s.names)))
	if err := errors.Join(s.newEmptyProject(ctx), s.configure(time.Second)); err != nil {
		return err
	}
	config, err := os.ReadFile(s.config)
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.config, fmt.Appendf(config, "    connect: {main: {url: %q}}\n", url), 0o644); err != nil {
		return err
	}
	err = s.repo.commit(ctx, func(stream io.Writer) {
		const form = "kind: Connector\nname: %s\nclass: %s\nstate: stopped\nconfig: {topics: %[1]s, file: %[1]s.txt, tasks.max: 1, errors.tolerance: all}\n"
		for _, name := range s.names {
			importFile(stream, name+".yaml", fmt.Sprintf(form, name, servers.FileSink))
		}
	})
	if err == nil {
		_, err = s.topicsync(ctx, "sync", counts{add: len(s.names)})
	}
	return err
}
