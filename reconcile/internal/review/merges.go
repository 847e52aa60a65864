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

// Since is the commits that a pass has yet to take in, and the definitions as they are after those.
type Since struct {
	Previous, Commit string
	// Unmerged says that Commit is a pull request's, and Previous the branch that it is for.
	Unmerged bool
	// Due holds the resources that may have changed, and Undefined the recorded ones that have no valid definition.
	Due, Undefined []resource.Key
	Definition     func(resource.Key) *resource.Definition
}

// Merges is what some commits did with our own branches.
type Merges struct {
	// Reverted holds the fields whose proposal was merged and then reverted.
	Reverted map[resource.Key]map[string]bool
	// Unfinished says that one changed a file which has an error, so the same commits need another look.
	Unfinished bool
}

type merges struct {
	*Reviews
	Since
}

// NoticeMerges works out which changes in Git are merges of our own branches, and notes their values in the record as offered.
func (rs *Reviews) NoticeMerges(ctx context.Context, since Since) (found Merges, err error) {
	m := merges{rs, since}
	moved := func(key resource.Key) bool {
		entry := m.Record.Get(key).Entry
		return entry == nil || len(changedInGit(m.Definition(key), entry)) > 0
	}
	if m.Previous != m.Commit && (len(m.Undefined) > 0 || slices.ContainsFunc(m.Due, moved)) {
		offers, err := m.newOffers(ctx)
		if err != nil {
			return found, err
		}
		found.Unfinished, err = m.changeBrokenFiles(ctx, offers)
		if err = errors.Join(err, m.noticeLateMerges(ctx, offers)); err != nil {
			return found, err
		}
	}
	if !m.Unmerged {
		found.Reverted, err = m.noticeReverts(ctx, m.Due)
	}
	return found, err
}

func (m merges) changeBrokenFiles(ctx context.Context, offers map[string]string) (bool, error) {
	for _, key := range m.Undefined {
		if len(offers) == 0 || slices.Contains(m.Due, key) {
			continue // it is removed, not unreadable
		}
		for _, id := range offers {
			changes, err := m.History.Changed(ctx, id)
			if err != nil || slices.ContainsFunc(changes, func(c gitsource.Change) bool { return c.Path == m.Record.Get(key).Entry.File }) {
				return true, err
			}
		}
	}
	return false, nil
}

// noticeLateMerges finds proposals and discoveries that were merged after they had been
// withdrawn or rebuilt, by the values that their commits name. Taken for a plain
// commit, such a merge would write a stale value to the broker.
func (m merges) noticeLateMerges(ctx context.Context, offers map[string]string) error {
	if len(offers) == 0 {
		return nil
	}
	discovered, err := m.discoveredFiles(ctx, offers)
	if err != nil {
		return err
	}
	for _, key := range m.Due {
		def, entry := m.Definition(key), m.Record.Get(key).Entry
		whole := false
		if def != nil {
			file, is := discovered[def.File]
			whole = is && (file.added || entry == nil) && (!file.squashed || !file.standing && m.Record.Get(key).Found == nil)
		}
		if entry == nil && whole {
			m.noteOffered(def)
		} else if entry != nil {
			for name, v := range changedInGit(def, entry) {
				shared, err := m.sharedOffer(offers, key, name, v)
				if err != nil {
					return err
				}
				if whole || shared || offers[offerID(m.Cluster, key, name, v)] != "" {
					m.Record.Amend(key, func(e *plan.Entry) { e.Offer(name, v) })
				}
			}
		}
	}
	return nil
}

// sharedOffer reports whether another cluster's proposal gave this cluster the value too, through a file that they share.
func (m merges) sharedOffer(offers map[string]string, key resource.Key, name string, v resource.Value) (bool, error) {
	for _, other := range m.sharing(key, name, v) {
		if id := offers[offerID(other, key, name, v)]; id != "" {
			catalog, err := m.Load(id)
			if err != nil {
				return false, err
			}
			if then, ok := changedInGit(catalog.For(m.Cluster).Definitions[key], m.Record.Get(key).Entry)[name]; ok && then == v {
				return true, nil
			}
		}
	}
	return false, nil
}

// discoveredFile is one that a discovery's commit added or extended, and that nothing has changed since.
type discoveredFile struct {
	added bool
	// A squash may hold a reviewer's edits and additions, which the record of a standing discovery can tell better.
	squashed, standing bool
}

func (m merges) discoveredFiles(ctx context.Context, offers map[string]string) (map[string]discoveredFile, error) {
	files := map[string]discoveredFile{}
	for _, team := range append([]*resource.Team{{}}, m.Catalog.For(m.Cluster).Teams()...) {
		id, r := offers[discoveryID(m.Cluster, team.Name)], m.Record.DiscoveryOf(team.Name)
		if id == "" {
			continue
		}
		commit, errCommit := m.History.Commit(ctx, id)
		changes, errChanges := m.History.Changed(ctx, id)
		if err := errors.Join(errCommit, errChanges); err != nil {
			return nil, err
		}
		for _, change := range changes {
			if now, _ := record.FindFile(m.Catalog.Tree().Files, change.Path); now == change.After {
				files[change.Path] = discoveredFile{change.Before.ID == "", !commit.Ours, r != nil && (r.State == record.Merged || m.edited[r.Branch])}
			}
		}
	}
	return files, nil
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

// newOffers maps each offer in the commits to its commit. After a force-push nothing says which
// commits are new, so it returns none, and remembers what may then be mistaken for a person's wish.
func (m merges) newOffers(ctx context.Context) (map[string]string, error) {
	since, err := m.History.Between(ctx, m.Previous, m.Commit)
	if err != nil {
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
	if since.Known || m.Unmerged || m.Commit != m.Refs.Head() {
		return offers, nil
	}
	for id := range offers {
		m.remember(id)
	}
	for _, key := range m.Undefined {
		m.remember(vanishedID(key))
	}
	return nil, nil
}

// noticeReverts finds the merged proposals whose values Git has held and then given up. It
// goes by the commits alone, since the forge may know of a merge that this pass has not fetched.
func (m merges) noticeReverts(ctx context.Context, keys []resource.Key) (map[resource.Key]map[string]bool, error) {
	reverted := map[resource.Key]map[string]bool{}
	for _, key := range keys {
		item, def := m.Record.Get(key), m.Definition(key)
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
	since, err := m.History.Between(ctx, base, m.Commit)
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
