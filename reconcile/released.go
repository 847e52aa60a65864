package reconcile

import (
	"fmt"
	"strings"

	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file keeps access that outlives its definition from going unseen.

// grantsIn counts the live entries that allow something.
func grantsIn(fields resource.Fields) (n int) {
	for _, acl := range resource.ACLs(fields) {
		if !acl.Deny {
			n++
		}
	}
	for name := range fields {
		if strings.HasPrefix(name, "permissions.") || name == "adminRoles" {
			n++
		}
	}
	return n
}

// keepsAccess warns that releasing a resource revokes nothing.
func (p *pass) keepsAccess(s *review.Planned) (problems []resource.Problem) {
	if s.Step.Action != plan.Release || grantsIn(s.Live.Fields) == 0 {
		return nil
	}
	message := fmt.Sprintf("%s is released and keeps its access on %s, since removing a definition revokes nothing. "+
		"To revoke it, commit the definition with onRemove: delete, and remove it in a later commit.", s.Key, p.Name)
	if s.Kind != resource.Principal.Name {
		message = fmt.Sprintf("%s is released, and the roles that it names keep their access on %s. To revoke that, first commit the definition without them.", s.Key, p.Name)
	}
	return []resource.Problem{{Severity: resource.Warning, Cluster: p.Name, File: s.Entry.File, Message: message}}
}

// leftPrincipals returns those that are listed, though they were released or declined.
func (p *pass) leftPrincipals(s *stock) (keys []resource.Key) {
	for _, key := range s.undefined {
		if key.Kind == resource.Principal.Name && p.record.Get(key).Left && p.inScope(key) && s.stopped(key) == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

func (p *pass) stillAllowed(quick quickRead) (all []Released) {
	for i, key := range quick.left {
		if n := grantsIn(quick.lives[len(quick.undefined)+i].Fields); n > 0 {
			all = append(all, Released{Cluster: p.Name, Key: key, ACLs: n})
		}
	}
	return all
}
