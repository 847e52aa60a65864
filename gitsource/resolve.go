package gitsource

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/remote"
	"topicsync/gitsource/internal/store"
)

var commitID = regexp.MustCompile(`^[0-9a-fA-F]{4,40}$`)

// uniqueDigits is the length from which the first commit that fits an abbreviation is taken to be the only one.
const uniqueDigits = 7

// Resolve returns the commit that a branch, a tag, a full ref or a commit ID,
// which may be abbreviated, stands for. It fetches what is missing; a shallow
// mirror, if it can, only that commit.
func (m *Mirror) Resolve(ctx context.Context, ref string) (commit string, err error) {
	var target plumbing.Hash
	download := func(s *remote.Session) (err error) {
		target, err = m.fetchName(s, ref)
		return err
	}
	read := func() (err error) {
		commit, err = m.target(ref, target)
		return err
	}
	if plumbing.IsHash(ref) {
		target = plumbing.NewHash(ref)
		if err := m.reading(ctx, read); !errors.Is(err, ErrNotFound) {
			return commit, err
		}
		download = func(s *remote.Session) error { return m.fetchID(s, target) }
	}
	err = m.explore(ctx, download, read)
	return commit, err
}

func (m *Mirror) fetchID(s *remote.Session, id plumbing.Hash) error {
	if settled, err := m.askByID(s, id, 1); settled {
		return err
	}
	m.mu.Lock()
	wasTip := slices.Contains(slices.Collect(maps.Values(m.listed)), id)
	m.mu.Unlock()
	if wasTip { // its ref has moved on from it, or was rewritten
		return m.download(s, m.moved(s), firstDepth)
	}
	return m.search(s, func() bool { return m.has(id) }, false)
}

// fetchName downloads a ref and returns what it points at. If there is no such
// ref it returns zero, after a search for the commit that the name may abbreviate.
func (m *Mirror) fetchName(s *remote.Session, ref string) (plumbing.Hash, error) {
	// These are the places that Git tries, in its order, and then the spelling of a clone's remote branch.
	names := []string{ref, "refs/" + ref, "refs/tags/" + ref, branchRefs + ref, "refs/remotes/" + ref, branchRefs + strings.TrimPrefix(ref, "origin/")}
	if err := s.List(names...); err != nil {
		return plumbing.ZeroHash, err
	}
	for _, name := range names {
		if id, ok := s.Refs[name]; ok {
			return id, m.download(s, []plumbing.Hash{id}, 1)
		}
	}
	if !commitID.MatchString(ref) {
		return plumbing.ZeroHash, nil
	}
	return plumbing.ZeroHash, m.fetchAbbreviation(s, strings.ToLower(ref))
}

func (m *Mirror) fetchAbbreviation(s *remote.Session, prefix string) error {
	found := func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		_, err := m.expand(prefix)
		return len(prefix) >= uniqueDigits && !errors.Is(err, ErrNotFound)
	}
	if found() {
		return nil
	}
	if err := s.List(); err != nil {
		return err
	}
	tips := slices.DeleteFunc(slices.Collect(maps.Values(s.Refs)), func(id plumbing.Hash) bool { return !strings.HasPrefix(id.String(), prefix) })
	if err := m.download(s, tips, 1); err != nil || found() {
		return err
	}
	return m.search(s, found, true)
}

// target returns the commit that an object is or tags, or without one the commit
// that the name abbreviates. The caller holds mu.
func (m *Mirror) target(name string, id plumbing.Hash) (string, error) {
	if id.IsZero() {
		return m.expand(name)
	}
	_, err := m.commit(id)
	if !errors.Is(err, ErrNotFound) {
		return id.String(), err
	}
	tag, _ := m.object(plumbing.TagObject, id, maxCommitBytes)
	if tagged, _, ok := store.CutID(tag, "object"); ok {
		return m.target(name, tagged)
	}
	return "", m.noSuchRef(name)
}

// expand returns the one commit whose ID starts with prefix. The caller holds mu.
func (m *Mirror) expand(prefix string) (string, error) {
	if !commitID.MatchString(prefix) {
		return "", m.noSuchRef(prefix)
	}
	candidates, err := m.store.WithPrefix(strings.ToLower(prefix))
	if err != nil {
		return "", err
	}
	var commits []string
	for _, id := range candidates {
		if _, err := m.commit(id); err == nil {
			commits = append(commits, id.String())
		} else if !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrTooLarge) {
			return "", err
		}
	}
	switch len(commits) {
	case 0:
		return "", m.noSuchRef(prefix)
	case 1:
		return commits[0], nil
	}
	return "", fmt.Errorf("%q could be any of the commits %s. Give more digits", prefix, shortList(commits))
}

func (m *Mirror) noSuchRef(name string) error {
	return fmt.Errorf("branch, tag or commit %q is %w %s", name, ErrNotFound, m.remote)
}
