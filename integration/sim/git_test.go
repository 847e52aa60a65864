package sim

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource"
)

const (
	tracked = "main"
	prefix  = "topicsync"
)

// repo is the remote. Objects are shared with every client; only branches are fetched.
type repo struct {
	commits map[string]*commit
	blobs   map[string][]byte
	tips    map[string]string
}

type commit struct {
	gitsource.Commit
	tree map[string]string
}

func newRepo() *repo {
	return &repo{commits: map[string]*commit{"": {tree: map[string]string{}}}, blobs: map[string][]byte{}, tips: map[string]string{}}
}

func (r *repo) write(draft gitsource.Draft, ours bool, otherParents ...string) string {
	c := &commit{tree: maps.Clone(r.commits[draft.Parent].tree)}
	c.Commit = gitsource.Commit{ID: fmt.Sprint("c", len(r.commits)), Message: draft.Message, Time: draft.Time, Ours: ours}
	if draft.Parent != "" {
		c.Parents = append([]string{draft.Parent}, otherParents...)
	}
	for path, data := range draft.Files {
		if delete(c.tree, path); data != nil {
			sum := sha256.Sum256(data)
			id := hex.EncodeToString(sum[:8])
			c.tree[path], r.blobs[id] = id, data
		}
	}
	r.commits[c.ID] = c
	return c.ID
}

func (r *repo) file(commit, path string) []byte { return r.blobs[r.commits[commit].tree[path]] }

// changes returns the files to write to get from one commit's tree to another's.
func (r *repo) changes(from, to string) map[string][]byte {
	files := map[string][]byte{}
	for _, side := range []string{from, to} {
		for path := range r.commits[side].tree {
			if r.commits[from].tree[path] != r.commits[to].tree[path] {
				files[path] = r.file(to, path)
			}
		}
	}
	return files
}

// line returns a commit and its first parents, newest first.
func (r *repo) line(id string) (ids []string) {
	for ids = []string{id}; len(r.commits[id].Parents) > 0; ids = append(ids, id) {
		id = r.commits[id].Parents[0]
	}
	return ids
}

func (r *repo) Files(id string) ([]gitsource.File, error) {
	c, ok := r.commits[id]
	if !ok {
		return nil, errors.New("no such commit")
	}
	var files []gitsource.File
	for _, path := range sorted(c.tree) {
		files = append(files, gitsource.File{Path: path, ID: c.tree[path]})
	}
	return files, nil
}

func (r *repo) Read(id string, _ int64) ([]byte, error) { return r.blobs[id], nil }

// gitClient is one controller's mirror.
type gitClient struct {
	*controller
	cached map[string]string
}

func (g *gitClient) Fetch(context.Context) (gitsource.Refs, error) {
	if err := g.reach("fetch"); err != nil {
		return gitsource.Refs{}, err
	}
	g.cached = maps.Clone(g.repo.tips)
	g.lastFetch = maps.Clone(g.cached)
	return g.Cached()
}

func (g *gitClient) Cached() (gitsource.Refs, error) {
	return gitsource.Refs{Tracked: tracked, Tips: maps.Clone(g.cached)}, nil
}

func (g *gitClient) Resolve(_ context.Context, ref string) (string, error) {
	return g.repo.tips[ref], nil
}
func (g *gitClient) Files(id string) ([]gitsource.File, error)   { return g.repo.Files(id) }
func (g *gitClient) Read(id string, limit int64) ([]byte, error) { return g.repo.Read(id, limit) }
func (g *gitClient) Write(draft gitsource.Draft) (string, error) {
	return g.repo.write(draft, true), nil
}

func (g *gitClient) Commit(id string) (gitsource.Commit, error) {
	if c, ok := g.repo.commits[id]; ok && id != "" {
		return c.Commit, nil
	}
	return gitsource.Commit{}, gitsource.ErrNotFound
}

func (g *gitClient) Push(_ context.Context, branch, from, to string) error {
	if err := g.reach("push " + branch); err != nil {
		return err
	}
	if g.repo.tips[branch] != from {
		return gitsource.ErrMoved
	}
	g.checkPush(branch, from, to)
	g.moveBranch(branch, to)
	g.landWritesToReleased(branch, from, to)
	subject, _, _ := strings.Cut(g.repo.commits[to].Message, "\n")
	return g.answer(fmt.Sprintf("push %s %s %s", branch, to, subject))
}

// landWritesToReleased keeps a write from staying on its way until a topic that is let go of has been taken on again.
func (w *world) landWritesToReleased(branch, from, to string) {
	for _, b := range w.brokers {
		released := func(before stored) bool {
			after := w.recorded(to, before.Name)
			return before.Intent != nil && (after.File == "" || after.Standing == "followed")
		}
		if len(b.late) > 0 && branch == stateBranch(b) && slices.ContainsFunc(w.lines(from, "resources/"), released) {
			b.landLateWrites()
		}
	}
}

// moveBranch sets or deletes a branch, with what the forge does about that.
func (w *world) moveBranch(branch, to string) {
	if w.repo.tips[branch] = to; to == "" {
		delete(w.repo.tips, branch)
	}
	if w.forge != nil {
		w.forge.branchMoved(branch, to)
	}
}
