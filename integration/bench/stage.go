package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"topicsync/integration/bench/internal/floor"
	"topicsync/integration/internal/servers"
)

// stage is a Kafka of its own, with a repository and a configuration that define its topics.
type stage struct {
	*bench
	kafka   *servers.Kafka
	address string
	client  *floor.Client
	names   []string

	repo   *repository
	config string
	// value is what the definitions say for floor.Varied; issued counts the values handed out.
	value  string
	issued int
	// filled is what the sync that created the topics took.
	filled usage
	// fastestRead is the floor's best time so far.
	fastestRead time.Duration
}

// filledStage returns the run's one cluster of that size, which the binary fills at first use.
func (b *bench) filledStage(ctx context.Context, size int) (*stage, error) {
	if s := b.stages[size]; s != nil {
		return s, nil
	}
	s, stop, err := b.emptyStage(ctx, size)
	if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, stop)
	if err := s.newProject(ctx); err != nil {
		return nil, err
	}
	b.progress.say("creating %s topics in one commit", showCount(size))
	if s.filled, err = s.topicsync(ctx, "sync", counts{add: size}); err != nil {
		return nil, err
	}
	b.progress.say("waiting for Kafka to finish creating %s topics", showCount(size))
	if err := s.client.Drain(ctx); err != nil {
		return nil, err
	}
	b.stages[size] = s
	return s, s.warmUp(ctx)
}

// warmUp reads until Java has had the chance to compile the broker's side of it.
func (s *stage) warmUp(ctx context.Context) error {
	const topicsRead = 20_000
	s.progress.say("warming Kafka up")
	for range min(max(topicsRead/len(s.names), 2), 20) {
		if _, err := s.timeWarmFloor(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) emptyStage(ctx context.Context, size int) (s *stage, stop func(), err error) {
	return b.stageOn(ctx, size, servers.KafkaOptions{Heap: "2g", Properties: map[string]string{"num.network.threads": "3"}})
}

func (b *bench) stageOn(ctx context.Context, size int, options servers.KafkaOptions) (s *stage, stop func(), err error) {
	b.progress.say("starting Kafka")
	// The tests' broker has one network thread and no optimising compiler. A slow
	// broker would hide our own time, so this one has the defaults of Kafka and Java.
	if err := os.Setenv("_JAVA_OPTIONS", "-XX:TieredStopAtLevel=4"); err != nil {
		return nil, nil, err
	}
	kafka, err := servers.StartKafka(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	s = &stage{bench: b, kafka: kafka, address: kafka.Addresses[0], names: floor.Names(size)}
	if s.client, err = floor.New(s.address); err != nil {
		kafka.Close()
		return nil, nil, err
	}
	return s, func() {
		s.client.Close()
		kafka.Close()
	}, nil
}

// newProject starts again from one commit of definitions, with no record and no cache.
func (s *stage) newProject(ctx context.Context) error {
	if err := s.newEmptyProject(ctx); err != nil {
		return err
	}
	s.value = floor.Initial
	return s.repo.define(ctx, len(s.names), s.value)
}

func (s *stage) newEmptyProject(ctx context.Context) error {
	dir, err := os.MkdirTemp(s.dir, "project-")
	if err != nil {
		return err
	}
	if s.repo, err = newRepository(ctx, filepath.Join(dir, "topics.git")); err != nil {
		return err
	}
	s.config = filepath.Join(dir, "topicsync.yaml")
	return s.configure(time.Minute)
}

// configure leaves all else at its default, discovery included.
func (s *stage) configure(every time.Duration) error {
	const form = "repo: {url: %q}\ncacheDir: %q\nlisten: \"off\"\nschedule: \"@every %dms\"\nclusters:\n  bench:\n    kafka: {brokers: [%q]}\n"
	cache := filepath.Join(filepath.Dir(s.config), "cache")
	return os.WriteFile(s.config, fmt.Appendf(nil, form, s.repo.dir, cache, every.Milliseconds(), s.address), 0o644)
}

// newValue returns a value for floor.Varied that no topic has had.
func (s *stage) newValue() string {
	s.issued++
	return strconv.Itoa(2_000_000 + s.issued)
}

// counts is what a pass must report for its time to count.
type counts struct{ add, change, adoptOrRelease, inSync int }

var number = regexp.MustCompile(`\d+`)

// matches reads a summary line: added, changed, destroyed, any adopted or released, drifted, blocked, in sync.
func (c counts) matches(summary string) bool {
	found := strings.Join(number.FindAllString(strings.ReplaceAll(summary, ",", ""), -1), " ")
	if c.adoptOrRelease > 0 {
		return found == fmt.Sprint(c.add, c.change, 0, c.adoptOrRelease, 0, 0, c.inSync)
	}
	return found == fmt.Sprint(c.add, c.change, 0, 0, 0, c.inSync)
}

// topicsync runs a command as a user would, and checks its summary line.
func (s *stage) topicsync(ctx context.Context, command string, want counts) (usage, error) {
	used, output, err := s.execute(ctx, filepath.Join(s.bin, "topicsync"), command, "--config", s.config)
	if err != nil {
		return used, err
	}
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if summary := lines[len(lines)-1]; !want.matches(summary) {
		return used, fmt.Errorf("topicsync %s should have reported %+v, and said: %s", command, want, summary)
	}
	return used, nil
}

// timeTopicsync and timeFloor return measurements of whole processes.
func (s *stage) timeTopicsync(ctx context.Context, command string, want counts) (time.Duration, error) {
	used, err := s.topicsync(ctx, command, want)
	return used.Time, err
}

func (s *stage) timeFloor(ctx context.Context, work, value string) (time.Duration, error) {
	used, _, err := s.execute(ctx, filepath.Join(s.bin, "floor"), "-broker", s.address, "-topics", strconv.Itoa(len(s.names)), "-value", value, work)
	return used.Time, err
}

// timeWarmFloor reads every topic from this process, over a connection that is open already.
func (s *stage) timeWarmFloor(ctx context.Context) (time.Duration, error) {
	started := time.Now()
	err := s.client.Check(ctx, s.names)
	took := time.Since(started)
	if s.fastestRead == 0 || took < s.fastestRead {
		s.fastestRead = took
	}
	return took, err
}
