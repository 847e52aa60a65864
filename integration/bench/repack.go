package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
)

// repackCommits is past the 200 packs at which the cache is tidied.
const repackCommits = 220

// repack gives a controller a commit for each pass, and counts the bytes of the packs
// that it downloads. What is new is what a git fetch after each commit downloads.
func (b *bench) repack(ctx context.Context) error {
	s, err := b.servedStage(ctx)
	if err != nil {
		return err
	}
	if err := s.gitFetch(ctx); err != nil {
		return err
	}
	if _, err := s.runController(ctx, func(c *controller) error {
		s.ourPacks.Store(0)
		s.gitPacks.Store(0)
		for round := range repackCommits {
			b.progress.say("commit %d of %d", round+1, repackCommits)
			if err := s.repackRound(ctx, c, round); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	packs, err := filepath.Glob(filepath.Join(filepath.Dir(s.config), "cache", "git", "git", "*", "*", "*.pack"))
	if err != nil || len(packs) == 0 || len(packs) >= repackCommits {
		return fmt.Errorf("the cache should have been tidied, and has %d packs", len(packs))
	}
	b.addTraffic(fmt.Sprintf("Downloaded by run over %d commits", repackCommits), s.ourPacks.Load(), s.gitPacks.Load(), 1.5)
	return nil
}

// repackRound edits a comment in one definition, and has the controller and Git fetch that.
func (s *served) repackRound(ctx context.Context, c *controller, round int) error {
	before := s.ourPacks.Load()
	err := s.repo.commit(ctx, func(stream io.Writer) {
		for path, text := range definitions(1, s.value) {
			importFile(stream, path, fmt.Sprintf("%s# Edit %d\n", text, round))
		}
	})
	for err == nil && s.ourPacks.Load() == before {
		_, err = c.nextIdle()
	}
	return errors.Join(err, s.gitFetch(ctx))
}
