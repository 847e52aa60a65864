package lineage

import (
	"context"
	"errors"
	"math"
	"slices"

	"topicsync/gitsource"
)

// Range is what one commit has and another has not. It must not be modified.
type Range struct {
	// Known says that the later commit grew from the earlier. If not, as after a
	// force-push, nothing says what was new, and Commits is no account of it.
	Known   bool
	Commits []string
	// Line holds those of Commits that the later commit's branch has been at, newest first.
	Line []string
	// bases holds the commits outside it that it rests on.
	bases []string
}

// Between returns what to has and from has not. If from is "" or gone, that is unknown and empty.
func (h *History) Between(ctx context.Context, from, to string) (*Range, error) {
	h.mu.Lock()
	r := h.ranges[[2]string{from, to}]
	h.mu.Unlock()
	if r != nil {
		return r, nil
	}
	w, reached, err := h.beyond(ctx, from, to)
	if errors.Is(err, gitsource.ErrTooLarge) {
		w, reached = nil, false // a commit that cannot be read hides all that is behind it
	} else if err != nil {
		return nil, err
	}
	r = &Range{Known: reached}
	if w != nil {
		if err := w.hideOld(ctx, from); err != nil {
			return nil, err
		}
		w.fill(r, to)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ranges[[2]string{from, to}] = r
	return r, nil
}

// Includes reports whether a commit is the tip or behind it.
func (h *History) Includes(ctx context.Context, tip, commit string) (bool, error) {
	_, reached, err := h.beyond(ctx, commit, tip)
	return reached, err
}

// beyond walks from to, hiding from. Any way between the two is open throughout, so reached is exact.
func (h *History) beyond(ctx context.Context, from, to string) (w *walk, reached bool, err error) {
	if from == "" || to == "" {
		return nil, false, nil
	}
	start, err := h.link(ctx, from)
	if errors.Is(err, gitsource.ErrNotFound) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	w, reached = h.newWalk(), from == to
	w.reach(from, start.time, true)
	w.reach(to, math.MaxInt64, false)
	err = w.run(ctx, func(n *node) (bool, error) {
		reached = reached || slices.Contains(n.parents, from)
		return false, nil
	})
	return w, reached, err
}

// hideOld hides what was visited though it is behind from. If any is, then so is one with no open parent.
func (w *walk) hideOld(ctx context.Context, from string) error {
	asked := map[string]bool{}
	for again := true; again; {
		again = false
		for _, n := range slices.Backward(w.visited) {
			if n.hidden || asked[n.id] || slices.ContainsFunc(n.parents, func(id string) bool { return id == from || !w.nodes[id].hidden }) {
				continue
			}
			old, err := w.history.Includes(ctx, from, n.id)
			if err != nil {
				return err
			}
			n.hidden, asked[n.id], again = old, true, again || old
		}
	}
	return nil
}

func (w *walk) fill(r *Range, to string) {
	outside := []string{to}
	for _, n := range w.visited {
		if !n.hidden {
			r.Commits, outside = append(r.Commits, n.id), append(outside, n.parents...)
		}
	}
	outside = slices.DeleteFunc(outside, func(id string) bool { return !w.nodes[id].hidden })
	slices.Sort(outside)
	r.bases = slices.Compact(outside)
	for n := w.nodes[to]; n != nil && !n.hidden; n = w.nodes[first(n.parents)] {
		r.Line = append(r.Line, n.id)
	}
}

// CommonAncestor returns the latest commit that both have, or "".
func (h *History) CommonAncestor(ctx context.Context, ours, theirs string) (string, error) {
	r, err := h.Between(ctx, ours, theirs)
	if err != nil {
		return "", err
	}
	latest, err := h.Latest(ctx, r.bases)
	return first(latest), err
}

// Latest returns those of the commits that are behind none of the others.
func (h *History) Latest(ctx context.Context, commits []string) (latest []string, err error) {
	for _, id := range commits {
		behind := false
		for i := 0; i < len(commits) && !behind && err == nil; i++ {
			if commits[i] != id {
				behind, err = h.Includes(ctx, commits[i], id)
			}
		}
		if !behind {
			latest = append(latest, id)
		}
	}
	return latest, err
}

// Search goes back along every parent to the first commit that passes a test, which is told
// the child that it was reached from. It returns all the latest, and maybe some behind those.
func (h *History) Search(ctx context.Context, tip string, test func(id, child string) (bool, error)) (found []string, err error) {
	w, children := h.newWalk(), map[string]string{}
	w.reach(tip, math.MaxInt64, false)
	err = w.run(ctx, func(n *node) (bool, error) {
		for _, parent := range n.parents {
			children[parent] = n.id
		}
		passes, err := test(n.id, children[n.id])
		if passes {
			found = append(found, n.id)
		}
		return passes, err
	})
	return found, err
}
