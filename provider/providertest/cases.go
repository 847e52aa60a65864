package providertest

import "topicsync/reconcile/resource"

// Case is the life of one resource.
type Case struct {
	Name string
	// Versions holds its definition at each commit; the first creates it.
	Versions []resource.Fields
	// Field is then given Value by hand, or reset if that is unset.
	Field string
	Value resource.Value
	// Rewritten lists the fields that the broker may clamp or hide. All others must take effect as declared.
	Rewritten []string
}

// cases holds, for each kind, what every broker with that kind must pass.
var cases = map[string][]Case{
	resource.Principal.Name:       principalCases,
	resource.Schema.Name:          schemaCases,
	resource.Connector.Name:       connectorCases,
	resource.Credential.Name:      credentialCases,
	resource.PulsarTenant.Name:    pulsarTenantCases,
	resource.PulsarNamespace.Name: pulsarNamespaceCases,
	resource.PulsarTopic.Name:     pulsarTopicCases,
	resource.BrokerConfig.Name: {{
		Name: "defaults are changed, added and reset",
		Versions: []resource.Fields{
			{"config.log.retention.ms": "86400000", "config.log.cleanup.policy": "compact,delete", "config.min.insync.replicas": "1"},
			{"config.log.retention.ms": "172800000", "config.log.cleaner.min.cleanable.ratio": "0.0001", "config.delete.topic.enable": "true"},
			{},
		},
		Field: "config.message.max.bytes", Value: resource.Of("2000000"),
	}},
	resource.Topic.Name: {
		{
			Name: "settings are changed, added and reset",
			Versions: []resource.Fields{
				{"partitions": "2", "config.retention.ms": "86400000", "config.retention.bytes": "1073741824"},
				{"partitions": "2", "config.retention.ms": "172800000", "config.max.message.bytes": "2000000"},
			},
			Field: "config.retention.ms", Value: resource.Of("259200000"),
		},
		{
			Name:     "partitions grow",
			Versions: []resource.Fields{{"partitions": "1"}, {"partitions": "3"}},
			Field:    "partitions", Value: resource.Of("4"),
		},
		{
			Name:     "everything is left to the broker",
			Versions: []resource.Fields{{}},
			Field:    "config.retention.bytes", Value: resource.Of("5000000000"),
		},
		{
			Name:     "a declared value equals the default",
			Versions: []resource.Fields{{"config.cleanup.policy": "delete"}, {"config.cleanup.policy": "delete", "config.retention.bytes": "-1"}},
			Field:    "config.retention.bytes", Value: resource.Of("5000000000"),
		},
		{
			Name:     "a list and the largest number",
			Versions: []resource.Fields{{"config.cleanup.policy": "compact,delete", "config.retention.ms": "9223372036854775807"}},
			Field:    "config.retention.ms",
		},
		{
			Name:     "it is deleted by hand",
			Versions: []resource.Fields{{"partitions": "1"}},
			Field:    resource.Exists, Value: resource.Absent,
		},
	},
}
