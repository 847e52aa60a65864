package acl

import (
	"slices"
	"strconv"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// matching returns a principal's items for an entry's target, by their places in the list.
func (s *Shape) matching(d document.Draft, principal string, acl resource.ACL, absent bool) (places []int, items []Item) {
	s.Each(&document.Reader{Nullable: true}, d.Get(nil), func(i, _ int, item Item) {
		if item.target == acl.Target() && item.absent == absent && (s.Principal == nil || item.Principal == principal) {
			places, items = append(places, i), append(items, item)
		}
	})
	return places, items
}

// Add gives the operation to an item that has the target and a list, or else to a new one.
func (s *Shape) Add(d document.Draft, principal string, acl resource.ACL, absent bool) error {
	places, items := s.matching(d, principal, acl, absent)
	for i, item := range items {
		path := s.List.Join(strconv.Itoa(places[i]), item.key)
		if written, isList := document.Scalars(d.Get(path)); isList {
			return d.Set(path, yamldoc.Value{IsList: true, Items: append(written, s.SpellWord(acl.Operation))})
		}
	}
	if s.Authorizer != nil && d.Get(s.Authorizer) == nil {
		if err := d.Set(s.Authorizer, yamldoc.Value{Text: "simple"}); err != nil {
			return err
		}
	}
	item := Item{target: acl.Target(), Principal: principal, absent: absent, operations: []string{acl.Operation}}
	return d.Append(s.List, s.spell(item), s == Native)
}

// Drop takes the operation out of every item that has it, and removes an item that has no other.
func (s *Shape) Drop(d document.Draft, principal string, acl resource.ACL, absent bool) error {
	places, items := s.matching(d, principal, acl, absent)
	for i, item := range slices.Backward(items) {
		if !slices.Contains(item.operations, acl.Operation) {
			continue
		}
		if err := s.dropFrom(d, s.List.Join(strconv.Itoa(places[i])), item, acl.Operation); err != nil {
			return err
		}
	}
	return nil
}

func (s *Shape) dropFrom(d document.Draft, path yamldoc.Path, item Item, operation string) error {
	others := slices.DeleteFunc(slices.Clone(item.operations), func(other string) bool { return other == operation })
	switch {
	case len(others) == 0 && len(d.Get(s.List).Items) == 1 && s != Native:
		return d.Set(s.List, yamldoc.Value{IsList: true}) // other tools require the list
	case len(others) == 0:
		return d.Remove(path)
	case d.Get(path.Join(item.key)).Kind != yamldoc.List:
		return d.Set(path.Join(item.key), s.operations(others))
	}
	for i, other := range slices.Backward(item.operations) {
		if other != operation {
			continue
		}
		if err := d.Remove(path.Join(item.key, strconv.Itoa(i))); err != nil {
			return err
		}
	}
	return nil
}
