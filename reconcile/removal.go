package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/removal"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// findRemovals works out what the absence of each recorded resource's definition
// means, and returns those that have really been removed.
func (p *pass) findRemovals(ctx context.Context) []resource.Key {
	if p.onlyMembersRecorded {
		return nil
	}
	removed := p.record.All().Select(func(key resource.Key, item record.Item) bool {
		return item.Entry != nil && p.definition(key) == nil && p.brokenPlace(key, item.Entry) == ""
	})
	p.removals = map[resource.Key]plan.Removal{}
	if len(removed) == 0 {
		return nil
	}
	if hold := p.emptyPath(); hold != "" {
		for _, key := range removed {
			p.removals[key] = plan.Removal{Hold: hold}
		}
		return removed
	}
	// What is still defined, and only excluded, is released whatever its history says.
	gone := map[resource.Key]string{}
	for _, key := range removed {
		if p.inScope(key) {
			gone[key] = p.record.Get(key).Entry.File
		}
	}
	// A rebase would bring a pull request's own commits into the history.
	if err := errors.Join(p.consultHistory(ctx, cmp.Or(p.commit, p.refs.Head()), gone), p.consultHistory(ctx, p.proposed, gone)); err != nil {
		for key := range gone {
			p.removals[key] = plan.Removal{Hold: fmt.Sprintf("Its definition was removed, and its last version cannot be read: %v", err)}
		}
	}
	return removed
}

// consultHistory adds to the removals each that the history of a commit asks to delete.
func (p *pass) consultHistory(ctx context.Context, head string, gone map[resource.Key]string) error {
	if head == "" {
		return nil
	}
	answers, err := removal.Ask(ctx, removal.Question{
		Cluster: p.Name, Removed: gone, Now: p.catalog,
		History: p.history, Load: p.source.load, Clusters: p.source.clusters, Verify: p.cfg.Verify,
	}, head)
	for key, answer := range answers {
		if !p.removals[key].Delete {
			p.removals[key] = answer
		}
	}
	return err
}

// brokenPlace names the file with an error that holds, or may hold, the resource's definition.
func (p *pass) brokenPlace(key resource.Key, e *plan.Entry) string {
	if !p.inScope(key) {
		return ""
	}
	if problem, invalid := p.set.Invalid[key]; invalid {
		return problem.File
	}
	if e != nil && p.set.Broken[e.File] {
		return e.File
	}
	return p.set.BrokenMention(removal.AsWritten(key))
}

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

// deleting returns the resources that this pass means to delete. One that is held
// back is left out, since asking what it would lose can disturb it on every pass.
func (p *pass) deleting() map[resource.Key]bool {
	keys := map[resource.Key]bool{}
	for key, r := range p.removals {
		if r.Delete && r.Hold == "" {
			keys[key] = true
		}
	}
	if len(keys) > p.deleteLimit() {
		return nil
	}
	return keys
}

// limitDeletes holds back every deletion if there are too many for one pass.
func (p *pass) limitDeletes(subjects []*review.Subject) {
	var deletes []*review.Subject
	for _, s := range subjects {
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
