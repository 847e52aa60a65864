package manifest

import "topicsync/reconcile/resource"

const notOptedIn = "it is a Kafka cluster, whose settings are read only with the annotation " + annotationPrefix + `managed: "true"`

// strimziKafka reads a Kafka resource's broker settings. All else in it is its operator's business.
func strimziKafka(tool string) *format {
	t := &table{tool: tool, defines: resource.BrokerConfig, config: spec("kafka", "config")}
	return &format{tool: tool, place: t.place, spell: t.spell, read: func(r *reader, o object) *document {
		doc := &document{Key: resource.Key{Kind: t.defines.Name}}
		r.kind, r.layer, r.nullable = t.defines, &doc.base, true
		readAnnotations(r, o)
		if managed := doc.base.managed; doc.base.failure == nil && (managed == nil || !*managed) {
			r.skipped = notOptedIn
			return doc
		}
		readWanted(r, doc, o, metadataName)
		misspeltIn(r, o.Node, t.config)
		t.readValues(r, o)
		return doc
	}}
}
