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

// maxRestored is how many of the commits read last come back with a new clone.
const maxRestored = 8

// healing is reading, for a caller with no context.
func healing[T any](m *Mirror, read func() (T, error)) (value T, err error) {
	err = m.reading(m.life, func() (err error) {
		value, err = read()
		return err
	})
	return value, err
}

// reading runs read under the mirror's lock, and repairs what damage it meets.
func (m *Mirror) reading(ctx context.Context, read func() error) error {
	return m.repairing(ctx, func(int64) error { return m.intact(read) })
}

// intact runs read under the mirror's lock, unless the store has been wiped.
func (m *Mirror) intact(read func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.damaged {
		return store.ErrDamaged
	}
	return read()
}

// repairing clones the repository again if attempt meets damage, and gives it a second try.
func (m *Mirror) repairing(ctx context.Context, attempt func(generation int64) error) error {
	generation := m.generation.Load()
	damage := attempt(generation)
	if !errors.Is(damage, store.ErrDamaged) {
		return damage
	}
	if err := m.heal(ctx, generation, damage); err != nil {
		return fmt.Errorf("the cache was damaged, and cloning again failed: %w", err)
	}
	return attempt(m.generation.Load())
}

// heal replaces that generation of the store, unless another reader already has.
func (m *Mirror) heal(ctx context.Context, generation int64, damage error) error {
	if err := m.network.Acquire(ctx, maxPushes); err != nil {
		return err
	}
	defer m.network.Release(maxPushes)
	m.mu.Lock()
	if !m.damaged && m.generation.Load() == generation {
		m.wipe(damage)
	}
	damaged := m.damaged
	m.mu.Unlock()
	if !damaged {
		return nil
	}
	_, err := m.fetch(ctx)
	return err
}

// wipe empties the store. The caller holds mu, and all of the network.
func (m *Mirror) wipe(cause error) {
	m.log.Warn("discarding the Git cache", "error", cause)
	m.store.Wipe()
	m.damaged, m.unsaved = true, true
	m.generation.Add(1)
}

// restore brings back the commits that were being read when the store was wiped,
// so that their readers can go on. One that it cannot get is like any other missing one.
func (m *Mirror) restore(s *remote.Session) {
	m.mu.Lock()
	var latest []plumbing.Hash
	for _, id := range slices.Backward(m.lately) {
		if len(latest) < maxRestored && !slices.Contains(latest, id) {
			latest = append(latest, id)
		}
	}
	m.mu.Unlock()
	for _, id := range latest {
		if _, err := m.askByID(s, id, 1); err != nil {
			return
		}
	}
}
