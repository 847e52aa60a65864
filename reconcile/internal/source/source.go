// Package source turns commits, merges and folders into definitions, and parses nothing twice.
package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/merge"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
	"topicsync/reconcile/rule"
)

// Source reads the definitions of some clusters. The zero values of the other fields are ready.
type Source struct {
	Git      record.Git
	Clusters []manifest.Cluster

	loader manifest.Loader
	// What every pass asks for is kept while the tracked branch stays where it is.
	tracked       *Definitions
	trackedCommit string
	history       *lineage.History
	historyCommit string
}

// Definitions is a catalog, with its rules compiled and applied.
type Definitions struct {
	Catalog *manifest.Catalog
	Rules   map[string]rule.Set // by cluster
	// Problems is all that is wrong with them that no broker need be asked about.
	Problems []resource.Problem

	invalid map[[2]string]bool
}

// InvalidIn reports whether a file has an error that holds up any of a cluster's definitions or rules, or may hide one.
func (d *Definitions) InvalidIn(cluster, file string) bool {
	return d.invalid[[2]string{cluster, file}]
}

// History returns the one that the passes at a tracked commit share. It goes with that commit, so it cannot grow for ever.
func (s *Source) History(tracked string) *lineage.History {
	if s.history == nil || s.historyCommit != tracked {
		s.history, s.historyCommit = lineage.New(s.Git), tracked
	}
	return s.history
}

// Tracked is At for the tracked branch's commit.
func (s *Source) Tracked(commit string) (*Definitions, error) {
	if s.tracked == nil || s.trackedCommit != commit {
		defs, err := s.At(commit)
		if err != nil {
			return nil, err
		}
		s.trackedCommit, s.tracked = commit, defs
	}
	return s.tracked, nil
}

// At returns a commit's definitions. A repository with no commits has none.
func (s *Source) At(commit string) (*Definitions, error) { return s.withRules(s.Catalog(commit)) }

// Catalog is At without the rules.
func (s *Source) Catalog(commit string) (catalog *manifest.Catalog, err error) {
	tree := manifest.Tree{Read: s.Git.Read}
	if commit != "" {
		tree.Files, err = s.Git.Files(commit)
	}
	if err == nil {
		catalog, err = s.loader.Load(tree, s.Clusters)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the definitions: %w", err)
	}
	return catalog, nil
}

// In returns the definitions in a checkout on disk.
func (s *Source) In(dir string) (*Definitions, error) {
	tree, err := manifest.Dir(dir)
	if err != nil {
		return nil, err
	}
	return s.withRules(s.loader.Load(tree, s.Clusters))
}

// Merged returns the definitions that merging a commit into the tracked one would give,
// or nil if that changes nothing under any cluster's path.
func (s *Source) Merged(ctx context.Context, tracked, head string) (merge.Result, *Definitions, error) {
	merged, err := merge.Preview(ctx, s.Git, s.History(tracked), tracked, head, func(path string) bool { return manifest.Reads(s.Clusters, path) || s.draws(path) })
	if err != nil || !slices.ContainsFunc(merged.Changed, s.underAPath) {
		return merged, nil, err
	}
	defs, err := s.withRules(s.loader.Load(merged.Tree, s.Clusters))
	return merged, defs, err
}

// underAPath reports whether a file of any sort, such as a link, may bear on the definitions.
func (s *Source) underAPath(path string) bool {
	return s.draws(path) || slices.ContainsFunc(s.Clusters, func(c manifest.Cluster) bool { return c.Path == "" || strings.HasPrefix(path+"/", c.Path+"/") })
}

func (s *Source) draws(path string) bool { return s.tracked != nil && s.tracked.Catalog.Draws(path) }

func (s *Source) withRules(catalog *manifest.Catalog, err error) (*Definitions, error) {
	if err != nil {
		return nil, err
	}
	d := &Definitions{Catalog: catalog, Rules: map[string]rule.Set{}, Problems: catalog.Problems(), invalid: map[[2]string]bool{}}
	for _, c := range s.Clusters {
		set := catalog.For(c.Name)
		for file := range set.Broken {
			d.invalid[[2]string{c.Name, file}] = true
		}
		for _, problem := range set.Invalid {
			d.invalid[[2]string{c.Name, problem.File}] = true
		}
		for _, r := range set.Rules {
			d.invalid[[2]string{c.Name, r.File}] = d.invalid[[2]string{c.Name, r.File}] || r.Invalid
		}
		rules, problems := rule.Compile(set.Rules)
		d.Rules[c.Name], d.Problems = rules, slices.Concat(d.Problems, problems, rules.AllProblems(c.Name, set.Definitions))
	}
	return d, nil
}

// Names returns the clusters'.
func (s *Source) Names() (names []string) {
	for _, c := range s.Clusters {
		names = append(names, c.Name)
	}
	return names
}
