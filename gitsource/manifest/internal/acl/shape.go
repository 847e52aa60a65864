// Package acl reads, spells and edits a list of ACLs, in whichever shape a format gives it.
package acl

import (
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

const (
	// Key is what every format calls the list.
	Key           = "acls"
	operationsKey = "operations"
	// absentKey marks the entries that a layer takes away from those beneath it.
	absentKey    = "absent"
	kafkaCluster = "kafka-cluster"
)

// Shape describes a format's list of ACLs. Each item has one target and some operations.
type Shape struct {
	// List leads to it from the top of a layer.
	List yamldoc.Path
	// These lead from an item to its parts. With no Kind, the resource is a key and its name the value.
	Kind, Name, Pattern, Host, Permission, Principal yamldoc.Path
	// Prefixed is the format's word for that pattern, and SpellWord its spelling of any other word.
	Prefixed  string
	SpellWord func(word string) string
	// BareCluster says that the cluster takes neither a name nor a pattern.
	BareCluster bool
	// StatesAllow says that the permission has no default.
	StatesAllow bool
	// Authorizer, if there is one, leads to a key that must say "simple" for the list to count.
	Authorizer yamldoc.Path
}

// Native is the list in a Principal.
var Native = &Shape{
	List: yamldoc.Path{Key}, Pattern: yamldoc.Path{"pattern"}, Host: yamldoc.Path{"host"}, Permission: yamldoc.Path{"permission"},
	Prefixed: "prefixed", SpellWord: func(word string) string { return word },
}

// Item is one item of the list, as it was read.
type Item struct {
	target    resource.ACL
	Principal string
	absent    bool
	// operations are canonical, in the order in which they are written under key.
	operations []string
	key        string
}

// keys returns what an item may hold.
func (s *Shape) keys() document.Layout {
	paths := []yamldoc.Path{s.Kind, s.Name, s.Pattern, s.Host, s.Permission, s.Principal, {operationsKey}, {"operation"}}
	if s.Kind == nil {
		for _, key := range append([]string{absentKey}, resource.ACLResources...) {
			paths = append(paths, yamldoc.Path{key})
		}
	}
	return document.LayoutOf(paths)
}
