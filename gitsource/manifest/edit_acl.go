package manifest

import (
	"slices"
	"strconv"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// aclList is one layer's list of ACLs while it is being changed for one principal.
type aclList struct {
	*aclShape
	draft
	layer yamldoc.Path
	owner string
}

// writeACL adds or removes one entry. One that a lower layer gives is marked absent instead.
func (e *edit) writeACL(d draft, acl resource.ACL, inOverride bool) error {
	list := aclList{aclShape: e.format.acls, draft: d, owner: e.Name}
	if inOverride {
		list.layer = e.overridePath()
	}
	wanted := e.changes[acl.Field()].IsSet
	if err := list.drop(acl, wanted); err != nil || wanted == e.setBeneath(acl.Field(), inOverride) {
		return err
	}
	return list.add(acl, !wanted)
}

func (l aclList) path() yamldoc.Path { return l.layer.Join(l.list...) }

// matching returns the items for an entry's target, by their places in the list.
func (l aclList) matching(acl resource.ACL, absent bool) (places []int, items []aclItem) {
	l.items(&reader{nullable: true}, l.get(l.layer), func(i, _ int, item aclItem) {
		if item.target == acl.Target() && item.absent == absent && (l.principal == nil || item.principal == l.owner) {
			places, items = append(places, i), append(items, item)
		}
	})
	return places, items
}

// add gives the operation to an item that has the target and a list, or else to a new one.
func (l aclList) add(acl resource.ACL, absent bool) error {
	places, items := l.matching(acl, absent)
	for i, item := range items {
		path := l.path().Join(strconv.Itoa(places[i]), item.key)
		if written, isList := scalars(l.get(path)); isList {
			return l.set(path, yamldoc.Value{IsList: true, Items: append(written, l.spell(acl.Operation))})
		}
	}
	if l.authorizer != nil && l.get(l.authorizer) == nil {
		if err := l.set(l.authorizer, yamldoc.Value{Text: "simple"}); err != nil {
			return err
		}
	}
	item := aclItem{target: acl.Target(), principal: l.owner, absent: absent, operations: []string{acl.Operation}}
	return l.editor.Append(l.within.Join(l.path()...), l.spelt(item), l.aclShape == nativeACLs)
}

// drop takes the operation out of every item that has it, and removes an item that has no other.
func (l aclList) drop(acl resource.ACL, absent bool) error {
	places, items := l.matching(acl, absent)
	for i, item := range slices.Backward(items) {
		if !slices.Contains(item.operations, acl.Operation) {
			continue
		}
		if err := l.dropFrom(l.path().Join(strconv.Itoa(places[i])), item, acl.Operation); err != nil {
			return err
		}
	}
	return nil
}

func (l aclList) dropFrom(path yamldoc.Path, item aclItem, operation string) error {
	others := slices.DeleteFunc(slices.Clone(item.operations), func(other string) bool { return other == operation })
	switch {
	case len(others) == 0 && len(l.get(l.path()).Items) == 1 && l.aclShape != nativeACLs:
		return l.set(l.path(), yamldoc.Value{IsList: true}) // other tools require the list
	case len(others) == 0:
		return l.remove(path)
	case l.get(path.Join(item.key)).Kind != yamldoc.List:
		return l.set(path.Join(item.key), l.operations(others))
	}
	for i, other := range slices.Backward(item.operations) {
		if other != operation {
			continue
		}
		if err := l.remove(path.Join(item.key, strconv.Itoa(i))); err != nil {
			return err
		}
	}
	return nil
}
