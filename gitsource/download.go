package gitsource

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/remote"
	"topicsync/gitsource/internal/store"
)

// maxHeads is how many commits that no branch names are offered as ours. The server reads the tree of each.
const maxHeads = 32

var errNotSent = errors.New("the server did not send it")

// download adds commits to the store, each with depth commits of its history, or
// with all of it unless the mirror is shallow. Near are commits that resemble them.
func (m *Mirror) download(s *remote.Session, wants []plumbing.Hash, depth int, near ...plumbing.Hash) error {
	order, generation := m.order(s, wants, depth, near)
	if len(order.Wants) == 0 {
		return nil
	}
	err := m.receive(s, order, generation)
	if errors.Is(err, store.ErrNoBase) || errors.Is(err, errNotSent) {
		// The server took us to have more than we can read.
		order.Haves, order.Edge = nil, nil
		err = m.receive(s, order, generation)
	}
	return err
}

func (m *Mirror) order(s *remote.Session, wants []plumbing.Hash, depth int, near []plumbing.Hash) (order remote.Order, generation int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shallow && s.CanCut() {
		order.Depth = depth
	}
	order.Wants = slices.Clone(wants)
	plumbing.HashesSort(order.Wants)
	order.Wants = slices.Compact(order.Wants)
	edge := m.store.Edge()
	if len(edge) > 0 && !s.CanCut() {
		return order, m.generation.Load() // told of any commit, it would leave out what is behind the edge
	}
	if order.Depth <= 1 {
		order.Wants = slices.DeleteFunc(order.Wants, m.store.Has)
	}
	if len(order.Wants) > 0 {
		order.Edge, order.Haves = edge, m.haves(near, order.Depth)
	}
	return order, m.generation.Load()
}

// haves starts with the likeliest bases for deltas, as the server tries only the first few. The caller holds mu.
func (m *Mirror) haves(near []plumbing.Hash, depth int) []plumbing.Hash {
	heads := m.store.Heads()
	haves := slices.Concat(near, m.tips(), heads[:min(len(heads), maxHeads)])
	if depth > 1 {
		return m.store.Behind(append(haves, m.store.Edge()...))
	}
	seen := map[plumbing.Hash]bool{}
	return slices.DeleteFunc(haves, func(id plumbing.Hash) (drop bool) {
		drop, seen[id] = seen[id] || !m.store.Has(id), true
		return drop
	})
}

// tips returns the branches' commits, the tracked one's first. The caller holds mu.
func (m *Mirror) tips() []plumbing.Hash {
	tips := []plumbing.Hash{plumbing.NewHash(m.refs.Head())}
	for _, branch := range slices.Sorted(maps.Keys(m.refs.Tips)) {
		tips = append(tips, plumbing.NewHash(m.refs.Tips[branch]))
	}
	return slices.DeleteFunc(tips, func(id plumbing.Hash) bool { return !m.store.Has(id) })
}

func (m *Mirror) receive(s *remote.Session, order remote.Order, generation int64) error {
	pack, err := m.store.Receive(func(w io.Writer) error { return s.Download(order, w) }, func(id plumbing.Hash) (store.Object, error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.store.Get(id, math.MaxInt64)
	})
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.generation.Load() != generation {
		pack.Discard() // it builds on what has been wiped
		return store.ErrDamaged
	}
	m.store.Add(pack)
	m.unsaved = true
	if i := slices.IndexFunc(order.Wants, func(id plumbing.Hash) bool { return !m.store.Has(id) }); i >= 0 {
		return fmt.Errorf("%s: %w", order.Wants[i], errNotSent)
	}
	return nil
}

func (m *Mirror) has(id plumbing.Hash) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.store.Has(id)
}
