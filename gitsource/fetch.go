package gitsource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/remote"
)

const branchRefs = "refs/heads/"

// Fetch brings the tracked branch and our own branches up to date, as of one moment.
func (m *Mirror) Fetch(ctx context.Context) (Refs, error) {
	if err := m.network.Acquire(ctx, maxPushes); err != nil {
		return Refs{}, err
	}
	defer m.network.Release(maxPushes)
	return m.fetch(ctx)
}

func (m *Mirror) fetch(ctx context.Context) (Refs, error) {
	var refs Refs
	err := m.download(ctx, func(session *remote.Session) (wanted []plumbing.Hash, err error) {
		if refs, err = m.selectRefs(session); err != nil {
			return nil, err
		}
		for _, tip := range refs.Tips {
			wanted = append(wanted, plumbing.NewHash(tip))
		}
		return wanted, nil
	}, m.needsClone())
	if err != nil {
		return Refs{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.damaged = m.life.Err() != nil
	if err := m.setRefs(refs); err != nil {
		return Refs{}, err
	}
	return refs.clone(), nil
}

func (m *Mirror) needsClone() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.damaged || m.store.PackCount() >= m.maxPacks
}

// A selector picks the objects to download from what a session advertises.
type selector func(*remote.Session) ([]plumbing.Hash, error)

// download adds the selected objects to the store or, for a clone, replaces
// its content with them. The caller holds all of the network.
func (m *Mirror) download(ctx context.Context, selectWanted selector, clone bool) error {
	for attempt := 1; ; attempt++ {
		session, err := m.remote.OpenFetch(ctx)
		if err != nil {
			return fmt.Errorf("fetching %s: %w", m.remote, err)
		}
		wanted, err := selectWanted(session)
		if err != nil {
			session.Close()
			return err
		}
		err = m.transfer(session, wanted, clone)
		session.Close()
		if err == nil {
			return nil
		}
		// Over HTTP, a branch that is rewritten between the two requests fails the second.
		if attempt == 2 || ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("fetching %s: %w", m.remote, err)
		}
	}
}

func (m *Mirror) transfer(session *remote.Session, wanted []plumbing.Hash, clone bool) error {
	wants, haves := m.negotiate(session, wanted, clone)
	if len(wants) == 0 {
		return nil
	}
	pack, err := m.store.Receive(func(w io.Writer) error { return session.Download(wants, haves, w) })
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if clone {
		m.store.Replace(pack)
	} else {
		m.store.Add(pack)
	}
	m.unsaved = true
	if i := slices.IndexFunc(wants, func(id plumbing.Hash) bool { return !m.store.Has(id) }); i >= 0 {
		return fmt.Errorf("the server did not send %s", wants[i])
	}
	return nil
}

// negotiate relies on the store holding all the history of each commit in it.
func (m *Mirror) negotiate(session *remote.Session, wanted []plumbing.Hash, clone bool) (wants, haves []plumbing.Hash) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if clone {
		for name := range m.resolved {
			if id, ok := session.Refs[name]; ok {
				wanted = append(wanted, id)
			}
		}
		return wanted, nil
	}
	haves = slices.Collect(maps.Values(m.resolved))
	for _, tip := range m.refs.Tips {
		haves = append(haves, plumbing.NewHash(tip))
	}
	return slices.DeleteFunc(wanted, m.store.Has),
		slices.DeleteFunc(haves, func(id plumbing.Hash) bool { return !m.store.Has(id) })
}

func (m *Mirror) selectRefs(session *remote.Session) (Refs, error) {
	refs := Refs{Tips: map[string]string{}}
	var others []string
	for name, id := range session.Refs {
		branch, isBranch := strings.CutPrefix(name, branchRefs)
		if isBranch && strings.HasPrefix(branch, m.prefix) {
			refs.Tips[branch] = id.String()
		} else if isBranch {
			others = append(others, branch)
		}
	}
	slices.Sort(others)
	if refs.Tracked = m.branch; refs.Tracked == "" && m.remote.IsCheckout() {
		// Its HEAD is only what someone is working on, which must not go live.
		refs.Tracked = defaultBranch("", others)
	} else if refs.Tracked == "" {
		refs.Tracked = defaultBranch(session.DefaultBranch, others)
	}
	id, exists := session.Refs[branchRefs+refs.Tracked]
	switch {
	case exists:
		refs.Tips[refs.Tracked] = id.String()
	case refs.Tracked == "":
		return Refs{}, fmt.Errorf("%s has no default branch. Set repo.branch to one of: %s", m.remote, shortList(others))
	case m.branch != "" && len(others)+len(refs.Tips) > 0:
		found := append(others, slices.Sorted(maps.Keys(refs.Tips))...)
		return Refs{}, fmt.Errorf("%s has no branch %q. Check repo.branch; it has: %s", m.remote, m.branch, shortList(found))
	}
	return refs, nil
}

// defaultBranch copes with a HEAD that names a missing branch, as after
// "git init --bare", or one of ours, as when ours was the first to be pushed.
func defaultBranch(head string, branches []string) string {
	for _, name := range []string{head, "main", "master"} {
		if slices.Contains(branches, name) {
			return name
		}
	}
	switch len(branches) {
	case 0:
		return "main"
	case 1:
		return branches[0]
	}
	return ""
}

func shortList(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
