package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"topicsync/gitsource"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// noticeLateMerges finds proposals and discoveries that were merged after they had been
// withdrawn or rebuilt, by the values that their commits name. Taken for a plain
// commit, such a merge would write a stale value to the broker.
func (p *pass) noticeLateMerges(ctx context.Context, keys []resource.Key) error {
	moved := func(key resource.Key) bool {
		entry := p.record.Get(key).Entry
		return entry == nil || len(changedInGit(p.definition(key), entry)) > 0
	}
	if p.previous == p.commit || !slices.ContainsFunc(keys, moved) {
		return nil
	}
	offers, err := p.newOffers(ctx)
	if err != nil || len(offers) == 0 {
		return err
	}
	discovered, squashed, err := p.stillAsAdded(ctx, offers[review.DiscoveryID(p.Name)])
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
func (p *pass) stillAsAdded(ctx context.Context, id string) (added map[string]bool, squashed bool, err error) {
	if id == "" {
		return nil, false, nil
	}
	commit, errCommit := p.history.Commit(ctx, id)
	changes, errChanges := p.history.Changed(ctx, id)
	added = map[string]bool{}
	for _, change := range changes {
		now, _ := record.FindFile(p.catalog.Tree().Files, change.Path)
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
func (p *pass) newOffers(ctx context.Context) (map[string]string, error) {
	since, err := p.history.Between(ctx, p.previous, p.commit)
	if err != nil || !since.Known {
		return nil, err
	}
	offers := map[string]string{}
	for _, id := range slices.Backward(since.Commits) {
		commit, err := p.history.Commit(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, offer := range review.OffersIn(commit.Message) {
			offers[offer] = id
		}
	}
	return offers, nil
}

// staleVeto holds a commit's write that can discard data if a withdrawn proposal offered
// just that. A merge of it that left no trace looks the same as a person's own commit.
func (p *pass) staleVeto(s *review.Subject) string {
	for _, diff := range s.Step.Diffs {
		if diff.Outcome != plan.Write || !diff.Discards || s.Restore || !p.desk.OnceOffered(s.Key, diff.Field, diff.Git) {
			continue
		}
		if s.Step.Entry.Intent[diff.Field].Cause != plan.ByCommit || s.Entry != nil && slices.Contains(s.Entry.Intent[diff.Field].To, diff.Git) {
			continue // a restore is no commit's doing, and what is announced has been judged
		}
		what := "removing its definition"
		if diff.Field != resource.Exists {
			what = resource.ShortName(diff.Field) + " " + resource.KindNamed(s.Kind).Field(diff.Field).Human(diff.Git)
		}
		reason := fmt.Sprintf("topicsync once proposed %s, and this may be that old proposal, merged by mistake. It can discard data, so it is held. "+
			"Revert the commit or, if it is meant, run: topicsync sync --restore %s", what, s.Name)
		if p.proposed == "" {
			return reason
		}
		// A failed check would leave no way to merge what is meant.
		p.problem(resource.Warning, "Once this is merged, %s will wait: %s", s.Key, reason)
	}
	return ""
}

// noticeReverts finds the merged proposals whose values Git has held and then given up. It
// goes by the commits alone, since the forge may know of a merge that this pass has not fetched.
func (p *pass) noticeReverts(ctx context.Context, keys []resource.Key) error {
	p.reverted = map[resource.Key]map[string]bool{}
	for _, key := range keys {
		item, def := p.record.Get(key), p.definition(key)
		if def == nil || item.Entry == nil || item.Proposal == nil || len(item.Entry.Merged) == 0 {
			continue
		}
		missing := maps.Clone(item.Entry.Merged)
		for name := range changedInGit(def, item.Entry) {
			delete(missing, name)
		}
		if len(missing) > 0 {
			var err error
			if p.reverted[key], err = p.heldSince(ctx, item.Proposal.Base, def, missing); err != nil {
				return err
			}
		}
	}
	return nil
}

// heldSince marks each of the values that the definition has had since a commit.
func (p *pass) heldSince(ctx context.Context, base string, def *resource.Definition, values resource.Values) (map[string]bool, error) {
	since, err := p.history.Between(ctx, base, p.commit)
	if err != nil || !since.Known {
		return nil, err
	}
	held, entry := map[string]bool{}, p.record.Get(def.Key).Entry
	for _, id := range since.Line {
		changes, err := p.history.Changed(ctx, id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(changes, func(c gitsource.Change) bool { return c.Path == def.File || c.Path == entry.File }) {
			continue
		}
		catalog, err := p.source.load(id)
		if err != nil {
			return nil, err
		}
		set := catalog.For(p.Name)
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
