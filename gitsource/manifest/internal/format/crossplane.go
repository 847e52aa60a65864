package format

import (
	"slices"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var (
	crossplane           = &api{current: "topic.kafka.crossplane.io/v1alpha1", kinds: map[string]*document.Format{"Topic": crossplaneTopic.format()}}
	crossplaneNamespaced = &api{current: "topic.kafka.m.crossplane.io/v1alpha1", kinds: crossplane.kinds}
)

var crossplaneTopic = &table{
	tool:    "Crossplane",
	defines: resource.Topic,
	names:   []yamldoc.Path{{"metadata", "annotations", "crossplane.io/external-name"}, metadataName},
	cluster: spec("providerConfigRef", "name"),
	fields: map[string]yamldoc.Path{
		resource.Partitions: spec("forProvider", "partitions"), resource.ReplicationFactor: spec("forProvider", "replicationFactor"),
	},
	config:      spec("forProvider", "config"),
	onlyStrings: true,
	marks:       []mark{{"crossplane.io/paused", "true"}},
	others:      []yamldoc.Path{spec("providerConfigRef", "kind"), spec("managementPolicies")},
	finish:      readManagementPolicies,
}

// readManagementPolicies writes nothing unless Crossplane may both create and update.
func readManagementPolicies(r *document.Reader, _ *document.Document, o document.Object) {
	if e, found := o.Given(spec("managementPolicies")); found {
		allowed := r.List(e)
		if !slices.Contains(allowed, "*") && (!slices.Contains(allowed, "Create") || !slices.Contains(allowed, "Update")) {
			r.Layer.Manage(document.Managed, "false")
		}
	}
}
