package controller

import (
	"strconv"
	"testing"

	"topicsync/gitsource"
	"topicsync/reconcile"
)

// endlessRecord is a record whose every commit has a parent.
type endlessRecord struct {
	reconcile.Git
	reads int
}

func (*endlessRecord) Cached() (gitsource.Refs, error) {
	return gitsource.Refs{Tracked: "main", Tips: map[string]string{"topicsync/state/prod": "0"}}, nil
}

func (*endlessRecord) Files(string) ([]gitsource.File, error) { return nil, nil }

func (g *endlessRecord) Commit(id string) (gitsource.Commit, error) {
	g.reads++
	n, err := strconv.Atoi(id)
	return gitsource.Commit{ID: id, Parents: []string{strconv.Itoa(n + 1)}}, err
}

func TestRecentReadsOnlyTheEndAndOnlyOnce(t *testing.T) {
	git := &endlessRecord{}
	c := &Controller{recent: newRecent(git, []reconcile.Cluster{{Name: "prod"}}, "topicsync")}
	for range 2 {
		if _, err := c.Recent(t.Context(), ""); err != nil || git.reads != recentCommits {
			t.Fatalf("read %d commits: %v", git.reads, err)
		}
	}
}
