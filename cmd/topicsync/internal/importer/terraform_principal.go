package importer

import (
	"cmp"
	"slices"

	"topicsync/reconcile/resource"
)

// terraformPrincipals returns nil, having said why, for a resource whose attributes are not all known.
func terraformPrincipals(c *conversion, r terraformResource, required ...string) *principalSet {
	all := c.principalsIn(r.scope() + " " + r.cluster())
	isUnknown := func(e entry) bool {
		return e.key == "count" || e.key == "for_each" || e.value.is(computed) && !slices.Contains(plumbing, e.key) && e.key != "provider"
	}
	if slices.ContainsFunc(r.attributes.pairs(), isUnknown) {
		all.markPartial()
		c.omit(r.place, r.address, "not all of it is literal. Import the state instead, which has the values")
		return nil
	}
	for _, key := range required {
		if r.attributes.textAt(key) == "" {
			c.fail(r.place, "%s has no %s. Add one", r.address, key)
			return nil
		}
	}
	if provider := r.attributes.get("provider"); provider != nil {
		c.omit(provider.place, "provider of "+r.address, otherProvider)
	}
	return all
}

// aclType holds one provider's words for an ACL's attributes.
type aclType struct{ principal, operation, permission, host, pattern string }

func (t aclType) read(c *conversion, r terraformResource) {
	all := terraformPrincipals(c, r, t.principal, "resource_type", "resource_name", t.operation, t.permission, t.host)
	if all == nil {
		return
	}
	text := r.attributes.textAt
	c.principal(all, text(t.principal), r.place).addEach(acl{
		place: r.place, resource: text("resource_type"), name: text("resource_name"), pattern: text(t.pattern), host: text(t.host), permission: text(t.permission),
	}, text(t.operation))
}

var entityTypes = map[string]string{"user": resource.UserType, "client-id": resource.ClientIDType, "ip": resource.IPType}

func readTerraformQuota(c *conversion, r terraformResource) {
	all := terraformPrincipals(c, r, "entity_type")
	if all == nil {
		return
	}
	prefix, known := entityTypes[r.attributes.textAt("entity_type")]
	if !known {
		c.fail(r.place, "%s has an entity_type that Kafka does not. Use user, client-id or ip", r.address)
		return
	}
	d := c.principal(all, prefix+cmp.Or(r.attributes.textAt("entity_name"), resource.DefaultEntity), r.place)
	for _, quota := range r.attributes.get("config").pairs() {
		c.set(d, resource.QuotaPrefix+quota.key, quota)
	}
}
