package gitsource

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/store"
)

// lastLook is how long a push that was interrupted may take to learn whether it landed.
const lastLook = 2 * time.Second

// A push is one move of one branch. A zero hash stands for no branch.
type push struct {
	branch   string
	from, to plumbing.Hash
	// objects is what the remote lacks. They rest on the commit base, if any.
	objects map[plumbing.Hash]store.Object
	base    plumbing.Hash
	bundle  *store.Bundle
}

// Push moves one of our branches, only if it is at from. An empty from means
// that it must not exist, and an empty to deletes it. It returns nil if the
// branch ends up at to, and ErrMoved if it is at neither.
func (m *Mirror) Push(ctx context.Context, branch, from, to string) error {
	p, err := m.preparePush(branch, from, to)
	if err == nil {
		err = m.push(ctx, p)
	}
	if err != nil {
		return fmt.Errorf("pushing %s to %s: %w", branch, m.remote, err)
	}
	return nil
}

func (m *Mirror) preparePush(branch, from, to string) (p push, err error) {
	// The tracked branch is never under the prefix: Open and selectRefs see to that.
	if !strings.HasPrefix(branch, m.prefix) {
		return p, fmt.Errorf("topicsync only pushes branches under %s", m.prefix)
	}
	if !validBranch(branch) {
		return p, errors.New("that is not a valid branch name")
	}
	p.branch = branch
	if p.from, err = parseOptionalID(from); err != nil {
		return p, err
	}
	if p.to, err = parseOptionalID(to); err != nil || p.to.IsZero() {
		return p, err
	}
	if _, err := m.Commit(to); err != nil {
		return p, err
	}
	m.mu.Lock()
	p.objects, p.base = m.drafts.chain(p.to)
	m.mu.Unlock()
	p.bundle, err = store.NewBundle(p.objects)
	return p, err
}

func (m *Mirror) push(ctx context.Context, p push) error {
	if err := m.network.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.network.Release(1)
	err := m.send(ctx, p)
	if err != nil && !errors.Is(err, ErrMoved) {
		err = m.settle(ctx, p, err)
	}
	if err != nil {
		return err
	}
	// The push stands. The next fetch brings whatever could not be kept, or reports why.
	if err := m.keep(p); err != nil {
		m.log.Warn("could not cache a pushed commit", "branch", p.branch, "error", err)
	}
	return nil
}

func (m *Mirror) send(ctx context.Context, p push) error {
	ref := branchRefs + p.branch
	session, err := m.remote.OpenPush(ctx, ref)
	if err != nil {
		return err
	}
	defer session.Close()
	switch current := session.Refs[ref]; {
	case current == p.to:
		return nil
	case current != p.from:
		return ErrMoved
	case p.to.IsZero():
		return session.Update(ref, p.from, p.to, nil)
	}
	return session.Update(ref, p.from, p.to, p.bundle.Pack)
}

// settle finds out what a failed push did. Servers word a lost race in many
// ways, and a lost reply hides a success.
func (m *Mirror) settle(ctx context.Context, p push, failure error) error {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastLook)
		defer cancel()
	}
	switch current, err := m.remote.Tip(ctx, branchRefs+p.branch); {
	case err != nil:
		return failure
	case current == p.to:
		return nil
	case current != p.from:
		return ErrMoved
	}
	if strings.Contains(failure.Error(), ".lock': File exists") {
		return fmt.Errorf("%w. If this lasts, a push that was cut short has left that lock file on the Git server, "+
			"and the server's administrator must remove it", failure)
	}
	return fmt.Errorf("%w. topicsync needs write access to the repository, and no rule may keep it from creating, "+
		"force-pushing or deleting branches under %s", failure, m.prefix)
}

// keep notes a push that landed, so that the next fetch has nothing to download.
func (m *Mirror) keep(p push) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.storeObjects(p)
	if m.refs.Tracked == "" {
		return err
	}
	refs := m.refs.clone()
	if refs.Tips[p.branch] = p.to.String(); p.to.IsZero() {
		delete(refs.Tips, p.branch)
	} else if !m.store.Has(p.to) {
		// The disk must not name a commit that it lacks.
		m.refs, m.unsaved = refs, true
		return err
	}
	if m.damaged {
		m.refs = refs
		return err
	}
	return errors.Join(err, m.setRefs(refs))
}

// storeObjects moves the pushed drafts to the store, unless their history has left it since.
func (m *Mirror) storeObjects(p push) error {
	if len(p.objects) == 0 || m.damaged || !p.base.IsZero() && !m.store.Has(p.base) {
		return nil
	}
	pack, err := m.store.ReceiveBundle(p.bundle)
	if err != nil {
		return err
	}
	m.store.Add(pack)
	m.unsaved = true
	m.drafts.forget(p.objects)
	return nil
}
