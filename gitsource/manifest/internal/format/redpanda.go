package format

import (
	"maps"
	"slices"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var redpanda = &api{
	current: "cluster.redpanda.com/v1alpha2",
	kinds:   map[string]*document.Format{"Topic": redpandaTopic.format()},
	skipped: map[string]string{"User": "it is a Redpanda User, and " + noACLs},
}

var redpandaTopic = &table{
	tool:        "Redpanda",
	defines:     resource.Topic,
	names:       []yamldoc.Path{spec("overwriteTopicName"), metadataName},
	cluster:     spec("cluster", "clusterRef", "name"),
	fields:      map[string]yamldoc.Path{resource.Partitions: spec("partitions"), resource.ReplicationFactor: spec("replicationFactor")},
	config:      spec("additionalConfig"),
	onlyStrings: true,
	translate:   minusOneIsUnset,
	others:      []yamldoc.Path{spec("cluster", "clusterRef", "namespace"), spec("cluster", "clusterRef", "group"), spec("cluster", "clusterRef", "kind")},
	finish:      leaveNullsAlone,
}

// leaveNullsAlone follows Redpanda's operator, which neither sets nor resets a setting that is null.
func leaveNullsAlone(r *document.Reader, _ *document.Document, _ document.Object) {
	r.Layer.AlsoIgnored = slices.Sorted(maps.Keys(r.Layer.Nulls))
}
