package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// This file measures what other people's commits cost.

// adoptingProject is another repository for the small cluster. Its first sync adopts the topics,
// and comes after so many commits before the definitions and so many after them.
func (b *bench) adoptingProject(ctx context.Context, before, after int) (*stage, error) {
	filled, err := b.filledStage(ctx, b.small)
	if err != nil {
		return nil, err
	}
	b.progress.say("making a repository of %s commits", showCount(before+after))
	s := *filled
	if err := s.newEmptyProject(ctx); err != nil {
		return nil, err
	}
	err = errors.Join(s.repo.pad(ctx, before), s.repo.define(ctx, b.small, s.value), s.repo.pad(ctx, after), s.repo.pack(ctx))
	if err == nil {
		_, err = s.topicsync(ctx, "sync", counts{adoptOrRelease: b.small})
	}
	return &s, err
}

// pad adds commits that each change a file outside the definitions.
func (r *repository) pad(ctx context.Context, commits int) error {
	var stream bytes.Buffer
	for i := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter other <other@localhost> %d +0000\ndata 5\nWork\n", time.Now().Unix())
		if i == 0 && r.commits > 0 {
			stream.WriteString("from refs/heads/main^0\n")
		}
		r.commits++
		importFile(&stream, fmt.Sprintf("app/part-%d.txt", i%20), fmt.Sprint("version ", r.commits))
	}
	return git(ctx, stream.Bytes(), "--git-dir", r.dir, "fast-import", "--quiet")
}

// pack leaves the repository as a host's housekeeping would.
func (r *repository) pack(ctx context.Context) error {
	return git(ctx, nil, "--git-dir", r.dir, "gc", "--quiet")
}

// history times the command against an idle sync, and then the status page.
func (b *bench) history(ctx context.Context) error {
	for _, commits := range []int{200, 100_000} {
		s, err := b.adoptingProject(ctx, 0, commits)
		if err != nil {
			return err
		}
		times, err := b.interleave(b.repeats, showCount(commits)+" commits",
			func() (time.Duration, error) { return s.timeTopicsync(ctx, "sync", counts{inSync: b.small}) },
			func() (time.Duration, error) {
				used, output, err := s.execute(ctx, filepath.Join(s.bin, "topicsync"), "history", "--config", s.config)
				if credited := strings.Count(output, "by bench"); err == nil && credited != b.small {
					err = fmt.Errorf("history credited %d adoptions to their commit, not %d", credited, b.small)
				}
				return used.Time, err
			},
		)
		if err != nil {
			return err
		}
		b.addRatio(fmt.Sprintf("History of %s topics after %s other commits", showCount(b.small), showCount(commits)), times[1], times[0], 3)
		took, err := s.timePages(ctx, map[string]string{"/": "adopt"})
		if err != nil {
			return err
		}
		b.add(figure{name: "The status page, same repository", measured: showTime(took), target: "< 100 ms", met: took < 100*time.Millisecond})
	}
	return nil
}

// cold times a plan with no cache, with and without a long history behind the definitions.
func (b *bench) cold(ctx context.Context) error {
	const commits = 50_000
	var plans []func() (time.Duration, error)
	for _, before := range []int{0, commits} {
		s, err := b.adoptingProject(ctx, before, 0)
		if err != nil {
			return err
		}
		// A commit since the record was written makes the plan ask what has happened in between.
		if err := errors.Join(s.repo.pad(ctx, 3), s.repo.define(ctx, 1, s.newValue())); err != nil {
			return err
		}
		plans = append(plans, func() (time.Duration, error) {
			if err := os.RemoveAll(filepath.Join(filepath.Dir(s.config), "cache")); err != nil {
				return 0, err
			}
			return s.timeTopicsync(ctx, "plan", counts{change: 1, inSync: b.small - 1})
		})
	}
	times, err := b.interleave(b.repeats, "no cache", plans...)
	if err == nil {
		b.addRatio("A plan with no cache, after "+showCount(commits)+" commits", times[1], times[0], 2)
	}
	return err
}

// removal times the plan of removing definitions by a merge commit, against the same by a plain one.
func (b *bench) removal(ctx context.Context) error {
	const commits, behind = 10_000, 100
	removed := b.small * 3 / 10
	var plans []func() (time.Duration, error)
	for _, merges := range []bool{false, true} {
		s, err := b.adoptingProject(ctx, 0, commits)
		if err != nil {
			return err
		}
		remove := func(stream io.Writer) {
			for path := range definitions(removed, s.value) {
				fmt.Fprintf(stream, "D %s\n", path)
			}
		}
		if merges {
			err = s.repo.merge(ctx, behind, remove)
		} else {
			err = s.repo.commit(ctx, remove)
		}
		if err != nil {
			return err
		}
		plan := func() (time.Duration, error) {
			return s.timeTopicsync(ctx, "plan", counts{adoptOrRelease: removed, inSync: b.small - removed})
		}
		if _, err := plan(); err != nil { // fetches it
			return err
		}
		plans = append(plans, plan)
	}
	times, err := b.interleave(b.repeats, "removing", plans...)
	if err == nil {
		b.addRatio(fmt.Sprintf("Removing %d definitions by a merge commit, %s commits", removed, showCount(commits)), times[1], times[0], 2)
	}
	return err
}

// merge makes the changes on a branch that starts so many commits behind, and merges that.
func (r *repository) merge(ctx context.Context, behind int, changes func(stream io.Writer)) error {
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "commit refs/heads/side\ncommitter bench <bench@localhost> %d +0000\ndata 7\nRemove\nfrom refs/heads/main~%d\n", time.Now().Unix(), behind)
	changes(&stream)
	if err := git(ctx, stream.Bytes(), "--git-dir", r.dir, "fast-import", "--quiet"); err != nil {
		return err
	}
	return r.commit(ctx, func(stream io.Writer) {
		fmt.Fprintln(stream, "merge refs/heads/side^0")
		changes(stream)
	})
}
