package importer

import (
	"slices"
	"strconv"
	"strings"
)

func isTerraformJSON(root *node) bool {
	return root.hasAny("terraform_version", "lineage") || root.get("format_version") != nil && root.get("values") != nil ||
		root.get("version") != nil && slices.ContainsFunc(root.get("resources").elements(), func(n *node) bool { return n.hasAny("instances") }) ||
		slices.ContainsFunc(root.get("resource").pairs(), func(e entry) bool { return concernsBrokers(e.key) })
}

// readTerraformJSON reads state files, and what terraform show -json prints of them.
// They hold secrets, so no message quotes a value of any resource that is not imported.
func readTerraformJSON(c *conversion, roots []*node) {
	const pull = "Import what terraform state pull prints"
	for _, root := range roots {
		switch {
		case root.hasAny("encrypted_data"):
			c.fail(root.place, "this state is encrypted. Import what tofu state pull prints")
		case root.hasAny("planned_values"):
			c.fail(root.place, "this is a Terraform plan, whose values may not be applied or known. "+pull)
		case root.hasAny("resource"):
			c.fail(root.place, "this is Terraform code in JSON, which import does not read. "+pull)
		case root.hasAny("format_version"):
			readShownModule(c, root.get("values", "root_module"))
		case strings.TrimSuffix(root.textAt("version"), ".0") != "4":
			c.fail(root.place, "this state has version %q, and import reads version 4. %s, with Terraform 0.12 or later", root.textAt("version"), pull)
		case c.expect(root.get("resources"), list, "resources"):
			for _, block := range root.get("resources").elements() {
				readStateBlock(c, block)
			}
		}
	}
}

func readStateBlock(c *conversion, block *node) {
	if block.textAt("mode") == "data" {
		return
	}
	resourceType := block.textAt("type")
	address := strings.TrimPrefix(block.textAt("module")+"."+resourceType+"."+block.textAt("name"), ".")
	// An alias follows the provider's address, as in provider["registry.terraform.io/mongey/kafka"].eu.
	if _, alias, has := strings.Cut(block.textAt("provider"), `"].`); has && terraformTypes[resourceType] != nil && !strings.HasPrefix(alias, "provider[") {
		c.omit(block.get("provider").place, "provider "+alias+" of "+address, otherProvider)
	}
	for _, instance := range block.get("instances").elements() {
		// A deposed instance has been replaced by another, and waits to be destroyed.
		if instance.textAt("deposed") == "" {
			readStored(c, terraformResource{instance.place, address + index(instance.get("index_key")), resourceType, instance.get("attributes")})
		}
	}
}

func index(key *node) string {
	if key.empty() {
		return ""
	}
	if _, err := strconv.Atoi(key.text); err == nil {
		return "[" + key.text + "]"
	}
	return "[" + strconv.Quote(key.text) + "]"
}

func readShownModule(c *conversion, module *node) {
	for _, instance := range module.get("resources").elements() {
		if instance.textAt("mode") != "data" && instance.textAt("deposed_key") == "" {
			readStored(c, terraformResource{instance.place, instance.textAt("address"), instance.textAt("type"), instance.get("values")})
		}
	}
	for _, child := range module.get("child_modules").elements() {
		readShownModule(c, child)
	}
}

// readStored reads an instance from state, in which null is how a setting is left unset.
func readStored(c *conversion, r terraformResource) {
	if config := r.attributes.get("config"); config != nil {
		config.entries = slices.DeleteFunc(slices.Clone(config.entries), func(e entry) bool { return e.value.is(null) })
	}
	readTerraformResource(c, r)
}
