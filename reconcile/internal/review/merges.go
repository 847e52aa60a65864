package review

import (
	"context"
	"errors"
	"maps"
	"slices"

	"topicsync/gitsource"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// merges is a look at the commits after previous, up to commit.
type merges struct {
	*Reviews
	previous, commit string
	definition       func(resource.Key) *resource.Definition
}

// NoticeMerges works out which of some resources' changes in Git are merges of our own branches. It returns
// the fields whose proposal was merged and then reverted, and notes the rest in the record as offered.
func (rs *Reviews) NoticeMerges(ctx context.Context, previous, commit string, keys []resource.Key, definition func(resource.Key) *resource.Definition) (map[resource.Key]map[string]bool, error) {
	m := merges{rs, previous, commit, definition}
	if err := m.noticeLateMerges(ctx, keys); err != nil {
		return nil, err
	}
	return m.noticeReverts(ctx, keys)
}

// noticeLateMerges finds proposals and discoveries that were merged after they had been
// withdrawn or rebuilt, by the values that their commits name. Taken for a plain
// commit, such a merge would write a stale value to the broker.
func (m merges) noticeLateMerges(ctx context.Context, keys []resource.Key) error {
	moved := func(key resource.Key) bool {
		entry := m.Record.Get(key).Entry
		return entry == nil || len(changedInGit(m.definition(key), entry)) > 0
	}
	if m.previous == m.commit || !slices.ContainsFunc(keys, moved) {
		return nil
	}
	offers, err := m.newOffers(ctx)
	if err != nil || len(offers) == 0 {
		return err
	}
	discovered, squashed, err := m.stillAsAdded(ctx, offers[discoveryID(m.Cluster)])
	if err != nil {
		return err
	}
	for _, key := range keys {
		def, entry := m.definition(key), m.Record.Get(key).Entry
		// A squash may hold a reviewer's edits, which a standing offer can tell better.
		whole := def != nil && discovered[def.File] && (!squashed || m.Record.Get(key).Found == nil)
		if entry == nil && whole {
			m.noteOffered(def)
		} else if entry != nil {
			for name, v := range changedInGit(def, entry) {
				if whole || offers[offerID(m.Cluster, key, name, v)] != "" {
					m.Record.Amend(key, func(e *plan.Entry) { e.Offer(name, v) })
				}
			}
		}
	}
	return nil
}

// stillAsAdded returns the files that a commit added and that nothing has changed since, and whether another made it.
func (m merges) stillAsAdded(ctx context.Context, id string) (added map[string]bool, squashed bool, err error) {
	if id == "" {
		return nil, false, nil
	}
	commit, errCommit := m.History.Commit(ctx, id)
	changes, errChanges := m.History.Changed(ctx, id)
	added = map[string]bool{}
	for _, change := range changes {
		now, _ := record.FindFile(m.Catalog.Tree().Files, change.Path)
		added[change.Path] = change.Before.ID == "" && now == change.After
	}
	return added, !commit.Ours, errors.Join(errCommit, errChanges)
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
func (m merges) newOffers(ctx context.Context) (map[string]string, error) {
	since, err := m.History.Between(ctx, m.previous, m.commit)
	if err != nil || !since.Known {
		return nil, err
	}
	offers := map[string]string{}
	for _, id := range slices.Backward(since.Commits) {
		commit, err := m.History.Commit(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, offer := range offersIn(commit.Message) {
			offers[offer] = id
		}
	}
	return offers, nil
}

// noticeReverts finds the merged proposals whose values Git has held and then given up. It
// goes by the commits alone, since the forge may know of a merge that this pass has not fetched.
func (m merges) noticeReverts(ctx context.Context, keys []resource.Key) (map[resource.Key]map[string]bool, error) {
	reverted := map[resource.Key]map[string]bool{}
	for _, key := range keys {
		item, def := m.Record.Get(key), m.definition(key)
		if def == nil || item.Entry == nil || item.Proposal == nil || len(item.Entry.Merged) == 0 {
			continue
		}
		missing := maps.Clone(item.Entry.Merged)
		for name := range changedInGit(def, item.Entry) {
			delete(missing, name)
		}
		if len(missing) > 0 {
			var err error
			if reverted[key], err = m.heldSince(ctx, item.Proposal.Base, def, missing); err != nil {
				return nil, err
			}
		}
	}
	return reverted, nil
}

// heldSince marks each of the values that the definition has had since a commit.
func (m merges) heldSince(ctx context.Context, base string, def *resource.Definition, values resource.Values) (map[string]bool, error) {
	since, err := m.History.Between(ctx, base, m.commit)
	if err != nil || !since.Known {
		return nil, err
	}
	held, entry := map[string]bool{}, m.Record.Get(def.Key).Entry
	for _, id := range since.Line {
		changes, err := m.History.Changed(ctx, id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(changes, func(c gitsource.Change) bool { return c.Path == def.File || c.Path == entry.File }) {
			continue
		}
		catalog, err := m.Load(id)
		if err != nil {
			return nil, err
		}
		set := catalog.For(m.Cluster)
		if set.Definitions[def.Key] == nil && len(set.Invalid)+len(set.Broken) > 0 {
			continue // unreadable is never absent
		}
		for name, v := range changedInGit(set.Definitions[def.Key], entry) {
			merged, ok := values[name]
			held[name] = held[name] || ok && resource.KindNamed(def.Kind).Field(name).Equal(v, merged)
		}
	}
	return held, nil
}
