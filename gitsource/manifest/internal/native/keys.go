package native

import (
	"slices"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// The keys that every definition has, beside kind and document.ManagingKeys.
var (
	NameKey        = &resource.Field{Name: "name", Doc: "The exact name. It is always text."}
	DescriptionKey = &resource.Field{Name: "description", Doc: "A note for people."}
	ClustersKey    = &resource.Field{Name: "clusters", Type: resource.Set, Doc: "The clusters that get it. Omitted, each whose path holds the file."}
	OverridesKey   = &resource.Field{Name: "overrides", Doc: "What differs on one cluster, under that cluster's name. There, null unsets a field."}
	ProfileKey     = &resource.Field{Name: "profile", Doc: "The Profile to take values from. With one, null unsets a field."}
)

// ManagingKeys describes those of document.ManagingKeys that only one kind has or, for nil, that all have.
func ManagingKeys(only *resource.Kind) (fields []*resource.Field) {
	for _, key := range document.ManagingKeys {
		if key.Only == only {
			fields = append(fields, &key.Field)
		}
	}
	return fields
}

var (
	identityKeys = []string{"kind", NameKey.Name, DescriptionKey.Name}
	// overrideKeys are those that an override may have too.
	overrideKeys   = append(namesOf(ProfileKey), namesOf(ManagingKeys(nil)...)...)
	definitionKeys = slices.Concat(identityKeys, namesOf(ClustersKey, OverridesKey), overrideKeys)
)

func namesOf(keys ...*resource.Field) (names []string) {
	for _, key := range keys {
		names = append(names, key.Name)
	}
	return names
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

func readName(r *document.Reader, root *yamldoc.Node) (string, bool) {
	name, found := required(r, root, NameKey.Name, "Add one")
	return name, found && r.FilledIn(root.Get(NameKey.Name))
}

// readIdentity, readManaging and readValues each report whether the entry is theirs.
func readIdentity(r *document.Reader, e yamldoc.Entry) bool {
	switch key := e.Key.Text; {
	case key == NameKey.Name && r.Kind.Singleton:
		r.Fail(e.Key.Line, "a %s has no name, since each cluster has one. Remove it; clusters: says which it is for", r.Kind.Name)
	case key == DescriptionKey.Name && e.Value.Kind != yamldoc.Scalar:
		r.Fail(e.Key.Line, "description must be text. Put it in quotes")
	}
	return slices.Contains(identityKeys, e.Key.Text)
}

func readManaging(r *document.Reader, e yamldoc.Entry) bool {
	switch i := slices.IndexFunc(document.ManagingKeys, func(key *document.ManagingKey) bool { return key.Name == e.Key.Text }); {
	case i >= 0:
		r.Managing(document.ManagingKeys[i], e)
	case e.Key.Text != ProfileKey.Name:
		return false
	case r.Kind.Singleton:
		r.Fail(e.Key.Line, "a %s takes no profile. Write the values here, and use overrides where clusters differ", r.Kind.Name)
	default:
		r.Layer.Profile, _ = r.Name(e)
		r.Layer.ProfileLine = e.Key.Line
	}
	return true
}

func readClusters(r *document.Reader, doc *document.Document, e yamldoc.Entry) {
	if names := r.List(e); len(names) > 0 {
		doc.Clusters, doc.ClustersLine = names, e.Key.Line
	} else if names != nil {
		r.Fail(e.Key.Line, "clusters is empty. Name at least one, or remove the line to mean all")
	}
}

func unknownKey(r *document.Reader, e yamldoc.Entry, holder string, otherKeys []string) {
	if r.GivesUp(e.Key.Line) {
		return
	}
	key, allowed := e.Key.Text, slices.Concat(valueKeys(r.Kind), otherKeys)
	if slices.Contains(otherKeys, ProfileKey.Name) {
		allowed = append(allowed, namesOf(ManagingKeys(r.Kind)...)...)
	}
	remedy := advice.Among(key, allowed)
	if meant := advice.MistakenSetting(r.Kind, key); meant != nil {
		remedy = "Did you mean " + meant.Name + "?"
		if parent, short := place(meant.Name); parent != nil {
			remedy = "Did you mean " + short + ", under " + parent[0] + "?"
		}
	}
	r.Fail(e.Key.Line, "%s is not a field of %s. %s", advice.Shown(key), holder, remedy)
}
