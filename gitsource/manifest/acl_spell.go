package manifest

import (
	"bytes"
	"fmt"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// spelt returns an item as the format writes it, without what it takes by default.
func (s *aclShape) spelt(item aclItem) (out yamldoc.Item) {
	text := func(path yamldoc.Path, text string) { out = out.With(path, yamldoc.Value{Text: text}) }
	yes, acl := yamldoc.Value{Text: "true", Typed: true}, item.target
	switch isCluster := acl.Resource == resource.ClusterResource; {
	case s.kind == nil && isCluster:
		out = out.With(yamldoc.Path{acl.Resource}, yes)
	case s.kind == nil:
		text(yamldoc.Path{acl.Resource}, acl.Name)
	default:
		out = s.spellResource(acl)
	}
	if acl.Prefixed {
		text(s.pattern, s.prefixed)
	}
	if s.principal != nil {
		text(s.principal, item.principal)
	}
	if acl.Host != resource.AnyHost {
		text(s.host, acl.Host)
	}
	if acl.Deny {
		text(s.permission, s.constant("deny"))
	}
	out = out.With(yamldoc.Path{operationsKey}, s.operations(item.operations))
	if item.absent {
		out = out.With(yamldoc.Path{absentKey}, yes)
	}
	return out
}

func (s *aclShape) spellResource(acl resource.ACL) yamldoc.Item {
	out := yamldoc.Item{}.With(s.kind, yamldoc.Value{Text: s.constant(acl.Resource)})
	switch {
	case acl.Resource != resource.ClusterResource:
		out = out.With(s.name, yamldoc.Value{Text: acl.Name})
	case s.bareCluster:
		return out
	default:
		out = out.With(s.name, yamldoc.Value{Text: kafkaCluster})
	}
	if !acl.Prefixed {
		out = out.With(s.pattern, yamldoc.Value{Text: s.constant("literal")})
	}
	return out
}

// constant spells a word other than an operation. Only a format that shouts changes those.
func (s *aclShape) constant(word string) string {
	if s.prefixed == strings.ToUpper(s.prefixed) {
		return s.spell(word)
	}
	return word
}

func (s *aclShape) operations(operations []string) yamldoc.Value {
	list := yamldoc.Value{IsList: true}
	for _, operation := range operations {
		list.Items = append(list.Items, s.spell(operation))
	}
	return list
}

// renderACLs writes the native list, with one item for each target.
func renderACLs(out *bytes.Buffer, fields resource.Fields) {
	var items []aclItem
	for _, acl := range resource.ACLs(fields) {
		if len(items) == 0 || items[len(items)-1].target != acl.Target() {
			items = append(items, aclItem{target: acl.Target()})
		}
		items[len(items)-1].operations = append(items[len(items)-1].operations, acl.Operation)
	}
	if len(items) > 0 {
		out.WriteString(aclsKey + ":\n")
	}
	for _, item := range items {
		fmt.Fprintf(out, "  - %v\n", nativeACLs.spelt(item))
	}
}
