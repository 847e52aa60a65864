package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/lineage"
)

// source turns commits into definitions, parsing nothing twice.
type source struct {
	git      Git
	clusters []manifest.Cluster
	loader   manifest.Loader

	history     *lineage.History
	historyHead string

	trackedCommit string
	tracked       *manifest.Catalog

	trackedRules, otherRules *guardrails
}

// historyAt shares one History among the passes at a tracked commit, and no longer, so that it cannot grow for ever.
func (s *source) historyAt(head string) *lineage.History {
	if s.history == nil || s.historyHead != head {
		s.history, s.historyHead = lineage.New(s.git), head
	}
	return s.history
}

func (s *source) loadTracked(commit string) (*manifest.Catalog, error) {
	if s.tracked == nil || s.trackedCommit != commit {
		catalog, err := s.load(commit)
		if err != nil {
			return nil, err
		}
		s.trackedCommit, s.tracked = commit, catalog
	}
	return s.tracked, nil
}

// load reads a commit's definitions. A repository with no commits has none.
func (s *source) load(commit string) (catalog *manifest.Catalog, err error) {
	tree := manifest.Tree{Read: s.git.Read}
	if commit != "" {
		tree.Files, err = s.git.Files(commit)
	}
	if err == nil {
		catalog, err = s.loader.Load(tree, s.clusters)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the definitions: %w", err)
	}
	return catalog, nil
}

// underAPath reports whether a file of any sort, such as a link, may bear on the definitions.
func (s *source) underAPath(path string) bool {
	return slices.ContainsFunc(s.clusters, func(c manifest.Cluster) bool { return c.Path == "" || strings.HasPrefix(path+"/", c.Path+"/") })
}

func (s *source) loadDir(dir string) (*manifest.Catalog, error) {
	tree, err := manifest.Dir(dir)
	if err != nil {
		return nil, err
	}
	return s.loader.Load(tree, s.clusters)
}
