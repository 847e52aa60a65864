package format

import (
	"math"
	"slices"
	"strconv"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var topicctl = func() *document.Format {
	f := topicctlTopic.format()
	f.Write, f.Spell, f.Refuses = writeRetentionMinutes, spellForTopicctl, topicctlRefuses
	return f
}()

var topicctlTopic = &table{
	tool:        "topicctl",
	defines:     resource.Topic,
	names:       []yamldoc.Path{{"meta", "name"}},
	cluster:     yamldoc.Path{"meta", "cluster"},
	description: yamldoc.Path{"meta", "description"},
	fields:      map[string]yamldoc.Path{resource.Partitions: spec("partitions"), resource.ReplicationFactor: spec("replicationFactor")},
	config:      spec("settings"),
	others: []yamldoc.Path{
		{"meta", "environment"}, {"meta", "region"}, {"meta", "labels"}, {"meta", "consumers"}, retentionMinutes, spec("placement"),
	},
	finish: finishTopicctl,
}

var retentionMinutes = spec("retentionMinutes")

const (
	retention       = resource.ConfigPrefix + "retention.ms"
	millisPerMinute = 60_000
)

// looksLikeTopicctl goes by the keys, as the format has no kind. It claims a topic with one of meta and spec mistyped too.
func looksLikeTopicctl(root *yamldoc.Node) bool {
	if root.Get("kind") != nil || root.Get("spec", "acls") != nil || root.Get("spec", "bootstrapAddrs") != nil {
		return false
	}
	inSpec := func(key string) bool { return root.Get("spec", key) != nil }
	return root.Get("meta", "cluster") != nil && root.Get("meta", "environment") != nil && root.Get("meta", "region") != nil ||
		root.Get("meta") != nil && slices.ContainsFunc([]string{"partitions", "replicationFactor", "retentionMinutes"}, inSpec) ||
		inSpec("partitions") && root.Get("spec", "placement", "strategy") != nil
}

func finishTopicctl(r *document.Reader, _ *document.Document, o document.Object) {
	if e, found := o.Given(retentionMinutes); found {
		readRetentionMinutes(r, e)
	}
	if e, found := o.Given(spec("placement", "strategy")); found && e.Value.Text != "any" {
		r.Warn(e.Key.Line, "spec.placement has no effect, because topicsync does not honour it: the broker places new replicas")
	}
	// topicctl has no annotations, and refuses unknown fields.
	if labels := o.Get("meta", "labels"); labels != nil {
		readOurAnnotations(r, labels.Entries)
	}
}

func readRetentionMinutes(r *document.Reader, e yamldoc.Entry) {
	minutes := document.Number(r.Option(e, resource.Field{Type: resource.Integer, Range: &resource.Range{Max: math.MaxInt64 / millisPerMinute}}))
	switch {
	case minutes == 0: // topicctl's way to leave it unset
	case r.Layer.Mentions(retention):
		r.Fail(e.Key.Line, "retentionMinutes and retention.ms are both set. Remove one")
	default:
		r.Layer.Set(retention, strconv.FormatInt(minutes*millisPerMinute, 10), e.Key.Line)
	}
}

// writeRetentionMinutes keeps to minutes where the file has them and they can hold the value. Otherwise it makes way for retention.ms.
func writeRetentionMinutes(d document.Draft, field string, value resource.Value) (bool, error) {
	if written := d.Get(retentionMinutes); field != retention || written == nil || written.Null || written.Text == "0" {
		return false, nil
	}
	if millis := document.Number(value.Text); millis > 0 && millis%millisPerMinute == 0 {
		return true, d.Set(retentionMinutes, yamldoc.Value{Text: strconv.FormatInt(millis/millisPerMinute, 10), Typed: true})
	}
	return false, d.Remove(retentionMinutes)
}
