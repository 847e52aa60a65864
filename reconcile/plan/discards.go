package plan

import (
	"cmp"

	"topicsync/reconcile/resource"
)

// This file is the one answer to "can this discard data?".

// Risk says which way a hand change can discard data.
type Risk struct {
	// Making is from Git's value to the hand's, and Undoing is back.
	Making, Undoing bool
}

// Risks judges the values of a hand change, which need not be live any more, as the data guard would judge each write.
func (in Input) Risks(hand resource.Values) map[string]Risk {
	in.Entry = cmp.Or(in.Entry, &Entry{})
	s, git := newSituation(in), resource.Values{}
	for name := range hand {
		git[name], _ = s.wanted(name)
	}
	making, undoing := s.supposing(git, hand), s.supposing(hand, git)
	risks := map[string]Risk{}
	for name := range hand {
		if field := s.kind.Field(name); name != resource.Exists {
			risks[name] = Risk{Making: making.diff(field, hand[name]).Discards, Undoing: undoing.diff(field, git[name]).Discards}
		}
	}
	return risks
}

// supposing returns the situation if the cluster had some values and Git asked for others.
func (s *situation) supposing(live, git resource.Values) situation {
	in, def := s.Input, *s.Definition
	in.Definition, in.Entry, in.Live = &def, s.entry.Clone(), s.whole
	def.Fields, in.Live.Fields, in.Live.Implied = cloned(def.Fields), cloned(in.Live.Fields), cloned(in.Live.Implied)
	for name, v := range live {
		if v != s.Live.Fields.Get(name) {
			in.Live.Fields.Put(name, v)
			delete(in.Live.Implied, name)
		}
		def.Fields.Put(name, git[name])
		in.Entry.Declared.Put(name, v)
		in.Entry.Echoed.Put(name, v)
	}
	return newSituation(in)
}

// diff describes giving a field a value.
func (s *situation) diff(field *resource.Field, wanted resource.Value) Diff {
	d := Diff{Field: field.Name, Git: wanted, Live: s.Live.Fields.Get(field.Name)}
	before, after := s.Live.InEffect(field.Name), wanted
	if !d.Git.IsSet || !d.Live.IsSet {
		d.Inherited = s.Live.Inherited.Get(field.Name)
	}
	if !after.IsSet {
		after = d.Inherited
	}
	d.Discards = field.Discards != nil && !field.Equal(before, after) && field.Discards(before, after) && s.discardsUnder(field.DiscardsUnder)
	d.Discards = d.Discards || !wanted.IsSet && d.Live.IsSet && s.takesFillersAlong(field)
	return d
}

// discardsUnder reports whether the condition on a field's danger holds, or may, once Git has its way.
func (s *situation) discardsUnder(c *resource.Condition) bool {
	if c == nil {
		return true
	}
	value, _ := s.wanted(c.Field)
	now := s.Live.InEffect(c.Field)
	return value.Text == c.Is || now.Text == c.Is || !value.IsSet && !now.IsSet
}

// takesFillersAlong reports whether resetting a field can discard data through
// the implied values that go with it, and that then give way to inherited ones.
func (s *situation) takesFillersAlong(reset *resource.Field) bool {
	for name := range s.whole.Implied {
		field, before, after := s.kind.Field(name), s.whole.Fields.Get(name), s.whole.Inherited.Get(name)
		hidden := field.Group != "" && field.Group == reset.Group && !s.Live.Fields.Get(name).IsSet
		if hidden && field.Discards != nil && !field.Equal(before, after) && field.Discards(before, after) && s.discardsUnder(field.DiscardsUnder) {
			return true
		}
	}
	return false
}
