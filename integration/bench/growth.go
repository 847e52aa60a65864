package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	"topicsync/gitsource"
	"topicsync/integration/bench/internal/floor"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

const (
	growthRole   = "in-memory"
	growthFactor = 10
	growthLimit  = 12
	growthRounds = 3
	// The percentages of garbage that Go allows by default, and that topicsync does once its heap is large.
	defaultGarbage, binarysGarbage = 100, 15
)

// growthSamples is what the processes of one size took.
type growthSamples struct {
	First, Idle []time.Duration
	peaks       []int64
}

// growth runs the real reconciler and Git mirror against a broker in memory, at two sizes.
func (b *bench) growth(ctx context.Context) error {
	sizes := []int{b.large, growthFactor * b.large}
	samples := make([]growthSamples, len(sizes))
	var measurements []func() (time.Duration, error)
	var largest *repository
	for i, size := range sizes {
		b.progress.say("committing %s definitions", showCount(size))
		repo, err := newRepository(ctx, filepath.Join(b.dir, fmt.Sprint("growth-", size)))
		if err == nil {
			err = repo.define(ctx, size, floor.Initial)
		}
		if err != nil {
			return err
		}
		largest = repo
		measurements = append(measurements, func() (time.Duration, error) { return b.sampleGrowth(ctx, repo, size, defaultGarbage, &samples[i]) })
	}
	span := showCount(sizes[0]) + " to " + showCount(sizes[1])
	if _, err := b.interleave(min(b.repeats, growthRounds), span, measurements...); err != nil {
		return err
	}
	b.addRatio("Growth, "+span+": first pass", samples[1].First, samples[0].First, growthLimit)
	b.addRatio("Growth, "+span+": idle pass", samples[1].Idle, samples[0].Idle, growthLimit)
	from, to := median(samples[0].peaks), median(samples[1].peaks)
	b.add(ratio("Growth, "+span+": peak memory", showBytes(to), showBytes(from), float64(to)/float64(from), growthLimit))

	var paced growthSamples
	if _, err := b.sampleGrowth(ctx, largest, sizes[1], binarysGarbage, &paced); err != nil {
		return err
	}
	b.add(figure{name: "Peak memory, " + showCount(sizes[1]) + " topics, collected as the binary does", measured: showBytes(paced.peaks[0]), target: "≤ 1000 MB", met: paced.peaks[0] <= 1e9})
	return nil
}

func (b *bench) sampleGrowth(ctx context.Context, repo *repository, size, garbage int, all *growthSamples) (time.Duration, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp(b.dir, "growth-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	remote := filepath.Join(dir, "topics.git")
	if err := git(ctx, nil, "clone", "--quiet", "--bare", repo.dir, remote); err != nil {
		return 0, err
	}
	used, output, err := b.execute(ctx, self, growthRole, remote, filepath.Join(dir, "cache"), strconv.Itoa(size), strconv.Itoa(garbage))
	if err != nil {
		return 0, err
	}
	var one growthSamples
	err = json.Unmarshal([]byte(output), &one)
	all.First, all.Idle, all.peaks = append(all.First, one.First...), append(all.Idle, one.Idle...), append(all.peaks, used.Peak)
	return used.Time, err
}

// runInMemory takes a repository, a cache, the number of topics and the percentage of garbage. It prints the
// time of a pass that clones and creates them all, and the mean of some idle ones.
func runInMemory(args []string) error {
	size, errSize := strconv.Atoi(args[2])
	garbage, errGarbage := strconv.Atoi(args[3])
	if err := errors.Join(errSize, errGarbage); err != nil {
		return err
	}
	debug.SetGCPercent(garbage)
	mirror, err := gitsource.Open(gitsource.Config{URL: args[0], CacheDir: args[1]})
	if err != nil {
		return err
	}
	defer mirror.Close()
	reconciler := reconcile.New(reconcile.Config{Git: mirror, BranchPrefix: "topicsync", Holder: "bench", Clusters: []reconcile.Cluster{{
		Name: "bench", Broker: resource.Kafka, Provider: memoryBroker{}, OnDrift: resource.Propose, Discover: reconcile.DiscoverUser,
	}}})
	// These are enough to hold several collections at either size. A few would meet one or none, by chance.
	const idlePasses = 40
	var times []time.Duration
	for want := (reconcile.Summary{Add: size}); len(times) <= idlePasses; want = (reconcile.Summary{InSync: size}) {
		started := time.Now()
		report := reconciler.Sync(context.Background(), reconcile.Options{})
		times = append(times, time.Since(started))
		if report.Summary != want {
			return fmt.Errorf("a pass reported %+v, not %+v: %v", report.Summary, want, report.Problems[:min(3, len(report.Problems))])
		}
	}
	var idle time.Duration
	for _, took := range times[1:] {
		idle += took
	}
	return json.NewEncoder(os.Stdout).Encode(growthSamples{First: times[:1], Idle: []time.Duration{idle / idlePasses}})
}
