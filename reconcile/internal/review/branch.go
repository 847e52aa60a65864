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
	title, body string
	trailers    string
	files       map[string][]byte
	shown       resource.Values
	note        bool
}

const (
	patchTrailer = "Topicsync-Patch: "
	fileLimit    = 256 << 20

	// A pull request has one comment on each subject. A question keeps its own, so that the answer does not replace it.
	outcomeSubject = "outcome"
	heldSubject    = "held"
)

// published reports whether a review is all there as the record has it.
func (d *Desk) published(r *record.Review) bool {
	return !r.Pending && r.Told == "" && d.Refs.Tips[r.Branch] == r.Head && (d.Forge == nil || r.Number != 0)
}

// knownToFit reports whether an earlier pass checked the review against today's tracked commit.
func (d *Desk) knownToFit(r *record.Review) bool {
	return d.published(r) && d.Memory.fits[r.Head] == d.Refs.Head()
}

func (d *Desk) remember(head string) {
	const kept = 1000
	if d.Memory.fits == nil || len(d.Memory.fits) > kept {
		d.Memory.fits = map[string]string{}
	}
	d.Memory.fits[head] = d.Refs.Head()
}

// patchID is the same for two edits that change the same lines, between the same
// neighbours. So a branch with today's ID merges cleanly, and to today's result.
func (d *Desk) patchID(c content) (string, error) {
	tree, err := d.Git.Files(d.Refs.Head())
	if err != nil {
		return "", err
	}
	parts := []string{c.title}
	for _, path := range slices.Sorted(maps.Keys(c.files)) {
		file, _ := record.FindFile(tree, path)
		before, err := contentOf(d.Git, file)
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
func (d *Desk) carries(ctx context.Context, branch, patch string) (base string, err error) {
	tip := d.Refs.Tips[branch]
	if tip == "" {
		return "", nil
	}
	o, err := d.originOf(ctx, tip)
	if err != nil || o.patch != patch {
		return "", err
	}
	// A commit that is merged already, and was reverted since, would merge as nothing.
	if merged, err := d.History.Includes(ctx, d.Refs.Head(), tip); merged || err != nil {
		return "", err
	}
	if onTrack, err := d.History.Includes(ctx, d.Refs.Head(), o.base); !onTrack {
		return "", err
	}
	return o.base, nil
}

// start gives a slot a new review, and reports whether a branch is free for it.
func (d *Desk) start(ctx context.Context, s slot, name string) bool {
	branch := d.freeBranch(ctx, name)
	if branch != "" {
		s.set(&record.Review{Branch: branch, State: record.Open, Since: d.Now, Pending: true})
	}
	return branch != ""
}

// show makes an open review show the content, unless it does already. done runs once it does.
func (d *Desk) show(ctx context.Context, s slot, c content, done func()) {
	r := s.get()
	patch, err := d.patchID(c)
	base, errCarries := d.carries(ctx, r.Branch, patch)
	if err = errors.Join(err, errCarries); err != nil {
		d.fail(err)
		return
	}
	if base != "" && d.published(r) && maps.Equal(r.Shown, c.shown) {
		d.remember(r.Head)
		done()
		return
	}
	s.amend(func(r *record.Review) { r.Pending = true })
	d.jobs = append(d.jobs, func(ctx context.Context) error {
		next := *s.get()
		next.Head, next.Base, next.Shown, next.Note, next.Pending, next.Told = d.Refs.Tips[r.Branch], base, c.shown, c.note, false, ""
		if base == "" {
			if err := d.push(ctx, &next, c, patch); err != nil {
				return fmt.Errorf("pushing %s: %w", r.Branch, err)
			}
		}
		if err := d.noteFile(&next, c); err != nil {
			return err
		}
		if err := d.describe(ctx, &next, c); err != nil {
			return fmt.Errorf("the pull request for %s: %w", r.Branch, err)
		}
		s.set(&next)
		done()
		d.Log.Info("review published", "branch", next.Branch, "url", next.URL)
		return nil
	})
}

func (d *Desk) push(ctx context.Context, r *record.Review, c content, patch string) (err error) {
	r.Base = d.Refs.Head()
	message := c.title + "\n\n" + patchTrailer + patch + "\n" + c.trailers
	if r.Head, err = d.Git.Write(gitsource.Draft{Parent: r.Base, Message: message, Time: d.Now, Files: c.files}); err != nil {
		return err
	}
	return d.Git.Push(ctx, r.Branch, d.Refs.Tips[r.Branch], r.Head)
}

func (d *Desk) noteFile(r *record.Review, c content) error {
	if r.File, r.FileID = "", ""; len(c.files) != 1 {
		return nil
	}
	r.File = slices.Collect(maps.Keys(c.files))[0]
	files, err := d.Git.Files(r.Head)
	file, _ := record.FindFile(files, r.File)
	r.FileID = file.ID
	return err
}

func (d *Desk) describe(ctx context.Context, r *record.Review, c content) error {
	if d.Forge == nil {
		return nil
	}
	d.provideLabel(ctx, c.body)
	if r.Number == 0 {
		_, existed := d.openFrom(ctx, r.Branch)
		pr, err := d.Forge.Create(ctx, forge.Draft{Branch: r.Branch, Base: d.Refs.Tracked, Title: c.title, Body: c.body})
		if r.Number, r.URL = pr.Number, pr.URL; err != nil || !existed {
			return err
		}
	}
	return d.Forge.Edit(ctx, r.Number, c.title, c.body)
}

func (d *Desk) openFrom(ctx context.Context, branch string) (number int, found bool) {
	open, _ := d.listOpen(ctx)
	for _, pr := range open {
		if pr.Branch == branch && !pr.Fork {
			return pr.Number, true
		}
	}
	return 0, false
}

// tell comments on a review's pull request, once for each text.
func (d *Desk) tell(s slot, subject, text string) {
	r := s.get()
	if d.Forge == nil || r.Number == 0 || r.Told == digest(text) {
		return
	}
	d.jobs = append(d.jobs, func(ctx context.Context) error {
		d.provideLabel(ctx, text)
		if err := d.Forge.Comment(ctx, r.Number, subject, text); err != nil {
			return fmt.Errorf("commenting on pull request %d: %w", r.Number, err)
		}
		s.amend(func(r *record.Review) { r.Told = digest(text) })
		return nil
	})
}

// provideLabel creates the label before a text asks for it. A person can still do so if that fails.
func (d *Desk) provideLabel(ctx context.Context, text string) {
	if !strings.Contains(text, RestoreLabel) {
		return
	}
	if err := d.Forge.EnsureLabel(ctx, RestoreLabel, "Restore Git's values even though that can discard data"); err != nil {
		d.Log.Warn("cannot create the label "+RestoreLabel, "error", err)
	}
}

// end clears a review away: it comments, closes and deletes the branch, in that order.
func (d *Desk) end(s slot, comment string) {
	if s.get().State == record.Open {
		s.amend(func(r *record.Review) { r.State = record.Withdrawing })
	}
	r := *s.get()
	d.jobs = append(d.jobs, func(ctx context.Context) error {
		if err := d.clear(ctx, r, comment); err != nil {
			return err
		}
		s.set(nil)
		return nil
	})
}

func (d *Desk) clear(ctx context.Context, r record.Review, comment string) error {
	number, open := d.openFrom(ctx, r.Branch)
	if !open {
		number = r.Number
	}
	var err error
	if d.Forge != nil && number != 0 && comment != "" {
		err = d.Forge.Comment(ctx, number, outcomeSubject, comment)
	}
	if err == nil && d.Forge != nil && number != 0 && (open || r.State == record.Withdrawing) {
		err = d.Forge.Close(ctx, number)
	}
	if err != nil && !errors.Is(err, forge.ErrNotFound) {
		return fmt.Errorf("closing pull request %d: %w", number, err)
	}
	if tip := d.Refs.Tips[r.Branch]; tip != "" && !d.taken(r.Branch) {
		// If it has moved, a person has pushed to it or the forge has deleted it.
		if err := d.Git.Push(ctx, r.Branch, tip, ""); err != nil && !errors.Is(err, gitsource.ErrMoved) {
			return fmt.Errorf("deleting %s: %w", r.Branch, err)
		}
	}
	d.Log.Info("review ended", "branch", r.Branch, "state", r.State, "url", r.URL)
	return nil
}
