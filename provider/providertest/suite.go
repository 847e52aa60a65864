// Package providertest is the conformance suite that every provider passes on
// every broker. Through the real planner, a resource is applied and then plans
// to nothing; a change by hand shows as exactly that drift; a deletion deletes.
package providertest

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"topicsync/provider"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// patience bounds the wait for a slow write, or for a change by hand to show.
const patience = time.Minute

// Target is a provider and the cluster behind it.
type Target struct {
	Provider provider.Provider
	Kind     *resource.Kind
	// Prefix starts the name of each resource that the suite makes.
	Prefix string
	// ByHand changes one field without going through the provider.
	ByHand func(ctx context.Context, key resource.Key, field string, value resource.Value) error
	// Extra holds cases for this broker alone.
	Extra []Case
}

// Run runs the kind's cases and the target's own.
func Run(t *testing.T, target Target) {
	t.Helper()
	if len(cases[target.Kind.Name]) == 0 {
		t.Fatalf("the suite has no cases for %s", target.Kind.Name)
	}
	for _, c := range slices.Concat(cases[target.Kind.Name], target.Extra) {
		t.Run(c.Name, func(t *testing.T) {
			key := resource.Key{Kind: target.Kind.Name, Name: target.Prefix + "conformance-" + strings.ToLower(rand.Text()[:8])}
			s := &subject{T: t, Target: target, in: plan.Input{Key: key, Defaults: plan.Defaults{OnDrift: resource.Propose}}}
			for _, fields := range c.Versions {
				s.commit(fields, c.Rewritten)
			}
			s.drift(c.Field, c.Value)
			s.remove()
		})
	}
}

// subject is one resource under test, with its record.
type subject struct {
	*testing.T
	Target
	in plan.Input
}

func (s *subject) commit(fields resource.Fields, rewritten []string) {
	s.in.Definition = &resource.Definition{Key: s.in.Key, Fields: fields, Texts: texts}
	id := s.read(true).ID
	s.converge()

	live := s.read(true)
	if !live.Found || id != "" && live.ID != id || !s.listed() {
		s.Fatalf("after applying %v, it is missing, unlisted or no longer %q: %+v", fields, id, live)
	}
	for name, declared := range fields {
		if !slices.Contains(rewritten, name) && !live.Matches[name] && !s.Kind.Field(name).Equal(live.InEffect(name), resource.Of(declared)) {
			s.Errorf("%s is %v, want %s", name, live.InEffect(name), declared)
		}
	}
	for _, careful := range []bool{false, true} {
		step := s.decide(careful)
		if step.Status != plan.InSync || len(step.Set) > 0 || len(step.Diffs) > 0 || !step.Entry.Equal(s.in.Entry) {
			s.Fatalf("after applying %v, the next plan is not empty (careful: %t): %+v", fields, careful, step)
		}
	}
}

func (s *subject) drift(field string, value resource.Value) {
	before := s.read(true)
	if err := s.ByHand(s.Context(), s.in.Key, field, value); err != nil {
		s.Fatalf("changing %s by hand: %v", field, err)
	}
	s.await("the change by hand to show", func() bool {
		live := s.read(true)
		return live.Unreadable == "" && (!live.Found || live.Fields.Get(field) != before.Fields.Get(field))
	})
	if s.Kind.Field(field).Opaque { // the cluster shows only a mark
		value = s.read(true).Fields.Get(field)
	}
	s.listed()
	for _, careful := range []bool{false, true} {
		step := s.decide(careful)
		got := resource.Values{}
		for _, diff := range step.Diffs {
			got[diff.Field] = diff.Live
		}
		if diff := cmp.Diff(resource.Values{field: value}, got); diff != "" || step.Status != plan.Drifted || len(step.Set) > 0 {
			s.Fatalf("want that drift alone (careful: %t), got %+v (-want +got):\n%s", careful, step, diff)
		}
	}
}

func (s *subject) remove() {
	if !s.read(true).Found {
		return
	}
	s.in.Definition, s.in.Removal = nil, plan.Removal{Delete: true}
	if s.Kind.Singleton || s.read(true).Fixed[resource.Exists] != "" {
		if step := s.decide(true); step.Action != plan.Release || len(step.Set) > 0 {
			s.Errorf("removing its definition plans %+v, want a release alone", step)
		}
		return
	}
	s.converge()
	if live := s.read(true); live.Found || live.Unreadable != "" || s.listed() || s.in.Entry != nil {
		s.Errorf("after its deletion it is %+v, and recorded as %+v", live, s.in.Entry)
	}
}

// converge makes passes until no write is left running. None may fail or be refused.
func (s *subject) converge() {
	s.await("the change to finish", func() bool {
		s.listed()
		step := s.decide(true)
		s.in.Entry = step.Entry
		if len(step.Set) == 0 {
			return step.Status == plan.InSync
		}
		change := []provider.Change{{Key: s.in.Key, Set: step.Set, Before: s.in.Live, Memo: step.Entry.Memo}}
		if s.in.Definition != nil {
			change[0].Declared, change[0].Texts = s.in.Definition.Fields, texts
		}
		s.checkChangesNothing(change)
		result := s.Provider.Apply(s.Context(), change, func() error { return nil })[0]
		if len(result.Refused)+len(result.Failed) > 0 {
			s.Fatalf("applying %v: %+v", step.Set, result)
		}
		s.in.Entry = plan.Settle(s.in, step, result).Entry
		return s.in.Entry == nil || len(s.in.Entry.Intent) == 0
	})
}

func (s *subject) checkChangesNothing(change []provider.Change) {
	if err := s.Provider.Check(s.Context(), change)[0]; err != nil && !errors.Is(err, provider.ErrUnchecked) {
		s.Fatalf("checking %v: %v", change[0].Set, err)
	}
	if after := s.read(true); after.Found != s.in.Live.Found || !cmp.Equal(after.Fields, s.in.Live.Fields) {
		s.Fatalf("checking %v changed it from %v to %v", change[0].Set, s.in.Live.Fields, after.Fields)
	}
}

func (s *subject) decide(careful bool) plan.Step {
	s.in.Live, s.in.Now = s.read(careful), time.Now()
	return plan.Decide(s.in)
}

func (s *subject) read(careful bool) resource.Live {
	want := provider.Want{Key: s.in.Key}
	if s.in.Definition != nil {
		want.Declared = s.in.Definition.Fields
	}
	if careful {
		want.Texts = texts
	}
	lives, err := s.Provider.Read(s.Context(), provider.Query{Wanted: []provider.Want{want}, Careful: careful})
	if err != nil {
		s.Fatal(err)
	}
	return lives[0]
}

func (s *subject) listed() bool {
	inventory, err := s.Provider.List(s.Context())
	if err != nil {
		s.Fatal(err)
	}
	return slices.Contains(inventory.Keys, s.in.Key) || s.Kind.Singleton && slices.Contains(inventory.Keys, resource.Key{Kind: s.Kind.Name})
}

func (s *subject) await(what string, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s; it is %+v", what, s.in.Live)
		}
	}
}
