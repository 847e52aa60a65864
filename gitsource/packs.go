package gitsource

import (
	"context"
	"errors"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/store"
)

// maxLately is how many readings of commits are remembered: those of the last few passes.
const maxLately = 4096

// lately holds the commits that were read last, the latest at the end. They are
// in use even if no branch leads to them.
type lately []plumbing.Hash

func (l *lately) add(id plumbing.Hash) {
	if len(*l) == 2*maxLately {
		*l = slices.Delete(*l, 0, maxLately)
	}
	*l = append(*l, id)
}

// mergePacks keeps the packs that fetches and pushes make from piling up. The
// caller holds all of the network. Reads go on meanwhile.
func (m *Mirror) mergePacks(ctx context.Context) {
	if !m.exploring.TryAcquire(1) {
		return // its download may build on what would be dropped
	}
	defer m.exploring.Release(1)
	merge, roots := m.planMerge()
	if merge == nil {
		return
	}
	err := merge.Run(ctx, roots)
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.damaged: // closed meanwhile
	case errors.Is(err, store.ErrDamaged):
		m.wipe(err)
	case err != nil:
		m.unmerged = m.store.PackCount()
		m.log.Warn("could not merge the Git cache's packs", "error", err)
	default:
		// A fetch that cannot save says why.
		m.unmerged, m.unsaved = 0, m.store.Replace(merge, m.saved()) != nil
	}
}

func (m *Mirror) planMerge() (merge *store.Merge, roots []plumbing.Hash) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.store.PackCount() < m.unmerged+m.maxPacks {
		return nil, nil
	}
	roots = append(m.tips(), m.lately...)
	for _, draft := range m.drafts {
		roots = append(roots, draft.parent)
	}
	return m.store.PlanMerge(), roots
}
