package gitsource

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/remote"
)

// search downloads the history of ever more refs until found holds. It is for a
// commit that cannot be asked for by its ID. Only a thorough search goes on from
// branches and tags to all the others, such as those of pull requests.
func (m *Mirror) search(s *remote.Session, found func() bool, thorough bool) error {
	// A ref that has just moved is the likeliest to have left the commit behind.
	if err := m.download(s, m.moved(s), firstDepth); err != nil {
		return err
	}
	cached, _ := m.Cached()
	circles := [][]string{{branchRefs + cached.Tracked}, {branchRefs, "refs/tags/"}}
	if thorough {
		circles = append(circles, []string{"HEAD", "refs/"})
	}
	for _, prefixes := range circles {
		if found() {
			break
		}
		if err := s.List(prefixes...); err != nil {
			return err
		}
		var tips []plumbing.Hash
		for name, id := range s.Refs {
			if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
				tips = append(tips, id)
			}
		}
		if err := m.exhaust(s, tips, found); err != nil {
			return err
		}
	}
	return nil
}

// moved returns the tips of the refs that have changed since the last fetch, if that listed them all.
func (m *Mirror) moved(s *remote.Session) (tips []plumbing.Hash) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, id := range s.Refs {
		if m.listed != nil && m.listed[name] != id {
			tips = append(tips, id)
		}
	}
	return tips
}

// exhaust deepens the tips until found holds, or the server has no more of their history.
func (m *Mirror) exhaust(s *remote.Session, tips []plumbing.Hash, found func() bool) error {
	for depth := 0; !found(); {
		// What is missing within the last depth, the server lacks too.
		gap, ok, err := m.nearestGap(tips, func(_ plumbing.Hash, distance int) bool { return distance >= depth })
		if !ok {
			return err
		}
		depth = max(firstDepth, growth*gap.length)
		if err := m.download(s, tips, depth); err != nil {
			return err
		}
	}
	return nil
}
