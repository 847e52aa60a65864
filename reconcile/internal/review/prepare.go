package review

import (
	"context"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/forge"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Planned is a resource that this pass has read and planned.
type Planned struct {
	plan.Input
	Step plan.Step
	// Problems are about it, and are no reason for its status.
	Problems []resource.Problem
	// Consequences says what else follows from the step.
	Consequences []string
	// Impact is nil if the step has none, or it was not asked for.
	Impact *impact.Impact
	// AwaitsReaders says that it is blocked for a reason that may pass with no commit.
	AwaitsReaders bool
	// Held says why its writes wait, if they do. The record then does not announce them.
	Held string
	// Written says that its writes were made, and read back.
	Written bool
	// Unfinished says that a read or a write failed in a way that a retry may mend.
	Unfinished bool
}

// Writes reports whether it has writes to send now.
func (s *Planned) Writes() bool { return len(s.Step.Set) > 0 && s.Held == "" }

// Prepare decides what each review should become. subject returns false for a
// resource that could not be read, whose reviews are left as they are.
func (rs *Reviews) Prepare(ctx context.Context, subject func(resource.Key) (Planned, bool), found Discovery) {
	rs.Notes, rs.planned, rs.clearing = map[resource.Key]string{}, subject, map[string]bool{}
	var subjects []Planned
	for _, key := range rs.Record.InReview().Select(needsReview) {
		if s, read := subject(key); read {
			subjects = append(subjects, s)
		}
	}
	orphans := rs.orphans()
	rs.noteFindings(found)
	_, discoveries := rs.Record.Discoveries()
	busy := len(orphans)+len(found.Definitions)+len(discoveries) > 0 || slices.ContainsFunc(subjects, rs.concernsForge)
	if !busy || rs.Refs.Head() == "" {
		return
	}
	if _, ok := rs.listOpen(ctx); !ok {
		return
	}

	// Ending reviews first makes room for those that wait.
	var drifted, reverted []Planned
	for _, s := range subjects {
		if r := rs.Record.Get(s.Key).Proposal; (r == nil || r.Shared == "") && rs.tendProposal(ctx, s) {
			drifted = append(drifted, s)
		}
		if rs.tendReverted(ctx, s) {
			reverted = append(reverted, s)
		}
	}
	rs.openInTurn(ctx, rs.tendShared(ctx, drifted), reverted)
	rs.tendDiscoveries(ctx, found)
	rs.clearOrphans(orphans)
	rs.retarget(ctx)
}

// retarget moves open pull requests over when another branch has become the tracked one.
func (rs *Reviews) retarget(ctx context.Context) {
	if rs.Forge == nil {
		return
	}
	open, _ := rs.listOpen(ctx)
	mover, can := rs.Forge.Forge.(forge.Retargeter)
	_, discoveries := rs.Record.Discoveries()
	for _, r := range rs.openReviews(discoveries...) {
		if can && slices.ContainsFunc(open, func(pr forge.PullRequest) bool { return pr.Number == r.Number && pr.Base != rs.Refs.Tracked }) {
			rs.unsent = append(rs.unsent, func(ctx context.Context) error { return mover.Retarget(ctx, r.Number, rs.Refs.Tracked) })
		}
	}
}

func needsReview(_ resource.Key, item record.Item) bool {
	return item.Proposal != nil || item.Reverted != nil || item.Entry != nil && len(item.Entry.Drift)+len(item.Entry.Undone) > 0
}

func (rs *Reviews) concernsForge(s Planned) bool {
	item := rs.Record.Get(s.Key)
	return item.Proposal != nil || item.Reverted != nil || len(item.Entry.Undone) > 0 || s.OnDrift() != resource.Ignore
}

// openReviews returns the open ones among the resources' reviews and some others.
func (rs *Reviews) openReviews(all ...*record.Review) []*record.Review {
	for _, item := range rs.Record.InReview() {
		all = append(all, item.Proposal, item.Reverted)
	}
	all = slices.DeleteFunc(all, func(r *record.Review) bool { return r == nil || r.State != record.Open })
	slices.SortFunc(all, func(a, b *record.Review) int { return strings.Compare(a.Branch, b.Branch) })
	return slices.CompactFunc(all, func(a, b *record.Review) bool { return a.Branch == b.Branch })
}

// orphans returns our proposals that the record does not know, as after it was
// lost. Merging one would be taken for a commit, and write a stale value.
func (rs *Reviews) orphans() []string {
	tips := maps.Clone(rs.Refs.Tips)
	maps.DeleteFunc(tips, func(branch, _ string) bool {
		return rs.clearing[branch] || !strings.HasPrefix(branch, rs.folder("drift")+"/") && !rs.isDiscovery(branch)
	})
	if len(tips) == 0 {
		return nil
	}
	for _, item := range rs.Record.InReview() {
		if item.Proposal != nil {
			delete(tips, item.Proposal.Branch)
		}
	}
	_, discoveries := rs.Record.Discoveries()
	for _, r := range discoveries {
		delete(tips, r.Branch)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tips)), rs.taken)
}

// clearOrphans ends those that no new review has taken over.
func (rs *Reviews) clearOrphans(orphans []string) {
	if len(orphans) == 0 {
		return
	}
	for _, branch := range rs.orphans() {
		rs.unleased = true
		commit, err := rs.Git.Commit(rs.Refs.Tips[branch])
		rs.fail(err)
		for _, id := range offersIn(commit.Message) {
			rs.remember(id)
		}
		rs.unsent = append(rs.unsent, func(ctx context.Context) error {
			return rs.clear(ctx, record.Review{Branch: branch, State: record.Withdrawing}, orphanComment)
		})
	}
}

// Retire forgets the values that no review offers any more. A merge may have
// slipped in just before a review changed, so it does that only if settled
// finds that the tracked branch is still where this pass saw it.
func (rs *Reviews) Retire(settled func() bool) {
	var changes []func()
	for key, item := range rs.Record.InReview() {
		offers := item.Entry != nil && len(item.Entry.Offered)+len(item.Entry.Merged) > 0
		if !offers && item.Found == nil {
			continue
		}
		if _, read := rs.planned(key); !read {
			continue // a merge may be waiting to be taken in
		}
		if offers && (item.Proposal == nil || !item.Proposal.Pending) {
			if kept := retired(item); !kept.Equal(item.Entry) {
				changes = append(changes, func() {
					rs.rememberOffers(key, item.Entry) // an earlier release may have made them
					rs.Record.Update(key, func(item *record.Item) { item.Entry = kept })
				})
			}
		}
		if kept := rs.retiredFinding(key, item); kept != item.Found {
			changes = append(changes, func() {
				if kept == nil {
					rs.noteGone(item)
				}
				rs.Record.Update(key, func(item *record.Item) { item.Found = kept })
			})
		}
	}
	if len(changes) > 0 && settled() {
		for _, change := range changes {
			change()
		}
	}
}
