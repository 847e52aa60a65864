package acl

import (
	"bytes"
	"fmt"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// RenderNative writes the ACLs among some fields as a native list, with one item for each target.
func RenderNative(out *bytes.Buffer, fields resource.Fields) {
	var items []Item
	for _, acl := range resource.ACLs(fields) {
		if len(items) == 0 || items[len(items)-1].target != acl.Target() {
			items = append(items, Item{target: acl.Target()})
		}
		items[len(items)-1].operations = append(items[len(items)-1].operations, acl.Operation)
	}
	if len(items) > 0 {
		out.WriteString(Key + ":\n")
	}
	for _, item := range items {
		fmt.Fprintf(out, "  - %v\n", Native.spell(item))
	}
}

// spell returns an item as the format writes it, without what it takes by default.
func (s *Shape) spell(item Item) (out yamldoc.Item) {
	text := func(path yamldoc.Path, text string) { out = out.With(path, yamldoc.Value{Text: text}) }
	yes, acl := yamldoc.Value{Text: "true", Typed: true}, item.target
	switch isCluster := acl.Resource == resource.ClusterResource; {
	case s.Kind == nil && isCluster:
		out = out.With(yamldoc.Path{acl.Resource}, yes)
	case s.Kind == nil:
		text(yamldoc.Path{acl.Resource}, acl.Name)
	default:
		out = s.spellResource(acl)
	}
	if acl.Prefixed {
		text(s.Pattern, s.Prefixed)
	}
	if s.Principal != nil {
		text(s.Principal, item.Principal)
	}
	if acl.Host != resource.AnyHost {
		text(s.Host, acl.Host)
	}
	if acl.Deny {
		text(s.Permission, s.constant("deny"))
	} else if s.StatesAllow {
		text(s.Permission, s.constant("allow"))
	}
	out = out.With(yamldoc.Path{operationsKey}, s.operations(item.operations))
	if item.absent {
		out = out.With(yamldoc.Path{absentKey}, yes)
	}
	return out
}

func (s *Shape) spellResource(acl resource.ACL) yamldoc.Item {
	out := yamldoc.Item{}.With(s.Kind, yamldoc.Value{Text: s.constant(acl.Resource)})
	switch {
	case acl.Resource != resource.ClusterResource:
		out = out.With(s.Name, yamldoc.Value{Text: acl.Name})
	case s.BareCluster:
		return out
	default:
		out = out.With(s.Name, yamldoc.Value{Text: kafkaCluster})
	}
	if !acl.Prefixed {
		out = out.With(s.Pattern, yamldoc.Value{Text: s.constant("literal")})
	}
	return out
}

// constant spells a word other than an operation. Only a format in capitals changes those.
func (s *Shape) constant(word string) string {
	if s.Prefixed == strings.ToUpper(s.Prefixed) {
		return s.SpellWord(word)
	}
	return word
}

func (s *Shape) operations(operations []string) yamldoc.Value {
	list := yamldoc.Value{IsList: true}
	for _, operation := range operations {
		list.Items = append(list.Items, s.SpellWord(operation))
	}
	return list
}
