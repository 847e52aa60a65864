package resource

import "slices"

// Pulsar is the broker family of Apache Pulsar.
const Pulsar = "pulsar"

// The fields of Pulsar's kinds that are not policies.
const (
	AdminRoles      = "adminRoles"
	AllowedClusters = "allowedClusters"
	// PermissionsPrefix is followed by a role, exactly as Pulsar has it.
	PermissionsPrefix = "permissions."
)

var pulsarPermissions = []*Field{{
	Name: "permissions", Type: Set, Choices: []string{"produce", "consume", "functions", "packages", "sinks", "sources"},
	Doc: "What each role may do.",
}}

// PulsarTenant is a tenant on Apache Pulsar.
var PulsarTenant = describe(Kind{
	Name: "PulsarTenant", Doc: "A tenant on Apache Pulsar.", Broker: Pulsar,
	Fields: []*Field{
		{Name: AdminRoles, Type: Set, Doc: "Roles that administer the tenant."},
		{Name: AllowedClusters, Type: Set, Intrinsic: true, Doc: "Clusters that its namespaces may use. Omitted, all at creation, and it is not managed."},
	},
	CheckName: checkTenantName,
	Owner:     tenantOwner,
})

// PulsarNamespace is a namespace on Apache Pulsar.
var PulsarNamespace = describe(Kind{
	Name: "PulsarNamespace", Doc: "A namespace on Apache Pulsar, named tenant/namespace.", Broker: Pulsar,
	Fields:    policies(sharedPolicies(), namespacePolicies),
	Maps:      pulsarPermissions,
	Piecemeal: true,
	CheckName: checkNamespaceName,
	Owner:     namespaceOwner,
})

// PulsarTopic is a persistent topic on Apache Pulsar.
var PulsarTopic = describe(Kind{
	Name: "PulsarTopic", Doc: "A topic on Apache Pulsar, named persistent://tenant/namespace/topic.", Broker: Pulsar,
	Fields: slices.Concat([]*Field{
		{Name: Partitions, Type: Integer, Range: int32From(0), Intrinsic: true, GrowOnly: true,
			Doc: "Number of partitions. It can only grow. Omitted or 0, the topic is not partitioned."},
	}, policies(sharedPolicies(), topicPolicies)),
	Maps:      pulsarPermissions,
	Piecemeal: true,
	Normalize: fullTopicName,
	CheckName: checkPulsarTopicName,
	Owner:     pulsarTopicOwner,
})

// policies joins lists of fields, and renames each to lie under "config:".
func policies(lists ...[]*Field) []*Field {
	fields := slices.Concat(lists...)
	for _, field := range fields {
		field.Name = ConfigPrefix + field.Name
	}
	return fields
}
