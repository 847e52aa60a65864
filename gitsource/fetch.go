package gitsource

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/remote"
)

// maxCatchUp is about how many new commits of a branch a shallow fetch brings unasked.
const maxCatchUp = 1024

// Fetch brings the tracked branch and our own branches up to date, as of one moment.
//
// A shallow mirror gets only the tip of a branch that is new to it. Of one that
// has moved it gets the new commits along first parents, up to about a thousand.
func (m *Mirror) Fetch(ctx context.Context) (Refs, error) {
	if err := m.network.Acquire(ctx, maxPushes); err != nil {
		return Refs{}, err
	}
	defer m.network.Release(maxPushes)
	m.mergePacks(ctx)
	return m.fetch(ctx)
}

// fetch is Fetch for a caller that holds all of the network.
func (m *Mirror) fetch(ctx context.Context) (Refs, error) {
	before, _ := m.Cached()
	var refs Refs
	var unusable error
	err := m.remote.Fetch(ctx, func(s *remote.Session) error {
		if err := m.listBranches(s, before.Tracked); err != nil {
			return err
		}
		if refs, unusable = m.selectRefs(s); unusable != nil {
			return nil //nolint:nilerr // a second try would not help
		}
		return m.update(s, before, refs)
	})
	if err != nil {
		return Refs{}, fmt.Errorf("fetching %s: %w", m.remote, err)
	} else if unusable != nil {
		return Refs{}, unusable
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.damaged && m.life.Err() == nil {
		m.damaged = false
		m.generation.Add(1)
	}
	if err := m.setRefs(refs); err != nil {
		return Refs{}, err
	}
	return refs.clone(), nil
}

// A move is a branch's new tip, and the one that the store had.
type move struct{ from, to plumbing.Hash }

func (m *Mirror) update(s *remote.Session, before, after Refs) error {
	m.mu.Lock()
	if !s.CanCut() && len(m.store.Edge()) > 0 {
		m.wipe(errors.New("the server no longer gives a part of the history"))
	}
	if m.listed = nil; !s.GivesByID() {
		m.listed = s.Refs
	}
	var wants, near []plumbing.Hash
	var moves []move
	for _, branch := range slices.Sorted(maps.Keys(after.Tips)) {
		from, to := plumbing.NewHash(before.Tips[branch]), plumbing.NewHash(after.Tips[branch])
		if wants = append(wants, to); m.store.Has(from) && !m.store.Has(to) {
			near, moves = append(near, from), append(moves, move{from, to})
		}
	}
	lost := m.damaged
	m.mu.Unlock()
	// Any more depth could reach behind the edge, by way of an old branch that was merged.
	if err := m.download(s, wants, 1, near...); err != nil {
		return err
	}
	if lost {
		m.restore(s)
	}
	return m.catchUp(s, moves)
}

// catchUp deepens the branches that have moved by more than one commit, until each meets its old tip.
func (m *Mirror) catchUp(s *remote.Session, moves []move) error {
	for depth := growth; m.shallow && len(moves) > 0 && depth <= maxCatchUp; depth *= growth {
		var wants []plumbing.Hash
		moves = slices.DeleteFunc(moves, func(one move) bool { return !m.hasGap(one) })
		for _, one := range moves {
			wants = append(wants, one.to)
		}
		if err := m.download(s, wants, depth); err != nil {
			return err
		}
	}
	return nil
}

// hasGap says whether a commit is missing between a move's ends. One that is older
// than the old tip shows that the branch was rewritten, and will never lead to it.
func (m *Mirror) hasGap(one move) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	old, err := m.peek(one.from)
	if err != nil {
		return false
	}
	for id, steps := one.to, 0; id != one.from && steps < maxCatchUp; steps++ {
		commit, err := m.peek(id)
		if err != nil || len(commit.ParentHashes) == 0 || commit.Committer.When.Before(old.Committer.When) {
			return errors.Is(err, ErrNotFound)
		}
		id = commit.ParentHashes[0]
	}
	return false
}
