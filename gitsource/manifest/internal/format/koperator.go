package format

import (
	"strings"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var koperator = &api{
	current: "kafka.banzaicloud.io/v1alpha1",
	kinds:   map[string]*document.Format{"KafkaTopic": koperatorTopic.format()},
	skipped: map[string]string{"KafkaUser": "it is a KafkaUser, and " + noACLs},
}

var koperatorTopic = &table{
	tool:        "Koperator",
	defines:     resource.Topic,
	names:       []yamldoc.Path{spec("name")},
	cluster:     spec("clusterRef", "name"),
	fields:      map[string]yamldoc.Path{resource.Partitions: spec("partitions"), resource.ReplicationFactor: spec("replicationFactor")},
	config:      spec("config"),
	onlyStrings: true,
	translate:   minusOneIsUnset,
	others:      []yamldoc.Path{spec("clusterRef", "namespace")},
	finish:      readManagedBy,
}

const managedBy = "managedBy"

// readManagedBy follows Koperator: its own name opts in to adoption, and any other means hands off.
func readManagedBy(r *document.Reader, _ *document.Document, o document.Object) {
	switch e, found := o.Annotation(managedBy); {
	case !found:
	case strings.EqualFold(e.Value.Text, "koperator"):
		r.Layer.Manage(document.Adopt, "true")
	default:
		r.Layer.Manage(document.Managed, "false")
	}
}
