package manifest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// A PulsarPermission gives some roles the same actions on one namespace or topic, and so is a part of that resource.
var pulsarPermissions = &partFormat{
	kinds:  []*resource.Kind{resource.PulsarNamespace, resource.PulsarTopic},
	signs:  []string{"PulsarPermission", "resourceType"},
	holds:  func(field string) bool { return strings.HasPrefix(field, resource.PermissionsPrefix) },
	revise: revisePermission,
	create: newPermissions,
}

var (
	permissionRoles   = spec("roles")
	permissionActions = spec("actions")
	permissionLayout  = layoutOf(slices.Concat(envelope, []yamldoc.Path{
		connectionName, lifecyclePolicy, spec("resourceType"), spec("resourceName"), permissionRoles, permissionActions,
	}))
)

func readPermission(r *reader, o object) *document {
	r.isPart = true
	target, _ := firstText(r, o, spec("resourceType"))
	name, line := firstText(r, o, spec("resourceName"))
	r.kind = map[string]*resource.Kind{"namespace": resource.PulsarNamespace, "topic": resource.PulsarTopic}[strings.ToLower(target)]
	if r.kind == nil && target != "" {
		r.fail(o.Get("spec", "resourceType").Line, "resourceType %q is not allowed. Use one of: namespace, topic", target)
	}
	if r.kind == nil || name == "" {
		return nil
	}
	doc := &document{Key: resource.Key{Kind: r.kind.Name, Name: r.kind.Normalize(name)}}
	if err := r.kind.CheckName(doc.Name); err != nil {
		r.fail(line, "%v", err)
		return nil
	}
	r.layer = &doc.base
	permissionLayout.check(r, o.Node, nil)
	readWanted(r, doc, o, connectionName)
	readGrants(r, o)
	checkPermissionSettings(r, doc, o)
	return doc
}

func readGrants(r *reader, o object) {
	roles, hasRoles := given(o, permissionRoles)
	actions, hasActions := given(o, permissionActions)
	if !hasRoles || !hasActions {
		r.fail(o.lineOf("spec"), "this PulsarPermission needs both roles and actions. Add the one that is missing")
		return
	}
	granted, err := parseValue(r.kind.Maps[0], actions.Value)
	switch {
	case err != nil:
		r.fail(actions.Key.Line, "actions %v", err)
	case granted == "":
		r.fail(actions.Key.Line, "actions is empty. Name at least one, or remove the document")
	}
	for _, role := range r.list(roles) {
		switch {
		case role == "":
			r.fail(roles.Key.Line, "a role has no name. Write one, or remove the item")
		case strings.Contains(role, "{{"):
			r.fail(roles.Key.Line, "%s", yamldoc.TemplateMessage)
		}
		put(&r.layer.fields, resource.PermissionsPrefix+role, granted)
		put(&r.layer.lines, resource.PermissionsPrefix+role, roles.Key.Line)
	}
}

// checkPermissionSettings names what a part cannot say: it has no settings, and so can never delete its resource.
func checkPermissionSettings(r *reader, doc *document, o object) {
	if e, found := given(o, lifecyclePolicy); !found || r.choice(e, cleanUp, keep) == keep {
		doc.keptAs = "PulsarPermission"
		if name := o.Get("metadata", "name"); name != nil {
			doc.keptAs += " " + name.Text
		}
	}
	if i := slices.IndexFunc(o.annotations, isOurs); i >= 0 {
		key := o.annotations[i].Key
		r.fail(key.Line, "%s has no effect on a PulsarPermission. Move it to the definition of %s", shown(key.Text), shownKey(doc.Key))
	}
}

// revisePermission changes the actions if all of the roles still share them. Otherwise
// it drops the roles that differ, and takes on those that have its actions.
func revisePermission(d draft, part *document, changes resource.Values) (resource.Values, error) {
	after, left := maps.Clone(part.base.fields), maps.Clone(changes)
	var before string
	for name, granted := range part.base.fields {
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
	if len(after) == 0 && len(part.base.fields) > 0 {
		return left, errEmptied
	}
	if roles := rolesOf(after); !slices.Equal(roles, rolesOf(part.base.fields)) {
		if err := d.set(permissionRoles, yamldoc.Value{IsList: true, Items: roles}); err != nil {
			return nil, err
		}
	}
	if actions == before {
		return left, nil
	}
	return left, d.set(permissionActions, spell(resource.KindNamed(part.Kind).Maps[0], actions, d.get(permissionActions)))
}

func rolesOf(grants resource.Fields) []string {
	roles := sortedKeys(grants)
	for i, name := range roles {
		roles[i] = strings.TrimPrefix(name, resource.PermissionsPrefix)
	}
	return roles
}

// newPermissions writes one document for each set of actions.
func newPermissions(d draft, key resource.Key, grants resource.Fields) (stem, text string) {
	byActions := map[string]resource.Fields{}
	for name, actions := range grants {
		group := byActions[actions]
		put(&group, name, actions)
		byActions[actions] = group
	}
	var documents []string
	for _, actions := range sortedKeys(byActions) {
		documents = append(documents, newPermission(d, key, rolesOf(byActions[actions]), actions))
	}
	return permissionName(key, rolesOf(grants)), strings.Join(documents, "---\n")
}

func newPermission(d draft, key resource.Key, roles []string, actions string) string {
	var out strings.Builder
	copied := func(format string, path yamldoc.Path) {
		if node := d.get(path); node != nil && !node.Null {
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
	words := strings.FieldsFunc(strings.ToLower(withoutScheme(key.Name)+"/"+roles[0]), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	readable, sum := strings.Join(words, "-"), sha256.Sum256(fmt.Append(nil, key, roles))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", readable[:min(len(readable), maxReadable)], sum[:4]), "-")
}
