package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/internal/source"
	"topicsync/reconcile/resource"
)

// snapshot is the repository at one moment, as every cluster's pass sees it.
type snapshot struct {
	refs gitsource.Refs
	// commit holds the definitions. For a folder on disk it is "".
	commit string
	*source.Definitions
	source  *source.Source
	history *lineage.History
	forge   *review.Listing
	// proposed is the pull request whose merge the definitions are of, if they are.
	proposed *forge.PullRequest
	// distrust says why the commit must not be applied, if it must not.
	distrust error
	// outdated says that the fetch failed, so this is what the cache has.
	outdated bool
}

// snapshot fetches and parses. If only the fetch fails, it returns what the cache has with the error.
func (r *Reconciler) snapshot(ctx context.Context, opts Options) (*snapshot, error) {
	refs, errFetch := r.cfg.Git.Fetch(ctx)
	if errFetch != nil {
		var err error
		if refs, err = r.cfg.Git.Cached(); err != nil || refs.Head() == "" || ctx.Err() != nil {
			return nil, errFetch
		}
		errFetch = fmt.Errorf("%w. This is as of the last fetch, and nothing is written", errFetch)
	}
	snap := &snapshot{refs: refs, commit: refs.Head(), source: &r.source, history: r.source.History(refs.Head()), outdated: errFetch != nil}
	if r.cfg.Forge != nil {
		snap.forge = &review.Listing{Forge: r.cfg.Forge}
	}
	var err error
	switch {
	case opts.Dir != "":
		snap.commit = ""
		snap.Definitions, err = r.source.In(opts.Dir)
	case opts.Ref != "":
		if snap.commit, err = r.cfg.Git.Resolve(ctx, opts.Ref); err == nil {
			snap.Definitions, err = r.source.At(snap.commit)
		}
	default:
		snap.Definitions, err = r.source.Tracked(snap.commit)
	}
	if err != nil {
		return nil, errors.Join(errFetch, err)
	}
	if snap.commit != "" && snap.commit == refs.Head() {
		snap.distrust = r.cfg.Verify(snap.commit)
	}
	return snap, errFetch
}

// concerned returns the clusters that a problem in the definitions is about.
func (r *Reconciler) concerned(defs *source.Definitions, problem resource.Problem) (names []string) {
	var invalidOn []string
	for _, c := range r.clusters {
		underPath := c.Path == "" || problem.File == "" || problem.File == c.Path || strings.HasPrefix(problem.File, c.Path+"/")
		if problem.Cluster == c.Name || problem.Cluster == "" && underPath {
			names = append(names, c.Name)
		}
		if defs.InvalidIn(c.Name, problem.File) {
			invalidOn = append(invalidOn, c.Name)
		}
	}
	// Clusters that share a path need not share its definitions.
	if problem.Cluster == "" && problem.Severity == resource.Error && len(invalidOn) > 0 {
		return invalidOn
	}
	return names
}

// addSource reports what is wrong with the repository, and with the clusters' definitions.
func (r *Reconciler) addSource(report *Report, clusters []*cluster, snap *snapshot, err error) {
	if err != nil {
		report.fail("%v", err)
		report.Interrupted = true
	}
	if snap == nil {
		return
	}
	report.Commit = snap.commit
	for _, problem := range snap.Problems {
		concerned := r.concerned(snap.Definitions, problem)
		if slices.ContainsFunc(clusters, func(c *cluster) bool { return slices.Contains(concerned, c.Name) }) {
			report.Problems = append(report.Problems, problem)
		}
		if at := (place{problem.File, problem.Line}); problem.Cluster == "" && problem.File != "" {
			report.only[at] = append(report.only[at], concerned...)
		}
	}
	if snap.distrust != nil {
		report.fail("%s", snap.distrusted())
	}
	if snap.refs.Head() == "" {
		report.Problems = append(report.Problems, resource.Problem{Severity: resource.Warning, Message: "The repository has no commits yet. Commit and push a definition."})
	}
}

// writable is false in an empty repository too, where the record would become the default branch.
func (s *snapshot) writable() bool { return !s.outdated && s.distrust == nil && s.refs.Head() != "" }

func (s *snapshot) distrusted() string {
	return fmt.Sprintf("Nothing is written until %s ends in a trusted commit: %v", s.refs.Tracked, s.distrust)
}
