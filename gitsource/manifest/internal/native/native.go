// Package native is topicsync's own format. A kind of resource needs nothing here: it is read and written from its description.
package native

import (
	"strings"

	"topicsync/gitsource/manifest/internal/acl"
	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Format has no apiVersion, and a field's name is its path:
// "partitions" is at the top, and "config.retention.ms" is under config.
var Format = &document.Format{
	Read:      read,
	Place:     place,
	Spell:     document.Spell,
	ACLs:      acl.Native,
	Overrides: yamldoc.Path{"overrides"},
	Clusters:  yamldoc.Path{"clusters"},
}

var (
	identityKeys = []string{"kind", "name", "description"}
	scopeKeys    = []string{"clusters", "overrides"}
	settingKeys  = []string{"profile", "onDrift", "onRemove", "adopt", "managed", "ignoreFields"}
)

func kindNames() []string {
	var names []string
	for _, kind := range resource.Kinds() {
		names = append(names, kind.Name)
	}
	return append(names, resource.ProfileKind, resource.RuleKind)
}

// IsKind reports whether a native document can have that kind.
func IsKind(name string) bool {
	return name == resource.ProfileKind || name == resource.RuleKind || resource.KindNamed(name) != nil
}

func read(r *document.Reader, o document.Object) *document.Document {
	root := o.Node
	key, identified := identify(r, root)
	if !identified {
		return nil
	}
	doc := &document.Document{Key: key}
	if description := root.Get("description"); description != nil && !description.Null {
		doc.Description = description.Text
	}
	if key.Kind == resource.ProfileKind {
		readProfile(r, doc, root)
	} else {
		readDefinition(r, doc, root)
	}
	return doc
}

func identify(r *document.Reader, root *yamldoc.Node) (resource.Key, bool) {
	kind, hasKind := required(r, root, "kind", "Add one of: "+strings.Join(kindNames(), ", "))
	if hasKind && !IsKind(kind) {
		r.Fail(root.Get("kind").Line, "%s is not a kind. %s", advice.Shown(kind), advice.Among(kind, kindNames()))
		return resource.Key{}, false
	}
	if document.IsSingleton(kind) {
		return resource.Key{Kind: kind}, true
	}
	name, hasName := required(r, root, "name", "Add one")
	if described := resource.KindNamed(kind); described != nil {
		name = described.Normalize(name)
	}
	return resource.Key{Kind: kind, Name: name}, hasKind && hasName
}

func required(r *document.Reader, root *yamldoc.Node, key, remedy string) (string, bool) {
	for _, entry := range root.Entries {
		if entry.Key.Text == key {
			return r.Text(entry)
		}
	}
	for _, entry := range root.Entries {
		if !isKey(entry.Key.Text) && advice.IsTypo(entry.Key.Text, key) {
			r.Fail(entry.Key.Line, "%s is not a field. Did you mean %s?", advice.Shown(entry.Key.Text), key)
			return "", false
		}
	}
	r.Fail(root.Line, "this definition has no %s. %s", key, remedy)
	return "", false
}
