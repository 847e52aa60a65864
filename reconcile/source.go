package reconcile

import (
	"fmt"

	"topicsync/gitsource/manifest"
)

// source turns commits into definitions, parsing nothing twice.
type source struct {
	git      Git
	clusters []manifest.Cluster
	loader   manifest.Loader

	trackedCommit string
	tracked       *manifest.Catalog

	trackedRules, otherRules *guardrails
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

func (s *source) loadDir(dir string) (*manifest.Catalog, error) {
	tree, err := manifest.Dir(dir)
	if err != nil {
		return nil, err
	}
	return s.loader.Load(tree, s.clusters)
}
