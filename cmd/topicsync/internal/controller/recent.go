package controller

import (
	"context"
	"maps"
	"slices"
	"sync"

	"topicsync/gitsource"
	"topicsync/reconcile"
)

const (
	recentCommits = 100
	recentEvents  = 50
)

// recent is the end of the history. It has a reconciler of its own, so it waits for no pass.
type recent struct {
	git    *shallowGit
	reader *reconcile.Reconciler

	mu     sync.Mutex
	tips   map[string]string
	events []reconcile.Event
}

func newRecent(git reconcile.Git, clusters []reconcile.Cluster, prefix string) *recent {
	shallow := &shallowGit{Git: git}
	return &recent{git: shallow, reader: reconcile.New(reconcile.Config{Git: shallow, Clusters: clusters, BranchPrefix: prefix})}
}

// Recent returns the latest events in the cache, newest first. It reads them again only when a branch has moved.
func (c *Controller) Recent(ctx context.Context, cluster string) ([]reconcile.Event, error) {
	r := c.recent
	r.mu.Lock()
	defer r.mu.Unlock()
	refs, err := r.git.Cached()
	if err != nil || maps.Equal(refs.Tips, r.tips) {
		return r.events, err
	}
	events, err := r.reader.History(ctx, cluster, "")
	if err != nil {
		return nil, err
	}
	r.tips, r.events = refs.Tips, slices.Clone(events[:min(len(events), recentEvents)])
	return r.events, nil
}

// shallowGit shows the cache as a shallow clone would: it fetches nothing, and
// each of topicsync's own branches ends after recentCommits.
type shallowGit struct {
	reconcile.Git
	depth map[string]int
}

func (g *shallowGit) Fetch(context.Context) (gitsource.Refs, error) {
	refs, err := g.Cached()
	g.depth = map[string]int{}
	for branch, tip := range refs.Tips {
		if branch != refs.Tracked {
			g.depth[tip] = 1
		}
	}
	return refs, err
}

func (g *shallowGit) Commit(id string) (gitsource.Commit, error) {
	commit, err := g.Git.Commit(id)
	switch depth := g.depth[id]; {
	case depth >= recentCommits:
		commit.Parents = nil
	case depth > 0 && len(commit.Parents) > 0:
		g.depth[commit.Parents[0]] = depth + 1
	}
	return commit, err
}
