package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// findRemovals works out what the absence of each recorded resource's definition
// means, and returns those that have really been removed.
func (p *pass) findRemovals() []resource.Key {
	if p.onlyMembersRecorded {
		return nil
	}
	removed := p.record.Select(func(key resource.Key, item record.Item) bool {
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
	gone := slices.DeleteFunc(slices.Clone(removed), func(key resource.Key) bool { return !p.inScope(key) })
	// A rebase would bring a pull request's own commits into the history.
	if err := errors.Join(p.consultHistory(cmp.Or(p.commit, p.refs.Head()), gone), p.consultHistory(p.proposed, gone)); err != nil {
		for _, key := range gone {
			p.removals[key] = plan.Removal{Hold: fmt.Sprintf("Its definition was removed, and its last version cannot be read: %v", err)}
		}
	}
	return removed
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
	return p.set.BrokenMention(asWritten(key))
}

func (p *pass) emptyPath() string {
	if len(p.set.Definitions)+len(p.set.Invalid) > 0 || p.opts.AllowDeletes > 0 {
		return ""
	}
	return fmt.Sprintf("The path %s holds no definitions for this cluster, so nothing is released or deleted. "+
		"Check the path; if it is meant, run: topicsync sync --allow-deletes N", path.Join("/", p.Path))
}

// historyDepth bounds the search for a definition's last version. One that is not found is released.
const historyDepth = 1000

// consultHistory finds each definition's last version in the tracked branch.
// The record has no say: only a commit can ask for a deletion.
func (p *pass) consultHistory(commit string, keys []resource.Key) error {
	keys = slices.Clone(keys)
	for range historyDepth {
		if commit == "" || len(keys) == 0 {
			break
		}
		catalog, err := p.source.load(commit)
		if err != nil {
			return err
		}
		set := catalog.For(p.Name)
		var unfound []resource.Key
		for _, key := range keys {
			_, invalid := set.Invalid[key]
			switch def := set.Definitions[key]; {
			case def != nil && def.DeleteOnRemove && !def.Unmanaged:
				if p.removals[key], err = p.deletion(key, commit, catalog); err != nil {
					return err
				}
			case def == nil && !invalid && set.BrokenMention(key.Name) == "":
				unfound = append(unfound, key)
			}
		}
		if keys = unfound; len(keys) > 0 {
			if commit, err = firstParent(p.cfg.Git, commit); err != nil {
				return err
			}
		}
	}
	return nil
}

func firstParent(git Git, id string) (string, error) {
	commit, err := git.Commit(id)
	if err != nil || len(commit.Parents) == 0 {
		return "", err
	}
	return commit.Parents[0], nil
}

// deletion applies the guards to a resource whose last version, in then, asked to be deleted.
func (p *pass) deletion(key resource.Key, commit string, then *manifest.Catalog) (plan.Removal, error) {
	if moved, err := p.movedOutOfScope(key, then); moved || err != nil {
		return plan.Removal{}, err
	}
	removal := plan.Removal{Delete: true}
	if err := p.cfg.Verify(commit); err != nil {
		removal.Hold = fmt.Sprintf("It is not deleted, since the commit that says onRemove: delete is not trusted: %v", err)
	}
	if file := p.set.SkippedMention(key.Name); file != "" {
		removal.Hold = fmt.Sprintf("It is not deleted while %s has a document of that name which is not a definition. Fix or remove that document.", file)
	}
	if len(p.set.Broken)+len(p.set.Invalid) > 0 {
		removal.Hold = "It is not deleted while any file has an error, since its definition may be in there. Fix the errors."
	}
	return removal, nil
}

// movedOutOfScope reports whether the definition is still somewhere in the
// repository. Another cluster's own definition of that name does not count.
func (p *pass) movedOutOfScope(key resource.Key, then *manifest.Catalog) (bool, error) {
	now, err := p.catalog.Places(key)
	if err != nil || len(now) == 0 {
		return false, err
	}
	before, err := then.Places(key)
	return slices.ContainsFunc(now, func(place manifest.Place) bool {
		return !slices.ContainsFunc(before, func(old manifest.Place) bool {
			return old.File == place.File && len(old.Clusters) > 0 && slices.Equal(old.Clusters, place.Clusters)
		})
	}), err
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
	for key, removal := range p.removals {
		if removal.Delete && removal.Hold == "" {
			keys[key] = true
		}
	}
	if len(keys) > p.deleteLimit() {
		return nil
	}
	return keys
}

// limitDeletes holds back every deletion if there are too many for one pass.
func (p *pass) limitDeletes(subjects []review.Subject) {
	var deletes []*review.Subject
	for i := range subjects {
		if s := &subjects[i]; s.Removal.Delete && s.Step.Entry != nil && s.Removal.Hold == "" {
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
