package importer

import (
	"strings"

	"topicsync/reconcile/resource"
)

// terraformResource is one instance of a resource, from code or from state.
type terraformResource struct {
	place
	// address is as Terraform prints it, such as module.shop.kafka_topic.all["orders"].
	address, resourceType string
	attributes            *node
}

// terraformTypes holds the resource types of the Mongey/kafka provider.
var terraformTypes = map[string]func(*conversion, terraformResource){
	"kafka_topic": readTerraformTopic,
	"kafka_acl":   readTerraformACL,
	"kafka_quota": readTerraformQuota,
}

// concernsBrokers tells the resources that are worth a line from the rest of a workspace.
func concernsBrokers(resourceType string) bool {
	return strings.Contains(resourceType, "kafka") || strings.HasPrefix(resourceType, "redpanda_") || strings.HasPrefix(resourceType, "pulsar_")
}

func readTerraformResource(c *conversion, r terraformResource) {
	if read := terraformTypes[r.resourceType]; read != nil {
		read(c, r)
	} else if concernsBrokers(r.resourceType) {
		c.omit(r.place, r.address, "import does not convert "+r.resourceType)
	}
}

func readTerraformTopic(c *conversion, r terraformResource) {
	name := r.attributes.get("name")
	switch {
	case r.attributes.hasAny("count", "for_each"):
		c.omit(r.place, r.address, "count or for_each decides which topics it makes. Import the state instead, which lists them")
		return
	case name.is(computed):
		c.omit(r.place, r.address, "its name is not literal. Import the state instead, which has the name")
		return
	case !name.is(scalar):
		c.fail(r.place, "%s has no name. Add one", r.address)
		return
	}
	d := c.newTopic(name.text, name.place)
	for _, e := range r.attributes.pairs() {
		switch {
		case e.value.empty() || e.key == "name" || e.key == "id":
		case e.key == "partitions":
			c.set(d, resource.Partitions, e)
		case e.key == "replication_factor":
			c.set(d, resource.ReplicationFactor, e)
		case e.key == "config":
			c.setConfig(d, e)
		case e.key == "provider":
			c.omit(e.place, d.part(e.key), otherProvider)
		case e.key == "lifecycle":
			c.omit(e.place, d.part(e.key), "topicsync deletes no topic unless told to. For ignore_changes, add ignoreFields")
		default:
			c.omit(e.place, d.part(e.key), noCounterpart)
		}
	}
}

const otherProvider = "it may lead to another cluster. If so, move the new file to that cluster's path"
