package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"topicsync/integration/bench/internal/floor"
)

// topicctl times that tool on the small cluster, if it is on the PATH.
func (b *bench) topicctl(ctx context.Context) error {
	program, _ := exec.LookPath("topicctl")
	if program == "" {
		b.add(figure{name: "topicctl", measured: "not on the PATH"})
		return nil
	}
	s, err := b.filledStage(ctx, b.small)
	if err != nil {
		return err
	}
	arguments, err := s.topicctlFiles(s.value)
	if err != nil {
		return err
	}
	times, err := b.interleave(b.slowRepeats(), "check",
		func() (time.Duration, error) { return s.timeFloor(ctx, "check", "") },
		func() (time.Duration, error) {
			used, _, err := b.execute(ctx, slices.Concat([]string{program, "check"}, arguments)...)
			if err != nil && strings.Contains(err.Error(), "Check failed for") {
				// It takes Kafka 4's cluster-wide min.insync.replicas for a difference on every topic.
				return used.Time, nil
			}
			return used.Time, err
		},
	)
	if err != nil {
		return err
	}
	b.addRatio("topicctl check, "+showCount(b.small)+" topics", times[1], times[0], noTarget)

	times, err = b.interleave(1, "apply",
		func() (time.Duration, error) { return s.timeFloorChange(ctx) },
		func() (time.Duration, error) { return s.timeTopicctlChange(ctx, program) },
	)
	if err != nil {
		return err
	}
	b.addRatio("topicctl apply, change "+showCount(b.small)+" topics", times[1], times[0], noTarget)
	return nil
}

func (s *stage) timeTopicctlChange(ctx context.Context, program string) (time.Duration, error) {
	value := s.newValue()
	arguments, err := s.topicctlFiles(value)
	if err != nil {
		return 0, err
	}
	used, _, err := s.execute(ctx, slices.Concat([]string{program, "apply", "--skip-confirm", "--sleep-loop-duration", "5ms"}, arguments)...)
	if err == nil {
		err = s.client.Await(ctx, s.names, value, time.Second)
	}
	return used.Time, errors.Join(err, s.undo(ctx))
}

// topicctlFiles writes the topics in topicctl's format, and returns the arguments that name them.
func (s *stage) topicctlFiles(value string) ([]string, error) {
	dir, err := os.MkdirTemp(s.dir, "topicctl-")
	if err != nil {
		return nil, err
	}
	const place = "environment: bench, region: local"
	cluster := filepath.Join(dir, "cluster.yml")
	err = os.WriteFile(cluster, fmt.Appendf(nil, "meta: {name: bench, %s}\nspec: {bootstrapAddrs: [%q]}\n", place, s.address), 0o644)
	for _, name := range s.names {
		text := fmt.Appendf(nil, "meta: {name: %s, cluster: bench, %s}\nspec:\n  partitions: 1\n  replicationFactor: 1\n  placement: {strategy: any}\n  settings:\n", name, place)
		for _, setting := range floor.Settings(value) {
			text = fmt.Appendf(text, "    %s: %q\n", setting[0], setting[1])
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name+".yaml"), text, 0o644))
	}
	return []string{"--cluster-config", cluster, filepath.Join(dir, "*.yaml")}, err
}
