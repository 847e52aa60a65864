package gitsource

import (
	"errors"
	"fmt"

	"topicsync/gitsource/internal/store"
)

// healing runs read under the mirror's lock. If that meets damage, it clones
// the repository again and gives read a second try.
func healing[T any](m *Mirror, read func() (T, error)) (T, error) {
	attempt := func() (value T, err error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.damaged {
			return value, store.ErrDamaged
		}
		return read()
	}
	value, err := attempt()
	if !errors.Is(err, store.ErrDamaged) {
		return value, err
	}
	check := func() error {
		_, err := attempt()
		return err
	}
	if err := m.heal(check); err != nil {
		return value, fmt.Errorf("the cache was damaged, and cloning again failed: %w", err)
	}
	return attempt()
}

// heal replaces the store, unless check shows that another reader already has.
func (m *Mirror) heal(check func() error) error {
	if err := m.network.Acquire(m.life, maxPushes); err != nil {
		return err
	}
	defer m.network.Release(maxPushes)
	damage := check()
	if !errors.Is(damage, store.ErrDamaged) {
		return nil
	}
	m.mu.Lock()
	if !m.damaged {
		m.wipe(damage)
	}
	m.mu.Unlock()
	_, err := m.fetch(m.life)
	return err
}

// wipe empties the store. The caller holds mu.
func (m *Mirror) wipe(cause error) {
	m.log.Warn("discarding the Git cache", "error", cause)
	m.store.Wipe()
	m.damaged, m.unsaved = true, true
}
