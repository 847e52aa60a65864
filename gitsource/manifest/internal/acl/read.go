package acl

import (
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Each reads the list beneath a node, and calls found for each item that has no error.
func (s *Shape) Each(r *document.Reader, holder *yamldoc.Node, found func(index, line int, item Item)) {
	e, given := holder.Entry(s.List...)
	switch {
	case !given || e.Value.Null:
		return
	case e.Value.Kind != yamldoc.List:
		r.Fail(e.Key.Line, "acls must be a list. Start each entry with a dash, indented beneath it")
	}
	keys := s.keys()
	for i, node := range e.Value.Items {
		if r.GivesUp(node.Line) {
			return
		}
		before := len(r.Problems)
		if item := s.item(r, node, keys); len(r.Problems) == before {
			found(i, node.Line, item)
		}
	}
}

// Read puts the list's entries into the reader's layer.
func (s *Shape) Read(r *document.Reader, holder *yamldoc.Node) {
	s.Each(r, holder, func(_, line int, item Item) { item.AddTo(r, r.Layer, line) })
}

// AddTo puts an entry for each of the item's operations into a layer.
func (item Item) AddTo(r *document.Reader, l *document.Layer, line int) {
	for _, operation := range item.operations {
		acl := item.target
		acl.Operation = operation
		switch field := acl.Field(); {
		case item.absent && l.Lines[field] > 0, !item.absent && l.Nulls[field] > 0:
			r.Fail(line, "%s is both given and marked absent. Remove one", advice.Shown(resource.ShortName(field)))
		case item.absent:
			l.Unset(field, line)
		case l.Lines[field] == 0:
			l.Set(field, resource.ACLPresent, line)
		}
	}
}

func (s *Shape) item(r *document.Reader, node *yamldoc.Node, keys document.Layout) (item Item) {
	if node.Kind != yamldoc.Map {
		r.Fail(node.Line, "an ACL must be a map, with a resource and its operations")
		return item
	}
	if !onlyKeys(r, node, keys) {
		return item
	}
	item.target.Resource, item.target.Name = s.resource(r, node)
	item.target.Prefixed = s.isPrefixed(r, node)
	item.target.Deny = readWord(r, node, s.Permission, "allow", "deny") == "deny"
	item.target.Host = resource.AnyHost
	if e, found := node.Entry(s.Host...); found {
		item.target.Host, _ = r.Name(e)
	}
	if s.Principal != nil {
		item.Principal, _ = r.FirstName(node, s.Principal)
	}
	if e, found := node.Entry(absentKey); found {
		if item.absent = r.Option(e, resource.Field{Type: resource.Bool}) == "true"; item.absent && !r.Nullable {
			r.Fail(e.Key.Line, "absent only takes an entry away in overrides, or one from a profile. Remove the entry instead")
		}
	}
	item.key, item.operations = readOperations(r, node)
	return item
}

// onlyKeys refuses any other key, since one that was passed over could turn a denial into a grant.
func onlyKeys(r *document.Reader, node *yamldoc.Node, keys document.Layout) bool {
	for _, e := range node.Entries {
		switch inner, listed := keys[e.Key.Text]; {
		case !listed:
			r.Fail(e.Key.Line, "%s is not a field of an ACL. %s", advice.Shown(e.Key.Text), advice.Among(e.Key.Text, slices.Sorted(maps.Keys(keys))))
			return false
		case len(inner) > 0 && (!r.IsMap(e) || !onlyKeys(r, e.Value, inner)):
			return false
		}
	}
	return true
}

// readWord returns one of the choices, or "" if the item leaves it out.
func readWord(r *document.Reader, node *yamldoc.Node, path yamldoc.Path, choices ...string) string {
	e, found := node.Entry(path...)
	if !found {
		return ""
	}
	written, ok := r.Name(e)
	word, err := resource.ACLWord(written, choices...)
	if ok && err != nil {
		r.Fail(e.Key.Line, "%s %v", e.Key.Text, err)
	}
	return word
}

func (s *Shape) isPrefixed(r *document.Reader, node *yamldoc.Node) bool {
	if e, found := node.Entry(s.Pattern...); found && strings.EqualFold(e.Value.Text, "match") {
		r.Fail(e.Key.Line, "%s %s is not supported: Kafka stores only literal and prefixed ACLs, so a regular expression would grant different things as topics come and go. Use %s, or list the names",
			e.Key.Text, e.Value.Text, s.Prefixed)
		return false
	}
	word := readWord(r, node, s.Pattern, "literal", "prefixed", "prefix")
	return strings.HasPrefix(word, "prefix")
}

func (s *Shape) resource(r *document.Reader, node *yamldoc.Node) (kind, name string) {
	if s.Kind == nil {
		return keyedResource(r, node)
	}
	if written, _ := r.FirstName(node, s.Kind); written == "" {
		return "", ""
	}
	if kind = readWord(r, node, s.Kind, resource.ACLResources...); kind != resource.ClusterResource {
		name, _ = r.FirstName(node, s.Name)
	}
	return kind, name
}

func keyedResource(r *document.Reader, node *yamldoc.Node) (kind, name string) {
	named := slices.DeleteFunc(slices.Clone(node.Entries), func(e yamldoc.Entry) bool { return !slices.Contains(resource.ACLResources, e.Key.Text) })
	if len(named) != 1 {
		r.Fail(node.Line, "an ACL is for one resource. Give it just one of topic, group, transactionalId or cluster: true")
		return "", ""
	}
	e := named[0]
	if e.Key.Text != resource.ClusterResource {
		name, _ = r.Name(e)
	} else if word, _ := (&resource.Field{Type: resource.Bool}).Parse(e.Value.Text); word != "true" && e.Value.Text != kafkaCluster {
		r.Fail(e.Key.Line, "the cluster has no name in an ACL. Write cluster: true")
	}
	return e.Key.Text, name
}

func readOperations(r *document.Reader, node *yamldoc.Node) (key string, operations []string) {
	e, found := node.Entry(operationsKey)
	if single, has := node.Entry("operation"); has && found {
		r.Fail(single.Key.Line, "operation and operations are both set. Keep operations")
	} else if has {
		e, found = single, true
	}
	var written []string
	if found {
		written = r.List(e)
	}
	if !found || written != nil && len(written) == 0 {
		r.Fail(node.Line, "this ACL has no operations. List some, such as operations: [read, describe], or remove it")
		return "", nil
	}
	for _, word := range written {
		operation, err := resource.ACLWord(word, resource.ACLOperations...)
		if err != nil {
			r.Fail(e.Key.Line, "operation %v", err)
		}
		operations = append(operations, operation)
	}
	return e.Key.Text, operations
}

// LooksNative reports whether an entry is plainly a native list of ACLs.
func LooksNative(e yamldoc.Entry) bool {
	return e.Key.Text == Key && e.Value.Get("0", operationsKey) != nil && e.Value.Get("0", "resource") == nil
}
