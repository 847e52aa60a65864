package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/reconcile/hold"
	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
	"topicsync/reconcile/rule"
)

// applyVetoes blocks the writes that break a rule, that may come from a stale proposal, that would cost
// a reader its messages, or that the provider knows must not be sent.
func (p *pass) applyVetoes(ctx context.Context, all []*review.Planned, holds []hold.Hold) {
	for _, s := range all {
		if len(s.Step.Set) == 0 {
			continue
		}
		// Readers may catch up before a hold ends, so until then it is only held. A pull request still fails.
		unread := p.unreadVeto(s)
		if _, held := hold.Longest(holds, s.Key); held && unread != "" && !provider.Unmerged(ctx) {
			s.Consequences, s.AwaitsReaders, unread = append(s.Consequences, "as things stand, onUnread: block stops it once the hold ends"), false, ""
		}
		veto(s, cmp.Or(p.grantVeto(s), p.ruleVeto(s), p.staleVeto(s), unread))
	}
	vetoer, ok := p.Provider.(provider.Vetoer)
	if !ok {
		return
	}
	var writing []*review.Planned
	var changes []provider.Change
	for _, s := range all {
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

func veto(s *review.Planned, reason string) {
	if reason != "" {
		s.Veto = reason
		s.Step = plan.Decide(s.Input)
	}
}

// staleVeto holds a commit's write that can discard data if history cannot show that a person meant it.
// A withdrawn proposal's merge that left no trace looks the same as their own commit.
func (p *pass) staleVeto(s *review.Planned) string {
	if p.restores(s.Key) {
		return ""
	}
	const wayOn = "It can discard data, so it is held. %s or, if it is meant, run: topicsync sync --restore %s"
	if s.Step.Action == plan.Delete && p.reviews.VanishedInForcePush(s.Key) && len(s.Entry.Intent) == 0 {
		return "Its definition vanished when the tracked branch was force-pushed, so nothing shows that its last version asked for a deletion. " +
			fmt.Sprintf(wayOn, "Define it again", inert.Word(s.Name))
	}
	for _, diff := range s.Step.Diffs {
		if diff.Outcome != plan.Write || !diff.Discards || s.Step.Entry.Intent[diff.Field].Cause != plan.ByCommit ||
			s.Entry != nil && slices.Contains(s.Entry.Intent[diff.Field].To, diff.Git) { // what is announced has been judged
			continue
		} else if !p.reviews.OnceOffered(s, diff.Field, diff.Git) {
			continue
		}
		what := "removing its definition"
		if diff.Field != resource.Exists {
			what = resource.ShortName(diff.Field) + " " + resource.KindNamed(s.Kind).Field(diff.Field).Human(diff.Git)
		}
		reason := "topicsync once proposed " + what + ", and this may be that old proposal, merged by mistake. " + fmt.Sprintf(wayOn, "Revert the commit", inert.Word(s.Name))
		if p.proposed == nil {
			return reason
		}
		// A failed check would leave no way to merge what is meant.
		s.Problems = append(s.Problems, p.problem(resource.Warning, "Once this is merged, %s will wait: %s", s.Key, reason))
	}
	return ""
}

// ruleVeto says which rules a resource's writes would break, and warns of those that only warn.
func (p *pass) ruleVeto(s *review.Planned) string {
	if p.rules.Empty() || alreadyAnnounced(s) || s.Definition == nil && s.Step.Action != plan.Delete {
		return ""
	}
	def, breaches := s.Definition, []rule.Breach(nil)
	if def != nil {
		breaches = p.rules.Knowing(s.Impact).CheckChange(p.Name, def, s.Live, s.Step.Set)
	} else {
		def = &resource.Definition{Key: s.Key, File: s.Entry.File, Fields: s.Entry.Declared, DeleteOnRemove: true}
		breaches = p.rules.Knowing(s.Impact).CheckDeletion(p.Name, def, s.Live)
	}
	var reasons []string
	for _, breach := range breaches {
		if breach.Severity == resource.Error {
			reasons = append(reasons, breach.Message)
		} else if !breach.Broken {
			s.Problems = append(s.Problems, breach.Problem(p.Name, def))
		}
	}
	return strings.Join(reasons, " ")
}

// alreadyAnnounced reports whether the writes only finish what passed the rules before.
func alreadyAnnounced(s *review.Planned) bool {
	for name, v := range s.Step.Set {
		if s.Entry == nil || !slices.Contains(s.Entry.Intent[name].To, v) {
			return false
		}
	}
	return true
}

// wouldBreak returns the rules that a definition would newly break if it took the values.
func (p *pass) wouldBreak(def *resource.Definition, values resource.Values) (messages []string) {
	if _, removes := values[resource.Exists]; removes || p.rules.Empty() {
		return nil
	}
	edited := *def
	edited.Fields = resource.Fields{}
	maps.Copy(edited.Fields, def.Fields)
	for name, v := range values {
		edited.Fields.Put(name, v)
	}
	already := p.rules.Check(p.Name, def)
	for _, breach := range p.rules.Check(p.Name, &edited) {
		if !slices.Contains(already, breach) {
			messages = append(messages, breach.Message)
		}
	}
	return messages
}
