package review

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
)

// This file is the mechanics that every kind of review shares.

// content is what a review shows.
type content struct {
	title string
	// body may ask the cluster, so it is called only when a pull request is written.
	body     func(context.Context) string
	trailers string
	files    map[string][]byte
	shown    resource.Values
	note     bool
	// about is whose owners are asked to review it.
	about []resource.Key
}

const (
	patchTrailer = "Topicsync-Patch: "
	fileLimit    = 256 << 20

	// A pull request has one comment on each subject. A question keeps its own, so that the answer does not replace it.
	outcomeSubject = "outcome"
	heldSubject    = "held"
)

// published reports whether a review is all there as the record has it.
func (rs *Reviews) published(r *record.Review) bool {
	return !r.Pending && r.Told == "" && rs.Refs.Tips[r.Branch] == r.Head && (rs.Forge == nil || r.Number != 0)
}

// knownToFit reports whether an earlier pass checked the review against today's tracked commit.
func (rs *Reviews) knownToFit(r *record.Review) bool {
	return rs.published(r) && rs.Memory.fits[r.Head] == rs.Refs.Head()
}

func (rs *Reviews) noteFit(head string) {
	const kept = 1000
	if rs.Memory.fits == nil || len(rs.Memory.fits) > kept {
		rs.Memory.fits = map[string]string{}
	}
	rs.Memory.fits[head] = rs.Refs.Head()
}

// patchID is the same for two edits that change the same lines, between the same
// neighbours. So a branch with today's ID merges cleanly, and to today's result.
func (rs *Reviews) patchID(c content) (string, error) {
	tree, err := rs.Git.Files(rs.Refs.Head())
	if err != nil {
		return "", err
	}
	parts := []string{c.title}
	for _, path := range slices.Sorted(maps.Keys(c.files)) {
		file, _ := record.FindFile(tree, path)
		before, err := contentOf(rs.Git, file)
		if err != nil {
			return "", err
		}
		old, edited := changedLines(before, c.files[path])
		parts = append(parts, path, old, edited)
	}
	return digest(parts...), nil
}

func changedLines(before, after []byte) (old, edited string) {
	a, b := slices.Collect(bytes.Lines(before)), slices.Collect(bytes.Lines(after))
	same := func(i, j int) bool { return bytes.Equal(a[i], b[j]) }
	for len(a) > 1 && len(b) > 1 && same(0, 0) && same(1, 1) {
		a, b = a[1:], b[1:]
	}
	for len(a) > 2 && len(b) > 2 && same(len(a)-1, len(b)-1) && same(len(a)-2, len(b)-2) {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return string(bytes.Join(a, nil)), string(bytes.Join(b, nil))
}

// carries returns the branch's base if the branch is this patch on the tracked branch's history, and otherwise "".
func (rs *Reviews) carries(ctx context.Context, branch, patch string) (base string, err error) {
	tip := rs.Refs.Tips[branch]
	if tip == "" {
		return "", nil
	}
	o, err := rs.originOf(ctx, tip)
	if err != nil || o.patch != patch {
		return "", err
	}
	// A commit that is merged already, and was reverted since, would merge as nothing.
	if merged, err := rs.History.Includes(ctx, rs.Refs.Head(), tip); merged || err != nil {
		return "", err
	}
	if onTrack, err := rs.History.Includes(ctx, rs.Refs.Head(), o.base); !onTrack {
		return "", err
	}
	return o.base, nil
}

// start gives a slot a new review, and reports whether a branch is free for it.
func (rs *Reviews) start(ctx context.Context, s slot, name string) bool {
	branch := rs.freeBranch(ctx, name)
	if branch != "" {
		s.set(&record.Review{Branch: branch, State: record.Open, Since: rs.Now, Pending: true})
	}
	return branch != ""
}

// show makes an open review show the content, unless it does already. done runs once it does.
func (rs *Reviews) show(ctx context.Context, s slot, c content, done func()) {
	r := s.get()
	patch, err := rs.patchID(c)
	base, errCarries := rs.carries(ctx, r.Branch, patch)
	if tip := rs.Refs.Tips[r.Branch]; base != "" && tip != r.Head {
		// A branch that was squashed and then reverted would be taken for merged again.
		var merged string
		if merged, _, errCarries = rs.landed(ctx, &record.Review{Branch: r.Branch, Head: tip, Base: base}); merged != "" {
			base = ""
		}
	}
	if err = errors.Join(err, errCarries); err != nil {
		rs.fail(err)
		return
	}
	if base != "" && rs.published(r) && maps.Equal(r.Shown, c.shown) {
		rs.noteFit(r.Head)
		done()
		return
	}
	s.amend(func(r *record.Review) { r.Pending = true })
	rs.unsent = append(rs.unsent, func(ctx context.Context) error {
		next := *s.get()
		next.Head, next.Base, next.Shown, next.Note, next.Pending, next.Told = rs.Refs.Tips[r.Branch], base, c.shown, c.note, false, ""
		if base == "" {
			if err := rs.push(ctx, &next, c, patch); err != nil {
				return fmt.Errorf("pushing %s: %w", r.Branch, err)
			}
		}
		if err := rs.noteFile(&next, c); err != nil {
			return err
		}
		if err := rs.describe(ctx, &next, c); err != nil {
			return fmt.Errorf("the pull request for %s: %w", r.Branch, err)
		}
		s.set(&next)
		done()
		rs.Log.Info("review published", "branch", next.Branch, "url", next.URL)
		return nil
	})
}

func (rs *Reviews) push(ctx context.Context, r *record.Review, c content, patch string) (err error) {
	r.Base = rs.Refs.Head()
	message := c.title + "\n\n" + patchTrailer + patch + "\n" + c.trailers
	if r.Head, err = rs.Git.Write(gitsource.Draft{Parent: r.Base, Message: message, Time: rs.Now, Files: c.files}); err != nil {
		return err
	}
	return rs.Git.Push(ctx, r.Branch, rs.Refs.Tips[r.Branch], r.Head)
}

func (rs *Reviews) noteFile(r *record.Review, c content) error {
	if r.File, r.FileID = "", ""; len(c.files) != 1 {
		return nil
	}
	r.File = slices.Collect(maps.Keys(c.files))[0]
	files, err := rs.Git.Files(r.Head)
	file, _ := record.FindFile(files, r.File)
	r.FileID = file.ID
	return err
}

func (rs *Reviews) describe(ctx context.Context, r *record.Review, c content) error {
	if rs.Forge == nil {
		return nil
	}
	body := c.body(ctx)
	rs.provideLabel(ctx, body)
	if r.Number == 0 {
		_, existed := rs.openFrom(ctx, r.Branch)
		pr, err := rs.Forge.Create(ctx, forge.Draft{Branch: r.Branch, Base: rs.Refs.Tracked, Title: c.title, Body: body})
		if r.Number, r.URL = pr.Number, pr.URL; err != nil {
			return err
		} else if rs.askOwners(ctx, r, c); !existed {
			return nil
		}
	} else if r.Shared != "" { // it may have gained another team's resources
		rs.askOwners(ctx, r, c)
	}
	return rs.Forge.Edit(ctx, r.Number, c.title, body)
}

// askOwners asks the teams that own a review's resources, or the topics whose readers and writers it edits.
func (rs *Reviews) askOwners(ctx context.Context, r *record.Review, c content) {
	var reviewers []string
	set := rs.Catalog.For(rs.Cluster)
	for _, key := range c.about {
		owners := []*resource.Team{set.Owner(key)}
		for _, field := range c.shown.Names() {
			if acl, _ := resource.ParseACL(field); set.Definitions[key] != nil && slices.Contains(set.Definitions[key].Granted, field) {
				owners = append(owners, set.Owner(resource.Key{Kind: resource.Topic.Name, Name: acl.Name}))
			}
		}
		for _, owner := range owners {
			if owner != nil {
				reviewers = append(reviewers, owner.Reviewers...)
			}
		}
	}
	if requester, can := rs.Forge.Forge.(forge.Requester); can && len(reviewers) > 0 {
		if err := requester.RequestReview(ctx, r.Number, reviewers); err != nil {
			rs.Unasked = append(rs.Unasked, fmt.Errorf("not all of the team's reviewers were asked to look at %s: %w", r.URL, err))
		}
	}
}

func (rs *Reviews) openFrom(ctx context.Context, branch string) (number int, found bool) {
	open, _ := rs.listOpen(ctx)
	for _, pr := range open {
		if pr.Branch == branch && !pr.Fork {
			return pr.Number, true
		}
	}
	return 0, false
}

// tell comments on a review's pull request, once for each text.
func (rs *Reviews) tell(s slot, subject, text string) {
	if r := s.get(); r.Told != digest(text) {
		rs.comment(r.Number, subject, text, func() { s.amend(func(r *record.Review) { r.Told = digest(text) }) })
	}
}

func (rs *Reviews) comment(number int, subject, text string, done func()) {
	if rs.Forge == nil || number == 0 {
		return
	}
	rs.unsent = append(rs.unsent, func(ctx context.Context) error {
		rs.provideLabel(ctx, text)
		if err := rs.Forge.Comment(ctx, number, subject, text); err != nil {
			return fmt.Errorf("commenting on pull request %d: %w", number, err)
		}
		done()
		return nil
	})
}

// isOpen reports whether the forge still has a review open, though the record says that it has ended.
func (rs *Reviews) isOpen(ctx context.Context, r *record.Review) bool {
	_, open := rs.openFrom(ctx, r.Branch)
	return open && r.EndedBy == ""
}

// provideLabel creates the label before a text asks for it. A person can still do so if that fails.
func (rs *Reviews) provideLabel(ctx context.Context, text string) {
	if !strings.Contains(text, RestoreLabel) {
		return
	}
	if err := rs.Forge.EnsureLabel(ctx, RestoreLabel, "Restore Git's values even though that can discard data"); err != nil {
		rs.Log.Warn("cannot create the label "+RestoreLabel, "error", err)
	}
}

// end clears a review away: it comments, closes and deletes the branch, in that order.
func (rs *Reviews) end(s slot, comment string) {
	if s.get().State == record.Open {
		s.amend(func(r *record.Review) { r.State = record.Withdrawing })
	}
	r := *s.get()
	rs.unsent = append(rs.unsent, func(ctx context.Context) error {
		if err := rs.clear(ctx, r, comment); err != nil {
			return err
		}
		s.set(nil)
		return nil
	})
}

func (rs *Reviews) clear(ctx context.Context, r record.Review, comment string) error {
	number, open := rs.openFrom(ctx, r.Branch)
	if !open {
		number = r.Number
	}
	var err error
	if rs.Forge != nil && number != 0 && comment != "" {
		err = rs.Forge.Comment(ctx, number, outcomeSubject, comment)
	}
	if err == nil && rs.Forge != nil && number != 0 && (open || r.State == record.Withdrawing) {
		err = rs.Forge.Close(ctx, number)
	}
	if err != nil && !errors.Is(err, forge.ErrNotFound) {
		return fmt.Errorf("closing pull request %d: %w", number, err)
	}
	if tip := rs.Refs.Tips[r.Branch]; tip != "" && !rs.taken(r.Branch) {
		// If it has moved, a person has pushed to it or the forge has deleted it.
		if err := rs.Git.Push(ctx, r.Branch, tip, ""); err != nil && !errors.Is(err, gitsource.ErrMoved) {
			return fmt.Errorf("deleting %s: %w", r.Branch, err)
		}
	}
	rs.Log.Info("review ended", "branch", r.Branch, "state", r.State, "url", r.URL)
	return nil
}
