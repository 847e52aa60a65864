package format

import (
	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var (
	jikkou = &api{
		current: "kafka.jikkou.io/v1",
		kinds: map[string]*document.Format{
			"KafkaTopic": jikkouTopic.format(), "KafkaPrincipalAuthorization": jikkouAuthorization,
			document.RoleKind: jikkouRole, "KafkaClientQuota": jikkouQuota,
		},
	}
	jikkouCore = &api{current: "core.jikkou.io/v1", kinds: map[string]*document.Format{document.ConfigMapKind: {Tool: "Jikkou", Read: readConfigMap}}}
)

var jikkouTopic = &table{
	tool:      "Jikkou",
	defines:   resource.Topic,
	names:     []yamldoc.Path{metadataName},
	fields:    map[string]yamldoc.Path{resource.Partitions: spec("partitions"), resource.ReplicationFactor: spec("replicas")},
	config:    spec("configs"),
	translate: minusOneIsUnset,
	marks:     []mark{{"jikkou.io/ignore", "true"}},
	others:    []yamldoc.Path{spec("configMapRefs")},
	finish:    finishJikkouTopic,
}

var jikkouDelete = mark{"jikkou.io/delete", "true"}

func finishJikkouTopic(r *document.Reader, doc *document.Document, o document.Object) {
	if e, found := o.Given(spec("configMapRefs")); found && !e.Value.Missing() {
		doc.ConfigMaps, doc.ConfigMapsLine = r.List(e), e.Key.Line
	}
	if line, marked := jikkouDelete.on(r, o); marked {
		r.Skipped = "it is marked jikkou.io/delete"
		r.Warn(line, "%s is marked jikkou.io/delete, so topicsync neither creates nor deletes it. To delete a topic, commit it with topicsync/on-remove: delete instead, then remove it", advice.ShownKey(doc.Key))
	}
}

// readConfigMap holds its problems back: it may be for a connector, and they count only if a topic uses it.
func readConfigMap(r *document.Reader, o document.Object) *document.Document {
	name, _ := r.FirstName(o.Node, metadataName)
	if name == "" {
		return nil
	}
	doc := &document.Document{Key: resource.Key{Kind: document.ConfigMapKind, Name: name}}
	inner := &document.Reader{Kind: resource.Topic, Layer: &doc.Base, OnlyDigits: true}
	if e, found := o.Entry("data"); found {
		inner.Section(resource.ConfigPrefix, e)
	} else {
		inner.Fail(o.Line, "this ConfigMap has no data. Add its settings, under data")
	}
	doc.ProblemsIfUsed = inner.Problems
	return doc
}
