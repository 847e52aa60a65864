package audit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/source"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file says who or what caused an event.

// Credits finds the commits behind a cluster's events.
type Credits struct {
	History *lineage.History
	// Path is the cluster's folder of definitions.
	Path string
	// Set returns the cluster's definitions at a commit. Without it, the last commit to a definition's file is credited.
	Set func(commit string) (*manifest.Set, error)
}

// Give fills in the events that name nobody yet.
func (c Credits) Give(ctx context.Context, events []record.Event) error {
	applied := map[[2]string][]*record.Event{}
	for i := range events {
		e := &events[i]
		if e.By = cmp.Or(e.By, causeOutsideGit(e)); e.By == "" {
			commits := [2]string{e.After, e.Commit}
			applied[commits] = append(applied[commits], e)
		}
	}
	for commits, events := range applied {
		if err := c.search(ctx, commits[0], commits[1], events); err != nil {
			return err
		}
	}
	return nil
}

func causeOutsideGit(e *record.Event) string {
	switch {
	case e.Commit == "":
		return "a change outside Git"
	case e.Cause == plan.ByRevert:
		return "onDrift: revert"
	case e.Cause == plan.ByLapse:
		return "topicsync, after the broker removed it"
	case e.Cause == plan.ByCommand:
		return "sync --restore"
	case e.Cause == plan.ByRejection:
		return cmp.Or(e.Reviewer, "a reviewer") + ", by closing the review"
	}
	return ""
}

// search is one walk back from the commit that a pass applied.
type search struct {
	Credits
	// waiting holds the events that have no commit yet, by file.
	waiting map[string][]*record.Event
	// defines counts the definitions in each file.
	defines map[string]int
	// drawing says that some may come from another definition's file, as a grant does, or from a text's.
	drawing bool
	// now is the definitions that were applied, if there is a Set.
	now *manifest.Set
}

// search credits the last commit that changed each definition. That may be before after, if the change was held up.
func (c Credits) search(ctx context.Context, after, applied string, events []*record.Event) (err error) {
	s := search{Credits: c, waiting: map[string][]*record.Event{}, defines: map[string]int{}}
	for _, e := range events {
		s.waiting[e.File] = append(s.waiting[e.File], e)
		s.drawing = s.drawing || e.Kind == resource.Principal.Name || e.Kind == resource.Schema.Name
	}
	if c.Set != nil {
		if s.now, err = c.Set(applied); err != nil {
			return err
		}
		for _, def := range s.now.Definitions {
			s.defines[def.File]++
		}
	}
	// Profiles are looked at only among the commits that the pass applied, since each costs a reading of every file.
	recent := after != ""
	for commit, err := range c.History.Line(ctx, applied) {
		if recent = recent && commit.ID != after; err == nil {
			err = s.examine(ctx, commit, recent)
		}
		if errors.Is(err, gitsource.ErrNotFound) || errors.Is(err, gitsource.ErrTooLarge) {
			break
		} else if err != nil || len(s.waiting) == 0 {
			return err
		}
	}
	for file := range s.waiting {
		s.credit(file, gitsource.Commit{ID: applied, Author: "a commit that is no longer in the repository"}, nil)
	}
	return nil
}

func (s *search) examine(ctx context.Context, commit gitsource.Commit, recent bool) error {
	changes, err := s.History.Changed(ctx, commit.ID)
	var unsure []string
	everything := false
	for _, change := range changes {
		// A file with one definition, or none any more, speaks for itself.
		switch events := s.waiting[change.Path]; {
		case len(events) > 0 && (s.now == nil || change.Before.ID == "" || change.After.ID == "" || s.alone(change.Path, events)):
			s.credit(change.Path, commit, nil)
		case len(events) > 0:
			unsure = append(unsure, change.Path)
		}
		mayHoldProfile := s.defines[change.Path] != 1 && manifest.Reads([]manifest.Cluster{{Path: s.Path}}, change.Path)
		mayHoldProfile = mayHoldProfile || s.drawing && (manifest.MayHoldText(change.Path) || manifest.Reads([]manifest.Cluster{{Path: s.Path}}, change.Path))
		everything = everything || recent && s.now != nil && mayHoldProfile
	}
	if everything {
		unsure = slices.Collect(maps.Keys(s.waiting))
	}
	if err != nil || len(unsure) == 0 {
		return err
	}
	before, err := s.Set(cmp.Or(commit.Parents...))
	if err != nil {
		return err
	}
	for _, file := range unsure {
		s.credit(file, commit, func(e *record.Event) bool { return source.Differs(before, s.now, e.Key) })
	}
	return nil
}

func (s *search) alone(file string, events []*record.Event) bool {
	return s.defines[file] == 1 && !slices.ContainsFunc(events, func(e *record.Event) bool { return s.now.Definitions[e.Key] == nil || s.now.Definitions[e.Key].Partial })
}

// credit gives a commit those of a file's events that pass the test, or all if there is none.
func (s *search) credit(file string, commit gitsource.Commit, caused func(*record.Event) bool) {
	if commit.Ours {
		commit.Author = "a merged review"
	}
	commit.Author = cmp.Or(commit.Author, "an unnamed author")
	s.waiting[file] = slices.DeleteFunc(s.waiting[file], func(e *record.Event) bool {
		if caused == nil || caused(e) {
			e.By, e.Source = cmp.Or(e.Reviewer, commit.Author), commit.ID
		}
		return e.By != ""
	})
	if len(s.waiting[file]) == 0 {
		delete(s.waiting, file)
	}
}
