package manifest

import (
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// native is topicsync's own format. It has no apiVersion, and a field's name is
// its path: "partitions" is at the top, and "config.retention.ms" is under config.
var native = &format{
	read:      readNative,
	place:     nativePlace,
	spell:     spell,
	acls:      nativeACLs,
	overrides: yamldoc.Path{"overrides"},
	clusters:  yamldoc.Path{"clusters"},
}

var (
	identityKeys = []string{"kind", "name", "description"}
	scopeKeys    = []string{"clusters", "overrides"}
	settingKeys  = []string{"profile", "onDrift", "onRemove", "adopt", "managed", "ignoreFields"}
)

func nativePlace(field string) (yamldoc.Path, string) {
	if section, key, nested := strings.Cut(field, "."); nested {
		return yamldoc.Path{section}, key
	}
	return nil, field
}

// keysOf splits a field's key where files nest it in a map of its group.
func keysOf(field *resource.Field, key string) yamldoc.Path {
	if member, nested := strings.CutPrefix(key, field.Group+"."); nested && field.Group != "" {
		return yamldoc.Path{field.Group, member}
	}
	return yamldoc.Path{key}
}

// valueKeys returns the top-level keys that hold a kind's fields.
func valueKeys(kind *resource.Kind) []string {
	var keys []string
	if kind == resource.Principal {
		keys = append(keys, aclsKey)
	}
	for _, field := range slices.Concat(kind.Fields, kind.Maps) {
		if key, _, _ := strings.Cut(field.Name, "."); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func isSection(kind *resource.Kind, key string) bool {
	return !strings.Contains(key, ".") && slices.ContainsFunc(kind.Fields, func(f *resource.Field) bool {
		return strings.HasPrefix(f.Name, key+".")
	})
}

// isOpenMap reports whether the keys beneath a key are the user's own, such as roles.
func isOpenMap(kind *resource.Kind, key string) bool {
	return slices.ContainsFunc(kind.Maps, func(f *resource.Field) bool { return f.Name == key })
}

func nativeKinds() []string {
	var names []string
	for _, kind := range resource.Kinds() {
		names = append(names, kind.Name)
	}
	return append(names, resource.ProfileKind, resource.RuleKind)
}

func isNativeKind(name string) bool {
	return name == resource.ProfileKind || name == resource.RuleKind || resource.KindNamed(name) != nil
}

func readNative(r *reader, o object) *document {
	root := o.Node
	key, identified := identify(r, root)
	if !identified {
		return nil
	}
	doc := &document{Key: key}
	if description := root.Get("description"); description != nil && !description.Null {
		doc.description = description.Text
	}
	if key.Kind == resource.ProfileKind {
		readProfile(r, doc, root)
	} else {
		readDefinition(r, doc, root)
	}
	return doc
}

func identify(r *reader, root *yamldoc.Node) (resource.Key, bool) {
	kind, hasKind := required(r, root, "kind", "Add one of: "+strings.Join(nativeKinds(), ", "))
	if hasKind && !isNativeKind(kind) {
		r.fail(root.Get("kind").Line, "%s is not a kind. %s", shown(kind), adviseAmong(kind, nativeKinds()))
		return resource.Key{}, false
	}
	if isSingleton(kind) {
		return resource.Key{Kind: kind}, true
	}
	name, hasName := required(r, root, "name", "Add one")
	if described := resource.KindNamed(kind); described != nil {
		name = described.Normalize(name)
	}
	return resource.Key{Kind: kind, Name: name}, hasKind && hasName
}

func required(r *reader, root *yamldoc.Node, key, advice string) (string, bool) {
	for _, entry := range root.Entries {
		if entry.Key.Text == key {
			return r.text(entry)
		}
	}
	for _, entry := range root.Entries {
		if !isNativeKey(entry.Key.Text) && closest(entry.Key.Text, []string{key}, typo) != "" {
			r.fail(entry.Key.Line, "%s is not a field. Did you mean %s?", shown(entry.Key.Text), key)
			return "", false
		}
	}
	r.fail(root.Line, "this definition has no %s. %s", key, advice)
	return "", false
}

func readDefinition(r *reader, doc *document, root *yamldoc.Node) {
	r.kind, r.layer, r.nullable = resource.KindNamed(doc.Kind), &doc.base, root.Get("profile") != nil
	if err := r.kind.CheckName(doc.Name); err != nil {
		r.fail(root.Get("name").Line, "%v", err)
	}
	for _, entry := range root.Entries {
		switch key := entry.Key.Text; {
		case key == "clusters":
			readClusters(r, doc, entry)
		case key == "overrides":
			readOverrides(r, doc, entry)
		case !readIdentity(r, entry) && !readSetting(r, entry) && !readValues(r, entry):
			unknownKey(r, entry, "a "+doc.Kind, slices.Concat(identityKeys, scopeKeys, settingKeys))
		}
	}
}

func readClusters(r *reader, doc *document, e yamldoc.Entry) {
	if names := r.list(e); len(names) > 0 {
		doc.clusters, doc.clustersLine = names, e.Key.Line
	} else if names != nil {
		r.fail(e.Key.Line, "clusters is empty. Name at least one, or remove the line to mean all")
	}
}

func readOverrides(r *reader, doc *document, e yamldoc.Entry) {
	if !r.isMap(e) {
		return
	}
	for _, cluster := range e.Value.Entries {
		if r.overwhelmed(cluster.Key.Line) {
			return
		}
		inner := &reader{kind: r.kind, layer: &layer{line: cluster.Key.Line}, nullable: true}
		if inner.isMap(cluster) {
			for _, entry := range cluster.Value.Entries {
				if entry.Key.Text != "description" && !readSetting(inner, entry) && !readValues(inner, entry) {
					unknownKey(inner, entry, "an override", settingKeys)
				}
			}
		}
		put(&doc.overrides, cluster.Key.Text, inner.layer)
		r.problems = append(r.problems, inner.problems...)
	}
}

// readProfile reads the values once for each kind, and reports the problems of the kind that they suit best.
func readProfile(r *reader, doc *document, root *yamldoc.Node) {
	var best *reader
	for _, kind := range resource.Kinds() {
		if kind.Singleton {
			continue
		}
		inner := &reader{kind: kind, layer: &layer{}}
		for _, entry := range root.Entries {
			if !readIdentity(inner, entry) && !readValues(inner, entry) {
				unknownKey(inner, entry, "a Profile", identityKeys)
			}
		}
		put(&doc.byKind, kind.Name, inner.layer)
		if best == nil || len(inner.problems) < len(best.problems) {
			best = inner
		}
	}
	r.problems = append(r.problems, best.problems...)
}

// readIdentity, readSetting and readValues each report whether the entry is theirs.
func readIdentity(r *reader, e yamldoc.Entry) bool {
	if e.Key.Text == "name" {
		refuseForSingleton(r, "name", e)
	}
	if e.Key.Text == "description" && e.Value.Kind != yamldoc.Scalar {
		r.fail(e.Key.Line, "description must be text. Put it in quotes")
	}
	return slices.Contains(identityKeys, e.Key.Text)
}

func readSetting(r *reader, e yamldoc.Entry) bool { return readSettingAs(r, e.Key.Text, e) }

func readSettingAs(r *reader, key string, e yamldoc.Entry) bool {
	if refuseForSingleton(r, key, e) {
		return true
	}
	switch s := &r.layer.settings; key {
	case "profile":
		s.profile, _ = r.text(e)
		s.profileLine = e.Key.Line
	case "onDrift":
		s.onDrift = resource.OnDrift(r.choice(e, string(resource.Propose), string(resource.Revert), string(resource.Ignore)))
	case "onRemove":
		s.deleteOnRemove = new(r.choice(e, "keep", "delete") == "delete")
	case "adopt":
		s.adopt = r.flag(e)
	case "managed":
		s.managed = r.flag(e)
	case "ignoreFields":
		s.ignoreFields = r.list(e)
		checkIgnoreFields(r, e.Key.Line)
	default:
		return false
	}
	return true
}

func readValues(r *reader, e yamldoc.Entry) bool {
	key := e.Key.Text
	switch field := r.kind.Known(key); {
	case field != nil && !strings.Contains(key, "."):
		r.value(field, e)
	case key == aclsKey && r.kind == resource.Principal:
		nativeACLs.read(r, &yamldoc.Node{Kind: yamldoc.Map, Entries: []yamldoc.Entry{e}})
	case isSection(r.kind, key):
		r.section(key+".", e)
	case isOpenMap(r.kind, key):
		r.openMap(key+".", e)
	default:
		return false
	}
	return true
}

func unknownKey(r *reader, e yamldoc.Entry, holder string, otherKeys []string) {
	if r.overwhelmed(e.Key.Line) {
		return
	}
	key, allowed := e.Key.Text, slices.Concat(valueKeys(r.kind), otherKeys)
	advice := adviseAmong(key, allowed)
	if meant := mistakenSetting(r.kind, key); meant != nil {
		advice = "Did you mean " + meant.Name + "?"
		if parent, short := nativePlace(meant.Name); parent != nil {
			advice = "Did you mean " + short + ", under " + parent[0] + "?"
		}
	}
	r.fail(e.Key.Line, "%s is not a field of %s. %s", shown(key), holder, advice)
}
