package sim

import (
	"maps"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// principal is held as a topic with no ID, which is gone while it has no grants.
const principal = "User:billing"

var grants = []string{"acls.allow read topic orders", "acls.allow write topic orders", "acls.allow read group billing"}

// editPrincipal commits a new choice of grants and settings.
func (w *world) editPrincipal() {
	acls := []any{}
	for _, grant := range grants {
		if acl, _ := resource.ParseACL(grant); w.chance(0.5) {
			acls = append(acls, map[string]any{acl.Resource: acl.Name, "operations": []string{acl.Operation}})
		}
	}
	doc := map[string]any{"kind": "Principal", "name": principal, "acls": acls}
	if w.chance(0.3) {
		doc["onRemove"] = "delete"
	}
	if w.chance(0.3) {
		doc["adopt"] = true
	}
	w.commitDefinition(principal, doc)
}

// changeGrantByHand adds a grant that is missing, or revokes one that is there.
func (w *world) changeGrantByHand(b *broker) {
	grant, v := pick(w, grants), resource.Value{}
	if !b.topics[principal].live().Fields.Get(grant).IsSet {
		v = resource.Of(resource.ACLPresent)
	}
	w.note("hand: %s/%s %s=%v", b.name, principal, grant, v)
	b.setGrants(resource.Values{grant: v}, false)
	w.touchedByHand(b, principal, grant, v)
}

func (b *broker) setGrants(set resource.Values, ours bool) *topic {
	t := b.edit(principal)
	if t == nil {
		t = &topic{fields: resource.Fields{}, ours: map[string]bool{}}
	}
	for grant, v := range set {
		t.fields.Put(grant, v)
		t.ours[grant] = ours
	}
	if b.topics[principal] = t; len(t.fields) == 0 {
		delete(b.topics, principal)
	}
	return b.topics[principal]
}

func additionsThenRemovals(set resource.Values) (sets []resource.Values) {
	for _, adding := range []bool{true, false} {
		part := maps.Clone(set)
		if maps.DeleteFunc(part, func(_ string, v resource.Value) bool { return v.IsSet != adding }); len(part) > 0 {
			sets = append(sets, part)
		}
	}
	return sets
}

func (c *brokerClient) writePrincipal(change provider.Change) *topic {
	c.checkWrite(c.broker, change)
	for _, v := range change.Set {
		c.count(map[bool]string{true: "grant", false: "revocation"}[v.IsSet])
	}
	return c.broker.setGrants(change.Set, true)
}
