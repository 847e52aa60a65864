package importer

import (
	"cmp"
	"fmt"

	"topicsync/reconcile/resource"
)

// roster gathers the principals of one state or one folder of code, whose ACLs and quotas
// are scattered over it. Two rosters are never joined, since they may be of different clusters.
type roster struct {
	drafts map[string]*draft
	// partial says that something was left out, which could be any principal's.
	partial bool
}

func (c *conversion) roster(scope string) *roster {
	if c.rosters[scope] == nil {
		c.rosters[scope] = &roster{drafts: map[string]*draft{}}
	}
	return c.rosters[scope]
}

func (c *conversion) principal(r *roster, name string, at place) *draft {
	if r.drafts[name] == nil {
		r.drafts[name] = &draft{Key: resource.Key{Kind: resource.Principal.Name, Name: name}, place: at, partial: r.partial}
		c.drafts = append(c.drafts, r.drafts[name])
	}
	return r.drafts[name]
}

func (r *roster) markPartial() {
	r.partial = true
	for _, d := range r.drafts {
		d.partial = true
	}
}

// grant is an ACL in another tool's words. An empty pattern, host or permission is the usual one.
type grant struct {
	place
	resource, name, pattern, host, permission, operation string
}

// native writes the grant as an item of a native list, for the reader of definitions to judge.
func (g grant) native() string {
	target := fmt.Sprintf("%q: %q", g.resource, g.name)
	if kind, err := resource.ACLWord(g.resource, resource.ACLResources...); kind == resource.ClusterResource {
		target = "cluster: true"
	} else if err == nil {
		target = fmt.Sprintf("%s: %q", kind, g.name)
	}
	return fmt.Sprintf("{%s, pattern: %q, host: %q, permission: %q, operations: [%q]}",
		target, cmp.Or(g.pattern, "literal"), cmp.Or(g.host, resource.AnyHost), cmp.Or(g.permission, "allow"), g.operation)
}

// allow grants some operations on the resource of that name.
func (d *draft) allow(at place, kind, name string, operations ...string) {
	d.grantEach(grant{place: at, resource: kind, name: name}, operations...)
}

func (d *draft) grantEach(g grant, operations ...string) {
	for _, g.operation = range operations {
		d.grants = append(d.grants, g)
	}
}
