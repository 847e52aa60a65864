package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"topicsync/reconcile"
)

// controller is a running "topicsync run", followed through its log.
type controller struct {
	metered
	log   *io.PipeReader
	lines *bufio.Scanner
	size  int
}

// finishedPass is the log's line about a pass.
type finishedPass struct {
	Time    time.Time
	Msg     string
	Level   string
	Took    time.Duration
	Summary reconcile.Summary
}

func (p finishedPass) started() time.Time { return p.Time.Add(-p.Took) }

// withController calls use once the first pass, which parses everything, is
// over. The schedule leaves room between passes for the floor's read.
func (s *stage) withController(ctx context.Context, use func(*controller) error) (usage, error) {
	if err := s.configure(max(3*s.fastestRead, time.Second)); err != nil {
		return usage{}, err
	}
	return s.runController(ctx, use)
}

// runController is withController for the configuration as it stands.
func (s *stage) runController(ctx context.Context, use func(*controller) error) (_ usage, err error) {
	s.progress.say("starting the controller on %s topics", showCount(len(s.names)))
	reader, writer := io.Pipe()
	c := &controller{log: reader, lines: bufio.NewScanner(reader), size: len(s.names)}
	c.metered, err = s.start(ctx, nil, writer, filepath.Join(s.bin, "topicsync"), "run", "--config", s.config, "--log-format", "json", "--log-level", "debug")
	if err != nil {
		return usage{}, err
	}
	go func() { writer.CloseWithError(c.Wait()) }()
	if _, err = c.nextIdle(); err == nil {
		err = use(c)
	}
	used, errStop := c.stop()
	return used, errors.Join(err, errStop)
}

// nextIdle waits for a pass, which must find every topic in sync.
func (c *controller) nextIdle() (finishedPass, error) {
	pass, err := c.nextPass()
	if err == nil && pass.Summary != (reconcile.Summary{InSync: c.size}) {
		err = fmt.Errorf("a pass that should be idle reported %+v", pass.Summary)
	}
	return pass, err
}

// nextChange waits for a pass that is not idle, which must change one topic.
func (c *controller) nextChange() (finishedPass, error) {
	for {
		switch pass, err := c.nextPass(); {
		case err != nil, pass.Summary == reconcile.Summary{Change: 1, InSync: c.size - 1}:
			return pass, err
		case pass.Summary != reconcile.Summary{InSync: c.size}:
			return pass, fmt.Errorf("a pass that should change one topic reported %+v", pass.Summary)
		}
	}
}

func (c *controller) nextPass() (finishedPass, error) {
	for c.lines.Scan() {
		var line finishedPass
		if err := json.Unmarshal(c.lines.Bytes(), &line); err != nil || line.Level == "ERROR" {
			return line, fmt.Errorf("topicsync run logged: %s", c.lines.Bytes())
		}
		if line.Msg == "pass finished" {
			return line, nil
		}
	}
	return finishedPass{}, errors.Join(errors.New("topicsync run ended early"), c.lines.Err())
}

func (c *controller) stop() (usage, error) {
	go func() { _, _ = io.Copy(io.Discard, c.log) }() // so that it can log its exit
	if err := c.Terminate(); err != nil {
		return usage{}, err
	}
	return c.usage()
}

// idleRounds times the controller's next idle passes, and the floor after each.
func (b *bench) idleRounds(c *controller, timeFloor func() (time.Duration, error)) (passes, floors []time.Duration, _ error) {
	for round := range b.repeats {
		b.progress.say("round %d of %d", round+1, b.repeats)
		pass, errPass := c.nextIdle()
		took, errFloor := timeFloor()
		if err := errors.Join(errPass, errFloor); err != nil {
			return nil, nil, err
		}
		passes, floors = append(passes, pass.Took), append(floors, took)
	}
	return passes, floors, nil
}
