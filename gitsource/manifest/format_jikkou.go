package manifest

import (
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var (
	jikkou = &api{
		current: "kafka.jikkou.io/v1",
		kinds: map[string]*format{
			"KafkaTopic": jikkouTopic.format(), "KafkaPrincipalAuthorization": jikkouAuthorization,
			roleKind: jikkouRole, "KafkaClientQuota": jikkouQuota,
		},
	}
	jikkouCore = &api{current: "core.jikkou.io/v1", kinds: map[string]*format{configMapKind: {tool: "Jikkou", read: readConfigMap}}}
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

func finishJikkouTopic(r *reader, doc *document, o object) {
	if e, found := given(o, spec("configMapRefs")); found && !e.Value.Missing() {
		doc.configMaps, doc.configMapsLine = r.list(e), e.Key.Line
	}
	if e, found := o.annotation("jikkou.io/delete"); found && strings.EqualFold(e.Value.Text, "true") {
		r.skipped = "it is marked jikkou.io/delete"
		r.warn(e.Key.Line, "%s is marked jikkou.io/delete, so topicsync neither creates nor deletes it. To delete a topic, commit it with topicsync/on-remove: delete instead, then remove it", shownKey(doc.Key))
	}
}

// readConfigMap holds its problems back: it may be for a connector, and they count only if a topic uses it.
func readConfigMap(r *reader, o object) *document {
	name, _ := firstText(r, o, metadataName)
	if name == "" {
		return nil
	}
	doc := &document{Key: resource.Key{Kind: configMapKind, Name: name}}
	inner := &reader{kind: resource.Topic, layer: &doc.base}
	if e, found := o.Entry("data"); found {
		inner.section(resource.ConfigPrefix, e)
	} else {
		inner.fail(o.Line, "this ConfigMap has no data. Add its settings, under data")
	}
	doc.ifUsed = inner.problems
	return doc
}
