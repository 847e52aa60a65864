package review

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file tells what people have done to our branches.

// origin is what a branch's commit does: one of our patches, on a base.
type origin struct {
	// patch is "" if a person has edited the branch. Only bringing it up to date is no edit.
	base, patch string
	untouched   bool
}

var patchPattern = regexp.MustCompile(patchTrailer + `([0-9a-f]+)`)

func patchIn(message string) string {
	if match := patchPattern.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

// Edited reports whether a commit on one of our branches does anything but what we proposed.
func Edited(ctx context.Context, git record.Git, history *lineage.History, tracked, tip string) (bool, error) {
	o, err := originOf(ctx, git, history, tracked, tip)
	return o.patch == "", err
}

func originOf(ctx context.Context, git record.Git, history *lineage.History, tracked, tip string) (o origin, err error) {
	commit, err := history.Commit(ctx, tip)
	if err != nil {
		return o, err
	} else if commit.Ours && len(commit.Parents) == 1 {
		return origin{commit.Parents[0], patchIn(commit.Message), true}, nil
	}
	ahead, err := history.Between(ctx, tracked, tip)
	if err != nil {
		return o, err
	}
	if o.base, err = history.CommonAncestor(ctx, tracked, tip); err != nil {
		return o, err
	}
	var messages []string
	for _, id := range ahead.Commits {
		if commit, err = history.Commit(ctx, id); err != nil || len(messages) > 1 {
			return o, err
		} else if len(commit.Parents) < 2 {
			messages = append(messages, commit.Message)
		}
	}
	if len(messages) != 1 {
		return o, nil
	}
	title, _, _ := strings.Cut(messages[0], "\n")
	changes, err := history.Changes(ctx, o.base, tip)
	if errors.Is(err, gitsource.ErrTooLarge) {
		return o, nil
	} else if err != nil {
		return o, err
	}
	if patch, err := patchBetween(git, title, changes); err != nil || patch != patchIn(messages[0]) {
		return o, err
	}
	o.patch = patchIn(messages[0])
	return o, nil
}

// patchBetween is patchID for an edit that has been committed.
func patchBetween(git record.Git, title string, changes []gitsource.Change) (string, error) {
	parts := []string{title}
	for _, change := range changes {
		before, errBefore := contentOf(git, change.Before)
		after, errAfter := contentOf(git, change.After)
		if err := errors.Join(errBefore, errAfter); change.After.Link || change.Before.Link || errors.Is(err, gitsource.ErrTooLarge) {
			return "none of ours", nil
		} else if err != nil {
			return "", err
		}
		old, edited := changedLines(before, after)
		parts = append(parts, change.Path, old, edited)
	}
	return digest(parts...), nil
}

func contentOf(git record.Git, file gitsource.File) ([]byte, error) {
	if file.ID == "" {
		return nil, nil
	}
	return git.Read(file.ID, fileLimit)
}

func (rs *Reviews) originOf(ctx context.Context, tip string) (origin, error) {
	return originOf(ctx, rs.Git, rs.History, rs.Refs.Head(), tip)
}

// noteEdits works out whether a review's branch holds a person's work that has not been merged.
func (rs *Reviews) noteEdits(ctx context.Context, r *record.Review) {
	tip := rs.Refs.Tips[r.Branch]
	if tip == "" || r.State == record.Merged && r.Head == tip {
		rs.edited[r.Branch] = false
		return
	}
	o, err := rs.originOf(ctx, tip)
	merged := false
	if err == nil && o.patch == "" {
		merged, err = rs.History.Includes(ctx, rs.Refs.Head(), tip)
	}
	rs.postpone(err)
	rs.edited[r.Branch] = o.patch == "" && !merged
}

// taken reports whether a branch is a person's, which is never overwritten or deleted.
func (rs *Reviews) taken(branch string) bool {
	tip := rs.Refs.Tips[branch]
	if edited, noted := rs.edited[branch]; noted || tip == "" {
		return edited
	}
	commit, err := rs.Git.Commit(tip)
	rs.fail(err)
	return !commit.Ours
}

var sidestep = regexp.MustCompile(`_[0-9a-f]{7}$`)

// isFor reports whether a branch is the one of that name, or stands in for it.
func isFor(branch, name string) bool {
	return branch == name || sidestep.ReplaceAllString(branch, "") == name
}

// freeBranch returns the name, or another beside it if a person's ended review has that.
// It returns "" while theirs is still open, since there must never be two.
func (rs *Reviews) freeBranch(ctx context.Context, name string) string {
	open, _ := rs.listOpen(ctx)
	stillOpen := func(pr forge.PullRequest) bool { return !pr.Fork && isFor(pr.Branch, name) && rs.taken(pr.Branch) }
	if slices.ContainsFunc(open, stillOpen) || rs.Forge == nil && rs.taken(name) {
		return ""
	}
	branch := name
	for tried := map[string]bool{}; rs.taken(branch); {
		if tried[branch] {
			return ""
		}
		tried[branch], branch = true, fmt.Sprintf("%s_%.7s", name, digest(rs.Refs.Tips[branch]))
	}
	return branch
}

// sayEdited rewrites a pull request that a person has pushed to, since what it promised may no longer hold.
func (rs *Reviews) sayEdited(s slot, title, facts, comment string) {
	r, told := s.get(), digest(facts, comment)
	if rs.Forge == nil || r.Number == 0 || r.Told == told {
		return
	}
	rs.unsent = append(rs.unsent, func(ctx context.Context) error {
		err := rs.Forge.Edit(ctx, r.Number, title+" (edited)", editedNotice+facts)
		if err == nil && comment != "" {
			err = rs.Forge.Comment(ctx, r.Number, outcomeSubject, comment)
		}
		if err != nil {
			return fmt.Errorf("saying that pull request %d was edited: %w", r.Number, err)
		}
		s.amend(func(r *record.Review) { r.Told = told })
		return nil
	})
}

// AssumeMerged has the record take the proposal on a branch for merged, in order to plan just that.
func (rs *Reviews) AssumeMerged(branch string) {
	onBranch := func(_ resource.Key, item record.Item) bool {
		return item.Proposal != nil && item.Proposal.Branch == branch
	}
	for _, key := range rs.Record.InReview().Select(onBranch) {
		merged := *rs.Record.Get(key).Proposal
		merged.State = record.Merged
		rs.Record.Amend(key, func(e *plan.Entry) { takeVerdict(key, e, &merged) })
	}
}
