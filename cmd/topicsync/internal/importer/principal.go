package importer

import (
	"cmp"
	"fmt"

	"topicsync/reconcile/resource"
)

// principalSet gathers the principals of one state or one folder of code, whose ACLs and quotas
// are scattered over it. Two sets are never joined, since they may be of different clusters.
type principalSet struct {
	drafts map[string]*draft
	// partial says that something was left out, which could be any principal's.
	partial bool
}

func (c *conversion) principalsIn(scope string) *principalSet {
	if c.principals[scope] == nil {
		c.principals[scope] = &principalSet{drafts: map[string]*draft{}}
	}
	return c.principals[scope]
}

func (c *conversion) principal(s *principalSet, name string, at place) *draft {
	if s.drafts[name] == nil {
		s.drafts[name] = c.newDraft(resource.Principal, name, at)
		s.drafts[name].partial = s.partial
	}
	return s.drafts[name]
}

func (s *principalSet) markPartial() {
	s.partial = true
	for _, d := range s.drafts {
		d.partial = true
	}
}

// acl is an ACL in another tool's words. An empty pattern, host or permission is the usual one.
type acl struct {
	place
	resource, name, pattern, host, permission, operation string
}

// native writes the ACL as an item of a native list, for the reader of definitions to validate.
func (a acl) native() string {
	target := fmt.Sprintf("%q: %q", a.resource, a.name)
	if kind, err := resource.ACLWord(a.resource, resource.ACLResources...); kind == resource.ClusterResource {
		target = "cluster: true"
	} else if err == nil {
		target = fmt.Sprintf("%s: %q", kind, a.name)
	}
	return fmt.Sprintf("{%s, pattern: %q, host: %q, permission: %q, operations: [%q]}",
		target, cmp.Or(a.pattern, "literal"), cmp.Or(a.host, resource.AnyHost), cmp.Or(a.permission, "allow"), a.operation)
}

// allow grants some operations on the resource of that name.
func (d *draft) allow(at place, kind, name string, operations ...string) {
	d.addEach(acl{place: at, resource: kind, name: name}, operations...)
}

func (d *draft) addEach(a acl, operations ...string) {
	for _, a.operation = range operations {
		d.acls = append(d.acls, a)
	}
}
