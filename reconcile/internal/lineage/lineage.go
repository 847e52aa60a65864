// Package lineage says exactly what happened between commits. No answer rests on
// a limit or on commits' dates, which only choose the order in which to look.
package lineage

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"sync"

	"topicsync/gitsource"
)

// Git reads commits.
type Git interface {
	Commit(id string) (gitsource.Commit, error)
	Files(commit string) ([]gitsource.File, error)
}

// A shallowGit may lack a commit that its remote has.
type shallowGit interface {
	Deepen(ctx context.Context, commit string) error
}

// A comparingGit compares two commits without listing either.
type comparingGit interface {
	Changes(from, to string) ([]gitsource.Change, error)
}

// History reads a repository's past, and works nothing out twice. It is safe for concurrent use.
type History struct {
	git Git

	mu     sync.Mutex
	links  map[string]link
	ranges map[[2]string]*Range
}

// link is the little that a walk needs of a commit.
type link struct {
	parents []string
	time    int64
	// changed is nil until it is asked for, and stays so if it is large.
	changed []gitsource.Change
}

// New returns a History that has read nothing yet.
func New(git Git) *History {
	return &History{git: git, links: map[string]link{}, ranges: map[[2]string]*Range{}}
}

// Commit reads a commit, and fetches it if need be. Its files can then be read too.
func (h *History) Commit(ctx context.Context, id string) (gitsource.Commit, error) {
	if err := ctx.Err(); err != nil {
		return gitsource.Commit{}, err
	}
	commit, err := h.git.Commit(id)
	if shallow, ok := h.git.(shallowGit); ok && errors.Is(err, gitsource.ErrNotFound) {
		if err = shallow.Deepen(ctx, id); err == nil {
			return h.git.Commit(id)
		}
	}
	return commit, err
}

func (h *History) link(ctx context.Context, id string) (link, error) {
	h.mu.Lock()
	l, known := h.links[id]
	h.mu.Unlock()
	if known {
		return l, nil
	}
	commit, err := h.Commit(ctx, id)
	if err != nil {
		return link{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.links[id] = link{parents: commit.Parents, time: commit.Time.Unix()}
	return h.links[id], nil
}

// Line yields a commit and then each first parent: what its branch was, newest first. An error ends it.
func (h *History) Line(ctx context.Context, tip string) iter.Seq2[gitsource.Commit, error] {
	return func(yield func(gitsource.Commit, error) bool) {
		for id := tip; id != ""; {
			commit, err := h.Commit(ctx, id)
			if id = first(commit.Parents); !yield(commit, err) {
				return
			}
		}
	}
}

func first(ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return ids[0]
}

// Changed returns the files in which a commit differs from its first parent.
func (h *History) Changed(ctx context.Context, id string) ([]gitsource.Change, error) {
	l, err := h.link(ctx, id)
	if err != nil || l.changed != nil {
		return l.changed, err
	}
	const kept = 8
	if l.changed, err = h.Changes(ctx, first(l.parents), id); err == nil && len(l.changed) <= kept {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.links[id] = l
	}
	return l.changed, err
}

// Changes returns the files in which two commits differ, sorted by path. from may be "".
func (h *History) Changes(ctx context.Context, from, to string) ([]gitsource.Change, error) {
	for _, id := range []string{from, to} {
		if id == "" {
			continue
		}
		if _, err := h.Commit(ctx, id); err != nil {
			return nil, err
		}
	}
	if comparing, ok := h.git.(comparingGit); ok {
		return comparing.Changes(from, to)
	}
	before, errBefore := h.byPath(from)
	after, errAfter := h.byPath(to)
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	var changes []gitsource.Change
	for _, path := range slices.Compact(paths) {
		if before[path] != after[path] {
			changes = append(changes, gitsource.Change{Path: path, Before: before[path], After: after[path]})
		}
	}
	return changes, errors.Join(errBefore, errAfter)
}

func (h *History) byPath(commit string) (map[string]gitsource.File, error) {
	all := map[string]gitsource.File{}
	if commit == "" {
		return all, nil
	}
	files, err := h.git.Files(commit)
	for _, file := range files {
		all[file.Path] = file
	}
	return all, err
}
