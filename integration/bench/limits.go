package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"topicsync/integration/bench/internal/floor"
)

const (
	refusalTime   = time.Second
	refusalMemory = 200 * megabyte
)

// An excess is files that are past one limit, and the words that must refuse them.
type excess struct {
	name, refusal string
	files         iter.Seq2[string, string]
}

var excesses = []excess{
	{"a file of 33 MiB", "limit of 32 MiB", oneFile("", "# Sixteen bytes\n", 33<<16)},
	{"a file of 256 MiB", "limit of 32 MiB", oneFile("", "# Sixteen bytes\n", 256<<16)},
	{"250,001 documents", "more than 250000 documents", oneFile("", "---\nkind: Topic\nname: orders\n", 250_001)},
	{"10 million values", "limit of about 200000 keys and values", oneFile("clusters: [", "a, ", 10_000_000)},
	{"30 million levels", "more than 64 levels", oneFile("config: ", "[", 30_000_000)},
	{"aliases for 10^12 values", "more than 2000000 keys and values", oneFile(aliasBomb(), "", 0)},
	{"250,001 files", "the limit is 250000", definitions(250_001, floor.Initial)},
}

func oneFile(start, repeated string, times int) iter.Seq2[string, string] {
	return func(yield func(path, text string) bool) {
		yield("excess.yaml", "kind: Topic\nname: excess\n"+start+strings.Repeat(repeated, times))
	}
}

func aliasBomb() string {
	text := "x-0: &a0 [a, a, a, a, a, a, a, a, a, a]\n"
	for level := 1; level < 12; level++ {
		text += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d, ", level-1), 10))
	}
	return text
}

// limits shows what a refusal costs past each limit, in a folder and in a repository.
func (b *bench) limits(ctx context.Context) error {
	s, stop, err := b.emptyStage(ctx, 1)
	if err != nil {
		return err
	}
	defer stop()
	for _, e := range excesses {
		b.progress.say("writing %s", e.name)
		if err := errors.Join(b.refuseFolder(ctx, e), s.refuseCommits(ctx, e, e.importFiles)); err != nil {
			return err
		}
	}
	// Only Git can name one folder many times over.
	vast := excess{name: "100 million files", refusal: "more than 500000 files and folders"}
	return s.refuseCommits(ctx, vast, copies("topics-0", "a", 500), copies("a", "b", 500), copies("b", "c", 400))
}

func (e excess) importFiles(stream io.Writer) {
	for path, text := range e.files {
		importFile(stream, path, text)
	}
}

// writeFiles makes each further file in a folder a hard link to the first. Only
// their number matters, and a disk can take a minute to free so many real ones.
func (e excess) writeFiles(dir string) (err error) {
	var first string
	for path, text := range e.files {
		if path = filepath.Join(dir, path); filepath.Dir(path) == filepath.Dir(first) {
			err = os.Link(first, path)
		} else {
			first, err = path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copies(folder, into string, count int) func(io.Writer) {
	return func(stream io.Writer) {
		for i := range count {
			fmt.Fprintf(stream, "C %s %s/%d\n", folder, into, i)
		}
	}
}

func (b *bench) refuseFolder(ctx context.Context, e excess) error {
	dir := filepath.Join(b.dir, "excess")
	defer os.RemoveAll(dir)
	if err := e.writeFiles(dir); err != nil {
		return err
	}
	return b.addRefusal(e, "validate", true, func() (usage, error) { return b.refuse(ctx, e, "validate", dir) })
}

// refuseCommits adds the commits to a repository of one topic that is in sync.
func (s *stage) refuseCommits(ctx context.Context, e excess, commits ...func(io.Writer)) error {
	if err := s.newProject(ctx); err != nil {
		return err
	}
	defer os.RemoveAll(filepath.Dir(s.config))
	if _, _, err := s.execute(ctx, filepath.Join(s.bin, "topicsync"), "sync", "--config", s.config); err != nil {
		return err
	}
	for _, changes := range commits {
		if err := s.repo.commit(ctx, changes); err != nil {
			return err
		}
	}
	// This one has no target, since it measures the download too, and the Git that sends it.
	err := s.addRefusal(e, "sync, empty cache", false, func() (usage, error) {
		if err := os.RemoveAll(filepath.Join(filepath.Dir(s.config), "cache")); err != nil {
			return usage{}, err
		}
		return s.refuse(ctx, e, "sync", "--config", s.config)
	})
	return errors.Join(err, s.addRefusal(e, "plan, warm cache", true, func() (usage, error) { return s.refuse(ctx, e, "plan", "--config", s.config) }))
}

// refuse runs a command that must fail, and name the limit.
func (b *bench) refuse(ctx context.Context, e excess, args ...string) (usage, error) {
	var output bytes.Buffer
	m, err := b.start(ctx, &output, &output, append([]string{filepath.Join(b.bin, "topicsync")}, args...)...)
	if err != nil {
		return usage{}, err
	}
	used, err := m.usage()
	if err == nil && (used.ExitCode != 1 || !strings.Contains(output.String(), e.refusal)) {
		err = fmt.Errorf("given %s, topicsync %s should have exited 1 with %q, and exited %d with: %s", e.name, args[0], e.refusal, used.ExitCode, tail(output.String()))
	}
	return used, err
}

// addRefusal shows the median time and the highest peak.
func (b *bench) addRefusal(e excess, how string, hasTarget bool, measure func() (usage, error)) error {
	var peak int64
	times, err := b.interleave(b.slowRepeats(), e.name+": "+how, func() (time.Duration, error) {
		used, err := measure()
		peak = max(peak, used.Peak)
		return used.Time, err
	})
	if err != nil {
		return err
	}
	took := median(times[0])
	f := figure{name: "Refusing " + e.name + ": " + how, measured: showTime(took) + ", " + showBytes(peak)}
	if hasTarget {
		f.target, f.met = "≤ "+showTime(refusalTime)+", "+showBytes(refusalMemory), took <= refusalTime && peak <= refusalMemory
	}
	b.add(f)
	return nil
}
