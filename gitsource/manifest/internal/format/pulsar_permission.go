package format

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// A PulsarPermission gives some roles the same actions on one namespace or topic, and so is a part of that resource.
var pulsarPermissions = &document.PartFormat{
	Kinds:  []*resource.Kind{resource.PulsarNamespace, resource.PulsarTopic},
	Signs:  []string{"PulsarPermission", "resourceType"},
	Holds:  func(field string) bool { return strings.HasPrefix(field, resource.PermissionsPrefix) },
	Revise: revisePermission,
	Create: newPermissions,
}

var (
	permissionRoles   = spec("roles")
	permissionActions = spec("actions")
	permissionLayout  = document.LayoutOf(slices.Concat(envelope, []yamldoc.Path{
		connectionName, lifecyclePolicy, spec("resourceType"), spec("resourceName"), permissionRoles, permissionActions,
	}))
)

func readPermission(r *document.Reader, o document.Object) *document.Document {
	r.IsPart = true
	target, _ := r.FirstName(o.Node, spec("resourceType"))
	name, line := r.FirstName(o.Node, spec("resourceName"))
	r.Kind = map[string]*resource.Kind{"namespace": resource.PulsarNamespace, "topic": resource.PulsarTopic}[strings.ToLower(target)]
	if r.Kind == nil && target != "" {
		r.Fail(o.Get("spec", "resourceType").Line, "resourceType %q is not allowed. Use one of: namespace, topic", target)
	}
	if r.Kind == nil || name == "" {
		return nil
	}
	doc := &document.Document{Key: resource.Key{Kind: r.Kind.Name, Name: r.Kind.Normalize(name)}}
	if err := r.Kind.CheckName(doc.Name); err != nil {
		r.Fail(line, "%v", err)
		return nil
	}
	r.Layer = &doc.Base
	permissionLayout.Check(r, o.Node, nil)
	readToolCluster(r, doc, o, connectionName)
	readGrants(r, o)
	checkPermissionSettings(r, doc, o)
	return doc
}

func readGrants(r *document.Reader, o document.Object) {
	roles, hasRoles := o.Given(permissionRoles)
	actions, hasActions := o.Given(permissionActions)
	if !hasRoles || !hasActions {
		r.Fail(o.LineOf("spec"), "this PulsarPermission needs both roles and actions. Add the one that is missing")
		return
	}
	granted, err := document.ParseValue(r.Kind.Maps[0], actions.Value)
	switch {
	case err != nil:
		r.Fail(actions.Key.Line, "actions %v", err)
	case granted == "":
		r.Fail(actions.Key.Line, "actions is empty. Name at least one, or remove the document")
	}
	for _, role := range r.List(roles) {
		if role == "" {
			r.Fail(roles.Key.Line, "a role has no name. Write one, or remove the item")
		}
		r.Layer.Set(resource.PermissionsPrefix+role, granted, roles.Key.Line)
	}
}

// checkPermissionSettings names what a part cannot say: it has no settings, and so can never delete its resource.
func checkPermissionSettings(r *document.Reader, doc *document.Document, o document.Object) {
	if e, found := o.Given(lifecyclePolicy); !found || r.Choice(e, cleanUp, keep) == keep {
		doc.KeptAs = "PulsarPermission"
		if name := o.Get("metadata", "name"); name != nil {
			doc.KeptAs += " " + name.Text
		}
	}
	if i := slices.IndexFunc(o.Annotations, isOurAnnotation); i >= 0 {
		key := o.Annotations[i].Key
		r.Fail(key.Line, "%s has no effect on a PulsarPermission. Move it to the definition of %s", advice.Shown(key.Text), advice.ShownKey(doc.Key))
	}
}

// revisePermission changes the actions if all of the roles still share them. Otherwise
// it drops the roles that differ, and takes on those that have its actions.
func revisePermission(d document.Draft, part *document.Document, changes resource.Values) (resource.Values, error) {
	after, left := maps.Clone(part.Base.Fields), maps.Clone(changes)
	var before string
	for name, granted := range part.Base.Fields {
		if value, changed := changes[name]; changed {
			after.Put(name, value)
		}
		before = granted
	}
	actions := before
	if shared := slices.Compact(slices.Sorted(maps.Values(after))); len(shared) == 1 {
		actions = shared[0]
	}
	maps.DeleteFunc(after, func(_, granted string) bool { return granted != actions })
	for name, value := range changes {
		if value == resource.Of(actions) && actions != "" {
			after[name] = actions
			delete(left, name)
		}
	}
	if len(after) == 0 && len(part.Base.Fields) > 0 {
		return left, document.ErrEmptied
	}
	if roles := rolesOf(after); !slices.Equal(roles, rolesOf(part.Base.Fields)) {
		if err := d.Set(permissionRoles, yamldoc.Value{IsList: true, Items: roles}); err != nil {
			return nil, err
		}
	}
	if actions == before {
		return left, nil
	}
	return left, d.Set(permissionActions, document.Spell(resource.KindNamed(part.Kind).Maps[0], actions, d.Get(permissionActions)))
}

func rolesOf(grants resource.Fields) []string {
	roles := slices.Sorted(maps.Keys(grants))
	for i, name := range roles {
		roles[i] = strings.TrimPrefix(name, resource.PermissionsPrefix)
	}
	return roles
}

// newPermissions writes one document for each set of actions.
func newPermissions(d document.Draft, key resource.Key, grants resource.Fields) (stem, text string) {
	byActions := map[string]resource.Fields{}
	for name, actions := range grants {
		if byActions[actions] == nil {
			byActions[actions] = resource.Fields{}
		}
		byActions[actions][name] = actions
	}
	var documents []string
	for _, actions := range slices.Sorted(maps.Keys(byActions)) {
		documents = append(documents, newPermission(d, key, rolesOf(byActions[actions]), actions))
	}
	return permissionName(key, rolesOf(grants)), strings.Join(documents, "---\n")
}

func newPermission(d document.Draft, key resource.Key, roles []string, actions string) string {
	var out strings.Builder
	copied := func(format string, path yamldoc.Path) {
		if node := d.Get(path); node != nil && !node.Null {
			fmt.Fprintf(&out, format, yamldoc.Value{Text: node.Text})
		}
	}
	fmt.Fprintf(&out, "apiVersion: %s\nkind: PulsarPermission\nmetadata:\n  name: %v\n", pulsarAPIVersion, yamldoc.Value{Text: permissionName(key, roles)})
	copied("  namespace: %v\n", yamldoc.Path{"metadata", "namespace"})
	out.WriteString("spec:\n")
	copied("  connectionRef:\n    name: %v\n", connectionName)
	fmt.Fprintf(&out, "  resourceType: %s\n  resourceName: %v\n  roles: %v\n  actions: %v\n",
		strings.ToLower(strings.TrimPrefix(key.Kind, "Pulsar")), yamldoc.Value{Text: key.Name},
		yamldoc.Value{IsList: true, Items: roles}, yamldoc.Value{IsList: true, Items: resource.Members(actions)})
	return out.String()
}

// permissionName is one that Kubernetes accepts. Its hash keeps apart the names that lose letters on the way.
func permissionName(key resource.Key, roles []string) string {
	const maxReadable = 54
	words := strings.FieldsFunc(strings.ToLower(document.WithoutScheme(key.Name)+"/"+roles[0]), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	readable, sum := strings.Join(words, "-"), sha256.Sum256(fmt.Append(nil, key, roles))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", readable[:min(len(readable), maxReadable)], sum[:4]), "-")
}
