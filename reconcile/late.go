package reconcile

import (
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// noticeLateMerges finds proposals that were merged after they had been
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
	for _, key := range keys {
		def, entry := p.definition(key), p.record.Get(key).Entry
		if entry == nil {
			continue
		}
		for name, v := range changedInGit(def, entry) {
			if offers[review.OfferID(p.Name, key, name, v)] {
				p.record.Amend(key, func(e *plan.Entry) { e.Offer(name, v) })
			}
		}
	}
	return nil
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

// newOffers returns the offers in the commits since the record last changed.
func (p *pass) newOffers() (map[string]bool, error) {
	const searched = 500
	recent, err := lineage.Recent(p.cfg.Git, p.commit, map[string]bool{p.previous: true}, searched)
	if err != nil || !recent[p.previous] { // after a force-push, nothing says which commits are new
		return nil, err
	}
	var old map[string]bool
	offers := map[string]bool{}
	for id := range recent {
		commit, err := p.cfg.Git.Commit(id)
		ids := review.OffersIn(commit.Message)
		if err == nil && len(ids) > 0 && old == nil {
			old, err = lineage.Ancestors(p.cfg.Git, p.previous, nil)
		}
		if err != nil {
			return nil, err
		}
		for _, offer := range ids {
			offers[offer] = offers[offer] || !old[id]
		}
	}
	return offers, nil
}
