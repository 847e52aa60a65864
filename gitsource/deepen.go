package gitsource

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/remote"
	"topicsync/gitsource/internal/store"
)

// A walk into history gets firstDepth commits, and then growth times as many as it has come.
const (
	firstDepth = 16
	growth     = 4
)

// Deepen makes a commit and its files available, and some of the history before
// it: the more, the further a walk has come to reach it. It does nothing if the
// commit is there. It returns ErrNotFound only if the remote cannot give the
// commit, and then does not ask again until a branch has moved.
func (m *Mirror) Deepen(ctx context.Context, commit string) error {
	id, err := parseID(commit)
	if err != nil {
		return err
	}
	var absent map[plumbing.Hash]bool // for the refs as they were before asking
	var known bool
	err = m.reading(ctx, func() error {
		absent, known = m.absent, m.absent[id]
		_, err := m.commit(id)
		return err
	})
	if known || !errors.Is(err, ErrNotFound) {
		return err
	}
	return m.explore(ctx, func(s *remote.Session) error { return m.deepen(s, id) }, func() error {
		_, err := m.commit(id)
		if errors.Is(err, ErrNotFound) {
			absent[id] = true
		}
		return err
	})
}

// explore downloads what is not a tip of our branches, and then reads under the
// mirror's lock. What read finds missing was not given: it has not been wiped since.
func (m *Mirror) explore(ctx context.Context, download func(*remote.Session) error, read func() error) error {
	if err := m.exploring.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.exploring.Release(1)
	return m.repairing(ctx, func(generation int64) error {
		if err := m.remote.Fetch(ctx, download); err != nil {
			return fmt.Errorf("fetching %s: %w", m.remote, err)
		}
		return m.intact(func() error {
			if m.generation.Load() != generation {
				return store.ErrDamaged
			}
			if err := m.setRefs(m.refs); err != nil {
				return err
			}
			return read()
		})
	})
}

// deepen returns nil without the commit only if the remote cannot give it.
func (m *Mirror) deepen(s *remote.Session, id plumbing.Hash) error {
	line, err := m.lineTo(s, id)
	if err != nil || m.has(id) {
		return err
	}
	depth := max(firstDepth, growth*line.length)
	if line.length > 0 {
		// From the start of the line, one download also takes in the branches that were merged into it.
		err := m.download(s, []plumbing.Hash{line.start}, depth, line.end)
		if m.has(id) || err != nil && !errors.Is(err, remote.ErrRefused) {
			return err
		}
	}
	if settled, err := m.askByID(s, id, depth); settled {
		return err
	}
	return m.search(s, func() bool { return m.has(id) }, true)
}

// askByID is not settled if the server may have the object, but gives it only as part of a ref's history.
func (m *Mirror) askByID(s *remote.Session, id plumbing.Hash, depth int) (settled bool, err error) {
	if !s.MayWant(id) {
		return false, nil
	}
	switch err := m.download(s, []plumbing.Hash{id}, depth); {
	case errors.Is(err, remote.ErrRefused):
		return errors.Is(err, remote.ErrAbsent), nil
	default:
		return true, err
	}
}

// A line is a chain of commits in the store, from child to parent.
type line struct {
	start, end plumbing.Hash
	length     int
}

// lineTo returns the shortest line that ends in a child of the commit, and
// starts where the server can be asked to. It is zero if there is none.
func (m *Mirror) lineTo(s *remote.Session, id plumbing.Hash) (line, error) {
	m.mu.Lock()
	borders, starts := m.store.Borders(id), append(m.tips(), m.store.Heads()...)
	m.mu.Unlock()
	if !borders {
		return line{}, nil
	}
	starts = slices.DeleteFunc(starts, func(start plumbing.Hash) bool { return !s.MayWant(start) })
	found, _, err := m.nearestGap(starts, func(missing plumbing.Hash, _ int) bool { return missing == id })
	return found, err
}

// nearestGap walks back from the starts, side by side, to the first missing commit
// that is wanted. It returns the line that leads there, which is empty for a start.
func (m *Mirror) nearestGap(starts []plumbing.Hash, wanted func(missing plumbing.Hash, distance int) bool) (line, bool, error) {
	type step struct {
		id  plumbing.Hash
		via line
	}
	var queue []step
	for _, id := range starts {
		queue = append(queue, step{id, line{start: id}})
	}
	for seen := map[plumbing.Hash]bool{}; len(queue) > 0; queue = queue[1:] {
		id, via := queue[0].id, queue[0].via
		if seen[id] {
			continue
		}
		seen[id] = true
		m.mu.Lock() // for each commit, so that a long walk holds up no reader
		parents, err := m.store.Parents(id)
		m.mu.Unlock()
		if missing := errors.Is(err, store.ErrMissing); missing && wanted(id, via.length) {
			return via, true, nil
		} else if err != nil && !missing {
			return line{}, false, err
		}
		for _, parent := range parents {
			queue = append(queue, step{parent, line{via.start, id, via.length + 1}})
		}
	}
	return line{}, false, nil
}
