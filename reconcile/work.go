package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/removal"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// work is what Git and the record show to be done, before any resource is read.
type work struct {
	*stock
	// due holds what has changed in Git or is under way, and atRest the other definitions.
	due    []resource.Key
	atRest []*defined
	// removals says what the absence of each removed definition means.
	removals map[resource.Key]plan.Removal
	// reverted holds the fields whose proposal was merged and then reverted.
	reverted map[resource.Key]map[string]bool
}

func (p *pass) findWork(ctx context.Context, s *stock) (w work, err error) {
	var undefined []resource.Key
	if !s.onlyDefinedRecorded {
		undefined = p.record.All().Select(func(key resource.Key, item record.Item) bool { return item.Entry != nil && p.definition(key) == nil })
	}
	w = work{stock: s, atRest: make([]*defined, 0, len(s.defined))}
	removed := slices.Clone(undefined)
	for i := range s.defined {
		switch d := &s.defined[i]; {
		case s.stopped(d.Key) != nil:
		case d.Partial && d.item.Entry != nil && !d.item.Entry.Partial: // only its grants are left
			removed = append(removed, d.Key)
		case d.item.Entry == nil || !d.item.Entry.AtRest() || !d.Fields.Equal(d.item.Entry.Declared):
			w.due = append(w.due, d.Key)
		default:
			w.atRest = append(w.atRest, d)
		}
	}
	w.removals = p.findRemovals(ctx, s, removed)
	w.due = append(w.due, resource.SortedKeys(w.removals)...)
	since := review.Since{Previous: p.lease.Previous(), Commit: p.commit, Due: w.due, Undefined: undefined, Definition: p.definition}
	if p.proposed != nil {
		since.Previous, since.Commit, since.Unmerged = p.refs.Head(), p.proposed.Head, true
	}
	merges, err := p.reviews.NoticeMerges(ctx, since)
	if w.reverted = merges.Reverted; err == nil && !merges.Unfinished {
		p.lease.Advance() // no sooner, or the next pass would not look for those merges
	}
	return w, err
}

// findRemovals works out what the absence of each definition means, if it has really been removed.
func (p *pass) findRemovals(ctx context.Context, s *stock, undefined []resource.Key) map[resource.Key]plan.Removal {
	if len(undefined) == 0 {
		return nil
	}
	removals, hold := map[resource.Key]plan.Removal{}, p.emptyPath()
	question := removal.Question{Cluster: p.Name, Removed: map[resource.Key]string{}, Now: p.Catalog, History: p.history, Source: p.source, Verify: p.cfg.Verify}
	for _, key := range undefined {
		if p.brokenPlace(key, p.record.Get(key).Entry) != "" || s.stopped(key) != nil {
			continue
		}
		// What is still defined, and only excluded, is released whatever its history says.
		if removals[key] = (plan.Removal{Hold: hold}); hold == "" && p.inScope(key) && !p.record.Get(key).Entry.Partial {
			question.Removed[key] = p.record.Get(key).Entry.File
		}
	}
	heads := []string{cmp.Or(p.commit, p.refs.Head())}
	if p.proposed != nil {
		heads = append(heads, p.proposed.Head) // a rebase would bring a pull request's own commits into the history
	}
	maps.Copy(removals, removal.Ask(ctx, question, heads...))
	return removals
}

// emptyPath says why nothing is released or deleted, if the cluster seems to have lost all of its definitions.
func (p *pass) emptyPath() string {
	if len(p.set.Definitions)+len(p.set.Invalid) > 0 || p.opts.AllowDeletes > 0 {
		return ""
	}
	if p.opts.Dir != "" {
		return fmt.Sprintf("%s holds no definitions for this cluster. Give --dir the root of a checkout.", filepath.Join(p.opts.Dir, p.Path))
	}
	return fmt.Sprintf("The path %s holds no definitions for this cluster, so nothing is released or deleted. "+
		"Check the path; if it is meant, run: topicsync sync --allow-deletes N", path.Join("/", p.Path))
}

func (p *pass) deleteLimit() int {
	if p.opts.AllowDeletes > 0 {
		return p.opts.AllowDeletes
	}
	return p.MaxDeletes
}

// limitDeletes holds back every deletion if there are too many for one pass.
func (p *pass) limitDeletes(all []*review.Planned) {
	var deletes []*review.Planned
	for _, s := range all {
		if s.Removal.Delete && s.Step.Entry != nil && s.Removal.Hold == "" {
			deletes = append(deletes, s)
		}
	}
	limit := p.deleteLimit()
	for _, s := range deletes {
		if len(deletes) > limit {
			s.Removal.Hold = fmt.Sprintf("%d deletions are more than the limit of %d, so none is made. If they are meant, run: topicsync sync --allow-deletes %d", len(deletes), limit, len(deletes))
		}
		// The flag also asks for another try at a deletion that the broker refused.
		s.Restore = s.Restore || p.opts.AllowDeletes > 0
		s.Step = plan.Decide(s.Input)
	}
}
