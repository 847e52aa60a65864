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
)

var commitID = regexp.MustCompile(`^[0-9a-fA-F]{4,40}$`)

// Resolve returns the commit that a branch, a tag, a full ref or a commit ID,
// which may be abbreviated, stands for. It fetches what is missing.
func (m *Mirror) Resolve(ctx context.Context, ref string) (string, error) {
	if plumbing.IsHash(ref) {
		if commit, err := m.Commit(ref); !errors.Is(err, ErrNotFound) {
			return commit.ID, err
		}
	}
	target, err := m.fetchRef(ctx, ref)
	if err != nil {
		return "", err
	}
	if target.IsZero() {
		return healing(m, func() (string, error) { return m.expand(ref) })
	}
	commit, err := m.Commit(target.String())
	return commit.ID, err
}

// fetchRef downloads a ref and returns what it points at. For what may be a
// commit ID, and is no ref's tip, it downloads every ref and returns zero.
func (m *Mirror) fetchRef(ctx context.Context, ref string) (target plumbing.Hash, err error) {
	if err := m.network.Acquire(ctx, maxPushes); err != nil {
		return target, err
	}
	defer m.network.Release(maxPushes)
	var selected map[string]plumbing.Hash
	err = m.download(ctx, func(session *remote.Session) ([]plumbing.Hash, error) {
		switch name := fullName(session, ref); {
		case name != "":
			selected = map[string]plumbing.Hash{name: session.Refs[name]}
			if target = session.Peeled[name]; target.IsZero() {
				target = session.Refs[name]
			}
		case commitID.MatchString(ref):
			selected = session.Refs
		default:
			return nil, fmt.Errorf("branch, tag or commit %q is %w %s", ref, ErrNotFound, m.remote)
		}
		return slices.Collect(maps.Values(selected)), nil
	}, false)
	if err != nil {
		return target, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.Copy(m.resolved, selected)
	if m.damaged {
		return target, nil
	}
	return target, m.setRefs(m.refs)
}

// fullName tries the places that Git does, in its order, and then the spelling of a clone's remote branch.
func fullName(session *remote.Session, ref string) string {
	for _, name := range []string{ref, "refs/" + ref, "refs/tags/" + ref, branchRefs + ref,
		"refs/remotes/" + ref, branchRefs + strings.TrimPrefix(ref, "origin/")} {
		if _, ok := session.Refs[name]; ok {
			return name
		}
	}
	return pointingAt(session, ref)
}

// pointingAt finds a ref whose tip is the commit, such as the one that a forge keeps for a pull request.
func pointingAt(session *remote.Session, commit string) (found string) {
	if !plumbing.IsHash(commit) {
		return ""
	}
	id := plumbing.NewHash(commit)
	for name, tip := range session.Refs {
		if tip == id && name > found {
			found = name
		}
	}
	return found
}

// expand returns the one commit whose ID starts with prefix. The caller holds mu.
func (m *Mirror) expand(prefix string) (string, error) {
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
		return "", fmt.Errorf("branch, tag or commit %q is %w %s", prefix, ErrNotFound, m.remote)
	case 1:
		return commits[0], nil
	}
	return "", fmt.Errorf("%q could be any of the commits %s. Give more digits", prefix, shortList(commits))
}
