package reconcile

import (
	"errors"
	"maps"
	"slices"

	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// noticeLateMerges finds proposals and discoveries that were merged after they had been
// withdrawn or rebuilt, by the values that their commits name. Taken for a plain
// commit, such a merge would write a stale value to the broker.
func (p *pass) noticeLateMerges(keys []resource.Key) error {
	if p.previous == "" || p.commit == "" || p.previous == p.commit || len(keys) == 0 {
		return nil
	}
	offers, err := p.newOffers()
	if err != nil || len(offers) == 0 {
		return err
	}
	discovered, squashed, err := p.stillAsAdded(offers[review.DiscoveryID(p.Name)])
	if err != nil {
		return err
	}
	for _, key := range keys {
		def, entry := p.definition(key), p.record.Get(key).Entry
		// A squash may hold a reviewer's edits, which a standing offer can tell better.
		whole := def != nil && discovered[def.File] && (!squashed || p.record.Get(key).Found == nil)
		if entry == nil && whole {
			p.desk.NoteOffered(def)
		} else if entry != nil {
			for name, v := range changedInGit(def, entry) {
				if whole || offers[review.OfferID(p.Name, key, name, v)] != "" {
					p.record.Amend(key, func(e *plan.Entry) { e.Offer(name, v) })
				}
			}
		}
	}
	return nil
}

// stillAsAdded returns the files that a commit added and that nothing has changed since, and whether another made it.
func (p *pass) stillAsAdded(id string) (added map[string]bool, squashed bool, err error) {
	if id == "" {
		return nil, false, nil
	}
	commit, err := p.cfg.Git.Commit(id)
	if err != nil || len(commit.Parents) == 0 {
		return nil, false, err
	}
	before, errBefore := p.cfg.Git.Files(commit.Parents[0])
	after, errAfter := p.cfg.Git.Files(id)
	added = map[string]bool{}
	for _, file := range after {
		_, existed := record.FindFile(before, file.Path)
		if now, _ := record.FindFile(p.catalog.Tree().Files, file.Path); !existed && now.ID == file.ID {
			added[file.Path] = true
		}
	}
	return added, !commit.Ours, errors.Join(errBefore, errAfter)
}

func changedInGit(def *resource.Definition, entry *plan.Entry) resource.Values {
	if def == nil {
		return resource.Values{resource.Exists: resource.Absent}
	}
	changed := resource.Values{}
	for _, fields := range []resource.Fields{def.Fields, entry.Declared} {
		for name := range fields {
			if v := def.Fields.Get(name); v != entry.Declared.Get(name) {
				changed[name] = v
			}
		}
	}
	return changed
}

// newOffers maps each offer in the commits since the record last changed to its commit.
func (p *pass) newOffers() (map[string]string, error) {
	const searched = 500
	recent, err := lineage.Recent(p.cfg.Git, p.commit, map[string]bool{p.previous: true}, searched)
	if err != nil || !recent[p.previous] { // after a force-push, nothing says which commits are new
		return nil, err
	}
	var old map[string]bool
	offers := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(recent)) {
		commit, err := p.cfg.Git.Commit(id)
		ids := review.OffersIn(commit.Message)
		if err == nil && len(ids) > 0 && old == nil {
			old, err = lineage.Ancestors(p.cfg.Git, p.previous, nil)
		}
		if err != nil {
			return nil, err
		}
		for _, offer := range ids {
			if !old[id] {
				offers[offer] = id
			}
		}
	}
	return offers, nil
}
