package importer

import (
	"cmp"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// gitopsACLs expands one state file's services and users into the ACLs that kafka-gitops makes for them.
type gitopsACLs struct {
	*conversion
	principals *principalSet
	// describes says that a service may also describe the topics that it reads or writes.
	describes bool
}

func readGitopsAccess(c *conversion, root *node) {
	g := gitopsACLs{c, c.principalsIn(root.file), strings.EqualFold(root.textAt("settings", "services", "acls", "describeTopicEnabled"), "true")}
	for _, part := range []struct {
		section, custom string
		expand          func(*draft, entry)
	}{{"services", "customServiceAcls", g.service}, {"users", "customUserAcls", g.user}} {
		owners := gitopsSection(c, root, part.section)
		for _, owner := range owners {
			if name := owner.value.textAt("principal"); name != "" {
				part.expand(c.principal(g.principals, name, owner.place), owner)
			} else {
				c.omit(owner.place, part.section+"."+owner.key, noPrincipal)
			}
		}
		for _, custom := range gitopsSection(c, root, part.custom) {
			if i := slices.IndexFunc(owners, func(owner entry) bool { return owner.key == custom.key }); i >= 0 {
				g.custom(custom, owners[i].value.textAt("principal"))
			} else {
				c.omit(custom.place, part.custom+"."+custom.key, "it is not under "+part.section+", so kafka-gitops ignores it too")
			}
		}
	}
}

const noPrincipal = "it has no principal, which on Confluent Cloud is looked up. Add one, or use topicsync export"

func (g gitopsACLs) service(d *draft, service entry) {
	n, at := service.value, service.place
	g.topics(d, n)
	switch n.textAt("type") {
	case "application":
		if !n.get("consumes").empty() {
			d.allow(at, "group", cmp.Or(n.textAt("group-id"), service.key), "read")
		}
	case "kafka-streams":
		id := cmp.Or(n.textAt("application-id"), service.key)
		d.addEach(acl{place: at, resource: "topic", name: id, pattern: "prefixed"},
			"read", "write", "describe", "delete", "create", "alter", "alterConfigs", "describeConfigs")
		d.allow(at, "group", id, "read", "describe", "delete")
		d.allow(at, resource.ClusterResource, "", "describeConfigs")
	case "kafka-connect":
		g.connect(d, service)
	default:
		d.failed = true
		g.fail(at, "service %s has no known type. Use application, kafka-streams or kafka-connect", service.key)
	}
}

func (g gitopsACLs) connect(d *draft, service entry) {
	n := service.value
	for _, storage := range [][2]string{{"config", "configs"}, {"offset", "offsets"}, {"status", "status"}} {
		d.allow(service.place, "topic", cmp.Or(n.textAt("storage-topics", storage[0]), "connect-"+storage[1]+"-"+service.key), "read", "write")
	}
	d.allow(service.place, "group", cmp.Or(n.textAt("group-id"), service.key), "read")
	for _, connector := range n.get("connectors").pairs() {
		if g.topics(d, connector.value); !connector.value.get("consumes").empty() {
			d.allow(connector.place, "group", "connect-"+connector.key, "read")
		}
	}
}

func (g gitopsACLs) topics(d *draft, n *node) {
	for key, operation := range map[string]string{"produces": "write", "consumes": "read"} {
		d.failed = !g.expect(n.get(key), list, key) || d.failed
		for _, topic := range n.get(key).elements() {
			if d.allow(topic.place, "topic", topic.text, operation); g.describes {
				d.allow(topic.place, "topic", topic.text, "describe")
			}
		}
	}
}

func (g gitopsACLs) user(d *draft, user entry) {
	d.failed = !g.expect(user.value.get("roles"), list, "roles") || d.failed
	for _, role := range user.value.get("roles").elements() {
		switch strings.ToLower(role.text) {
		case "reader":
			d.allow(role.place, "topic", "*", "read")
			d.allow(role.place, "group", "*", "read")
		case "writer":
			d.allow(role.place, "topic", "*", "write")
		case "operator":
			d.allow(role.place, resource.ClusterResource, "", "describe")
			d.allow(role.place, "topic", "*", "describe", "describeConfigs")
			d.allow(role.place, "group", "*", "read", "describe")
		default:
			d.failed = true
			g.fail(role.place, "%q is not a kafka-gitops role. Use reader, writer or operator", role.text)
		}
	}
}

var customKeys = []string{"name", "type", "pattern", "principal", "host", "operation", "permission"}

func (g gitopsACLs) custom(owner entry, principal string) {
	g.expect(owner.value, mapping, owner.key)
	for _, custom := range owner.value.pairs() {
		text := custom.value.textAt
		name := cmp.Or(text("principal"), principal)
		if name == "" {
			g.omit(custom.place, "ACL "+custom.key+" of "+owner.key, noPrincipal)
			continue
		}
		d := g.principal(g.principals, name, custom.place)
		for _, e := range custom.value.pairs() {
			if !slices.Contains(customKeys, e.key) { // passing over it could turn a denial into a grant
				d.failed = true
				g.fail(e.place, "%s is not a field of a custom ACL. Use one of: %s", e.key, strings.Join(customKeys, ", "))
			}
		}
		d.acls = append(d.acls, acl{
			place: custom.place, resource: text("type"), name: text("name"), pattern: text("pattern"),
			host: text("host"), permission: text("permission"), operation: text("operation"),
		})
	}
}
