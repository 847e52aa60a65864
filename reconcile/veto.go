package reconcile

import (
	"cmp"
	"context"

	"topicsync/provider"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
)

// applyVetoes blocks the writes that break a rule, that may come from a stale proposal, or that the provider knows must not be sent.
func (p *pass) applyVetoes(ctx context.Context, subjects []*review.Subject) {
	for _, s := range subjects {
		if len(s.Step.Set) > 0 {
			veto(s, cmp.Or(p.ruleVeto(s), p.staleVeto(s)))
		}
	}
	vetoer, ok := p.Provider.(provider.Vetoer)
	if !ok {
		return
	}
	var writing []*review.Subject
	var changes []provider.Change
	for _, s := range subjects {
		if len(s.Step.Set) > 0 {
			writing, changes = append(writing, s), append(changes, changeOf(s))
		}
	}
	if len(changes) == 0 {
		return
	}
	for i, reason := range vetoer.Veto(ctx, changes) {
		veto(writing[i], reason)
	}
}

func veto(s *review.Subject, reason string) {
	if reason != "" {
		s.Veto = reason
		s.Step = plan.Decide(s.Input)
	}
}

func changeOf(s *review.Subject) provider.Change {
	change := provider.Change{Key: s.Key, Set: s.Step.Set, Before: s.Live, Memo: s.Step.Entry.Memo}
	if s.Definition != nil {
		change.Declared = s.Definition.Fields
	}
	return change
}
