package schema

import (
	"regexp"
	"strings"

	"topicsync/reconcile/resource"
)

const aclsDoc = "Its ACLs. Each item names one resource and some operations."

// aclKeys are what an item of a Principal's acls may hold beside its resource.
var aclKeys = []*resource.Field{
	{Name: "operations", Type: resource.Set, Choices: resource.ACLOperations, Doc: "Each is an entry of its own."},
	{Name: "pattern", Type: resource.Enum, Choices: []string{"literal", "prefixed"}, Doc: "Whether the name is whole, which is the default, or a prefix."},
	{Name: "permission", Type: resource.Enum, Choices: []string{"allow", "deny"}, Doc: "Omitted, allow. A denial wins over any grant."},
	{Name: "host", Doc: "The client's IP address. Omitted, any."},
	{Name: "absent", Type: resource.Bool, Doc: "In overrides or with a profile, takes these entries away."},
}

var innerCapital = regexp.MustCompile(`[A-Z]`)

func acls() *node {
	item := object()
	for _, key := range aclKeys {
		item.Properties[key.Name] = valueOf(key)
	}
	item.Properties["host"] = word().described(item.Properties["host"].Description)
	// Kafka's own DESCRIBE_CONFIGS is taken too.
	spelt := anyCase(innerCapital.ReplaceAllString(strings.Join(resource.ACLOperations, "|"), "[_-]?$0"))
	operation := []*node{{Enum: resource.ACLOperations}, {Pattern: `^[\s,]*((` + spelt + `)\s*(,[\s,]*|$))+$`}}
	operations := item.Properties["operations"]
	operations.AnyOf, operations.Items.AnyOf, operations.MinItems = operation, operation, 1
	item.Required = []string{"operations"}
	for _, kind := range resource.ACLResources {
		item.Properties[kind] = word().described("Its name, or * for all.")
		item.OneOf = append(item.OneOf, &node{Required: []string{kind}})
	}
	item.Properties[resource.ClusterResource] = valueOf(&resource.Field{Type: resource.Bool}).described("Write true.")
	return &node{Description: aclsDoc, Type: []string{"array", "null"}, Items: item}
}

func (p *page) acls() {
	p.row("`acls`", "a list", aclsDoc)
	p.table("### An item of acls", "", "Field", "Takes", "Meaning")
	p.row(codeList(resource.ACLResources), "a name", "The resource: exactly one of these. `\"*\"` is all of that type, and `cluster` takes `true`.")
	p.fields(aclKeys)
}
