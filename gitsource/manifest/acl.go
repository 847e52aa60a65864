package manifest

import (
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

const (
	aclsKey       = "acls"
	operationsKey = "operations"
	// absentKey marks the entries that a layer takes away from those beneath it.
	absentKey    = "absent"
	kafkaCluster = "kafka-cluster"
)

// aclShape describes a format's list of ACLs. Each item has one target and some operations.
type aclShape struct {
	list yamldoc.Path
	// These lead from an item to its parts. With no kind, the resource is a key and its name the value.
	kind, name, pattern, host, permission, principal yamldoc.Path
	// prefixed is the format's word for that pattern, and spell its spelling of any other word.
	prefixed string
	spell    func(word string) string
	// bareCluster says that the cluster takes neither a name nor a pattern.
	bareCluster bool
	// authorizer, if there is one, leads to a key that must say "simple" for the list to count.
	authorizer yamldoc.Path
}

var nativeACLs = &aclShape{
	list: yamldoc.Path{aclsKey}, pattern: yamldoc.Path{"pattern"}, host: yamldoc.Path{"host"}, permission: yamldoc.Path{"permission"},
	prefixed: "prefixed", spell: func(word string) string { return word },
}

// aclItem is one item of the list, as it was read.
type aclItem struct {
	target    resource.ACL
	principal string
	absent    bool
	// operations are canonical, in the order in which they are written under key.
	operations []string
	key        string
}

// keys returns what an item may hold.
func (s *aclShape) keys() layout {
	paths := []yamldoc.Path{s.kind, s.name, s.pattern, s.host, s.permission, s.principal, {operationsKey}, {"operation"}}
	if s.kind == nil {
		for _, key := range append([]string{absentKey}, resource.ACLResources...) {
			paths = append(paths, yamldoc.Path{key})
		}
	}
	return layoutOf(paths)
}

// items reads the list beneath a node, and calls found for each item that has no error.
func (s *aclShape) items(r *reader, holder *yamldoc.Node, found func(index, line int, item aclItem)) {
	e, given := holder.Entry(s.list...)
	switch {
	case !given || e.Value.Null:
		return
	case e.Value.Kind != yamldoc.List:
		r.fail(e.Key.Line, "acls must be a list. Start each entry with a dash, indented beneath it")
	}
	keys := s.keys()
	for i, node := range e.Value.Items {
		if r.overwhelmed(node.Line) {
			return
		}
		before := len(r.problems)
		if item := s.item(r, node, keys); len(r.problems) == before {
			found(i, node.Line, item)
		}
	}
}

// read puts the list's entries into the reader's layer.
func (s *aclShape) read(r *reader, holder *yamldoc.Node) {
	s.items(r, holder, func(_, line int, item aclItem) { item.addTo(r, r.layer, line) })
}

func (item aclItem) addTo(r *reader, l *layer, line int) {
	for _, operation := range item.operations {
		acl := item.target
		acl.Operation = operation
		switch field := acl.Field(); {
		case item.absent && l.lines[field] > 0, !item.absent && l.nulls[field] > 0:
			r.fail(line, "%s is both given and marked absent. Remove one", shown(resource.ShortName(field)))
		case item.absent:
			put(&l.nulls, field, line)
		case l.lines[field] == 0:
			put(&l.fields, field, resource.ACLPresent)
			put(&l.lines, field, line)
		}
	}
}

func (s *aclShape) item(r *reader, node *yamldoc.Node, keys layout) (item aclItem) {
	if node.Kind != yamldoc.Map {
		r.fail(node.Line, "an ACL must be a map, with a resource and its operations")
		return item
	}
	if !onlyKeys(r, node, keys) {
		return item
	}
	item.target.Resource, item.target.Name = s.resource(r, node)
	item.target.Prefixed = s.isPrefixed(r, node)
	item.target.Deny = aclWord(r, node, s.permission, "allow", "deny") == "deny"
	item.target.Host = resource.AnyHost
	if e, found := node.Entry(s.host...); found {
		item.target.Host, _ = r.text(e)
	}
	if s.principal != nil {
		item.principal, _ = firstText(r, object{Node: node}, s.principal)
	}
	if e, found := node.Entry(absentKey); found {
		if item.absent = *r.flag(e); item.absent && !r.nullable {
			r.fail(e.Key.Line, "absent only takes an entry away in overrides, or one from a profile. Remove the entry instead")
		}
	}
	item.key, item.operations = aclOperations(r, node)
	return item
}

// onlyKeys refuses any other key, since one that was passed over could turn a denial into a grant.
func onlyKeys(r *reader, node *yamldoc.Node, keys layout) bool {
	for _, e := range node.Entries {
		switch inner, listed := keys[e.Key.Text]; {
		case !listed:
			r.fail(e.Key.Line, "%s is not a field of an ACL. %s", shown(e.Key.Text), adviseAmong(e.Key.Text, sortedKeys(keys)))
			return false
		case len(inner) > 0 && (!r.isMap(e) || !onlyKeys(r, e.Value, inner)):
			return false
		}
	}
	return true
}

// aclWord returns one of the choices, or "" if the item leaves it out.
func aclWord(r *reader, node *yamldoc.Node, path yamldoc.Path, choices ...string) string {
	e, found := node.Entry(path...)
	if !found {
		return ""
	}
	written, ok := r.text(e)
	word, err := resource.ACLWord(written, choices...)
	if ok && err != nil {
		r.fail(e.Key.Line, "%s %v", e.Key.Text, err)
	}
	return word
}

func (s *aclShape) isPrefixed(r *reader, node *yamldoc.Node) bool {
	if e, found := node.Entry(s.pattern...); found && strings.EqualFold(e.Value.Text, "match") {
		r.fail(e.Key.Line, "%s %s is not supported: Kafka stores only literal and prefixed ACLs, so a regular expression would grant different things as topics come and go. Use %s, or list the names",
			e.Key.Text, e.Value.Text, s.prefixed)
		return false
	}
	word := aclWord(r, node, s.pattern, "literal", "prefixed", "prefix")
	return strings.HasPrefix(word, "prefix")
}

func (s *aclShape) resource(r *reader, node *yamldoc.Node) (kind, name string) {
	if s.kind == nil {
		return keyedResource(r, node)
	}
	if written, _ := firstText(r, object{Node: node}, s.kind); written == "" {
		return "", ""
	}
	if kind = aclWord(r, node, s.kind, resource.ACLResources...); kind != resource.ClusterResource {
		name, _ = firstText(r, object{Node: node}, s.name)
	}
	return kind, name
}

func keyedResource(r *reader, node *yamldoc.Node) (kind, name string) {
	named := slices.DeleteFunc(slices.Clone(node.Entries), func(e yamldoc.Entry) bool { return !slices.Contains(resource.ACLResources, e.Key.Text) })
	if len(named) != 1 {
		r.fail(node.Line, "an ACL is for one resource. Give it just one of topic, group, transactionalId or cluster: true")
		return "", ""
	}
	e := named[0]
	if e.Key.Text != resource.ClusterResource {
		name, _ = r.text(e)
	} else if word, _ := (&resource.Field{Type: resource.Bool}).Parse(e.Value.Text); word != "true" && e.Value.Text != kafkaCluster {
		r.fail(e.Key.Line, "the cluster has no name in an ACL. Write cluster: true")
	}
	return e.Key.Text, name
}

func aclOperations(r *reader, node *yamldoc.Node) (key string, operations []string) {
	e, found := node.Entry(operationsKey)
	if single, has := node.Entry("operation"); has && found {
		r.fail(single.Key.Line, "operation and operations are both set. Keep operations")
	} else if has {
		e, found = single, true
	}
	var written []string
	if found {
		written = r.list(e)
	}
	if !found || written != nil && len(written) == 0 {
		r.fail(node.Line, "this ACL has no operations. List some, such as operations: [read, describe], or remove it")
		return "", nil
	}
	for _, word := range written {
		operation, err := resource.ACLWord(word, resource.ACLOperations...)
		if err != nil {
			r.fail(e.Key.Line, "operation %v", err)
		}
		operations = append(operations, operation)
	}
	return e.Key.Text, operations
}
