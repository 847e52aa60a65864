// Package native is topicsync's own format.
//
// A kind of resource needs nothing here: it is read and written from its description.
// Any other kind has a file, and a row in otherKinds.
package native

import (
	"slices"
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
	Overrides: yamldoc.Path{OverridesKey.Name},
	Clusters:  yamldoc.Path{ClustersKey.Name},
}

// otherKind is a kind of document that defines no resource.
type otherKind struct {
	name string
	read func(r *document.Reader, root *yamldoc.Node) *document.Document
}

var otherKinds = []otherKind{{resource.ProfileKind, readProfile}, {resource.RuleKind, readRule}, {resource.TeamKind, readTeam}}

var (
	kindNames = func() (names []string) {
		for _, kind := range resource.Kinds() {
			names = append(names, kind.Name)
		}
		for _, kind := range otherKinds {
			names = append(names, kind.name)
		}
		return names
	}()
	addKind = "Add one of: " + strings.Join(kindNames, ", ")
)

// IsKind reports whether a document of that kind is native, whatever else it holds.
func IsKind(name string) bool { return slices.Contains(establishedKinds, name) }

func read(r *document.Reader, o document.Object) *document.Document {
	name, hasKind := required(r, o.Node, "kind", addKind)
	if kind := resource.KindNamed(name); kind != nil {
		return readDefinition(r, kind, o.Node)
	}
	if i := slices.IndexFunc(otherKinds, func(kind otherKind) bool { return kind.name == name }); i >= 0 {
		return otherKinds[i].read(r, o.Node)
	}
	if hasKind {
		r.Fail(o.Get("kind").Line, "%s is not a kind. %s", advice.Shown(name), advice.Among(name, kindNames))
	} else {
		readName(r, o.Node) // to report both at once
	}
	return nil
}
