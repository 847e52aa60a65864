package importer

import (
	"path/filepath"
	"slices"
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

// terraformTypes holds the resource types of the Mongey/kafka, Confluent and StreamNative Pulsar providers.
var terraformTypes = map[string]func(*conversion, terraformResource){
	"kafka_topic":             kafkaTopicType{name: "name", partitions: "partitions"}.read,
	"kafka_acl":               aclType{principal: "acl_principal", operation: "acl_operation", permission: "acl_permission_type", host: "acl_host", pattern: "resource_pattern_type_filter"}.read,
	"kafka_quota":             readTerraformQuota,
	"confluent_kafka_topic":   kafkaTopicType{name: "topic_name", partitions: "partitions_count", defaultPartitions: "6"}.read,
	"confluent_kafka_acl":     aclType{principal: "principal", operation: "operation", permission: "permission", host: "host", pattern: "pattern_type"}.read,
	"pulsar_tenant":           readPulsarTenant,
	"pulsar_namespace":        readPulsarNamespace,
	"pulsar_topic":            readPulsarTopic,
	"pulsar_permission_grant": readPulsarGrant,
}

// concernsBrokers tells the resources that are worth a line from the rest of a workspace.
func concernsBrokers(resourceType string) bool {
	return strings.Contains(resourceType, "kafka") || strings.HasPrefix(resourceType, "redpanda_") || strings.HasPrefix(resourceType, "pulsar_") ||
		resourceType == "confluent_role_binding"
}

func readTerraformResource(c *conversion, r terraformResource) {
	if read := terraformTypes[r.resourceType]; read != nil {
		c.noteCluster(r.scope(), r.cluster(), r.place, r.address)
		read(c, r)
	} else if concernsBrokers(r.resourceType) {
		c.omit(r.place, r.address, "import does not convert "+r.resourceType)
	}
}

// scope is the state, or the folder of code, that the resource is in.
func (r terraformResource) scope() string {
	if hasExtension(r.file, hclExtensions) {
		return filepath.Dir(r.file)
	}
	return r.file
}

// cluster is the same for resources that name the same one, as Confluent's can.
func (r terraformResource) cluster() string {
	for _, block := range r.attributes.blocks("kafka_cluster") {
		if id := block.get("id"); id != nil {
			return id.text + id.expression
		}
	}
	return ""
}

// plumbing lists the attributes that say how Terraform does its work, and nothing of the resource.
var plumbing = []string{"id", "depends_on", "timeouts", "kafka_cluster", "rest_endpoint", "http_endpoint", "credentials"}

// nameParts returns the attributes that make up a name or, having said why not, nil.
func (r terraformResource) nameParts(c *conversion, keys ...string) (parts []string) {
	if r.attributes.hasAny("count", "for_each") {
		c.omit(r.place, r.address, "count or for_each decides which topics it makes. Import the state instead, which lists them")
		return nil
	}
	for _, key := range keys {
		switch part := r.attributes.get(key); {
		case part.is(computed):
			c.omit(r.place, r.address, "its name is not literal. Import the state instead, which has the name")
			return nil
		case !part.is(scalar):
			c.fail(r.place, "%s has no %s. Add one", r.address, key)
			return nil
		default:
			parts = append(parts, part.text)
		}
	}
	return parts
}

// omitAttribute lists one that has no place in a definition.
func (c *conversion) omitAttribute(d *draft, e entry) {
	switch {
	case e.value.empty() || slices.Contains(plumbing, e.key) || strings.HasPrefix(e.key, "_"):
	case e.key == "provider":
		c.omit(e.place, d.part(e.key), otherProvider)
	case e.key == "lifecycle":
		c.omit(e.place, d.part(e.key), "topicsync deletes no topic unless told to. For ignore_changes, add ignoreFields")
	case e.key == "dynamic":
		d.partial = true
		c.omit(e.place, d.part("a dynamic block"), notLiteral)
	default:
		c.omit(e.place, d.part(e.key), noCounterpart)
	}
}

const otherProvider = "it may lead to another cluster. If so, move the new file to that cluster's path"

// kafkaTopicType holds one provider's words for a topic's attributes.
type kafkaTopicType struct{ name, partitions, defaultPartitions string }

func (t kafkaTopicType) read(c *conversion, r terraformResource) {
	name := r.nameParts(c, t.name)
	if name == nil {
		return
	}
	d := c.newTopic(name[0], r.attributes.get(t.name).place)
	if t.defaultPartitions != "" && r.attributes.get(t.partitions).empty() {
		d.values = append(d.values, value{r.place, resource.Partitions, t.defaultPartitions})
	}
	for _, e := range r.attributes.pairs() {
		switch {
		case e.value.empty() || e.key == t.name:
		case e.key == t.partitions:
			c.set(d, resource.Partitions, e)
		case e.key == "replication_factor":
			c.set(d, resource.ReplicationFactor, e)
		case e.key == "config":
			c.setConfig(d, e)
		default:
			c.omitAttribute(d, e)
		}
	}
}
