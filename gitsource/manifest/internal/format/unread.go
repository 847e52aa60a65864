package format

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Whoever commits a topic expects it to be managed. This file finds those in formats that are not read.

func unreadWarning(line int, reason string) resource.Problem {
	if !strings.Contains(reason, "topicsync import") {
		reason += ". Write it in a format that topicsync reads, or move the file out of the definitions' path"
	}
	return advice.Problem(resource.Warning, line, "this seems to define a topic or its access, and is skipped: %s", reason)
}

var (
	partitionsKey = regexp.MustCompile(`^(num|numberof)?partitions?(count|num|number)?$`)
	settingKey    = regexp.MustCompile(`^(replicationfactor|replicafactor|retention(ms|hours|bytes)|cleanuppolicy)$`)
	topicKey      = regexp.MustCompile(`topics?(name)?$`)
	// otherService matches the apiVersion and kind of a topic that no broker of ours holds.
	otherService = regexp.MustCompile(`(?i)sns|pubsub|servicebus|eventgrid|rocketmq|rabbitmq|\bons\b`)
	ansibleTask  = regexp.MustCompile(`(^|\.)kafka_(topic|acl|quota)s?$|^kafka_lib$`)
)

// holdsTopic looks for one at any depth. Within a map of topics, its settings give it away.
func holdsTopic(node *yamldoc.Node, inTopic bool) bool {
	if isObjectOfOurs(node) {
		return true
	}
	inTopic = inTopic || slices.ContainsFunc(node.Entries, func(e yamldoc.Entry) bool {
		return e.Value.Text != "" && slices.Contains([]string{"topic", "topicname"}, advice.Fold(e.Key.Text))
	})
	return slices.ContainsFunc(node.Items, func(item *yamldoc.Node) bool { return holdsTopic(item, inTopic) }) ||
		slices.ContainsFunc(node.Entries, func(e yamldoc.Entry) bool {
			key := advice.Fold(e.Key.Text)
			if e.Value.Kind == yamldoc.Scalar {
				return inTopic && (settingKey.MatchString(key) || key != "partition" && partitionsKey.MatchString(key))
			}
			return holdsTopic(e.Value, inTopic || topicKey.MatchString(key))
		})
}

// isObjectOfOurs tells a topic, or any definition within another document, from a mere reference to one.
func isObjectOfOurs(node *yamldoc.Node) bool {
	if node.Get("kind") == nil || node.Get("spec") == nil && node.Get("metadata") == nil {
		return false
	}
	o := document.NewObject(node, document.Object{}, nil)
	if a := apiOf(o.APIVersion); a != nil && a.kinds[o.KindName] != nil {
		return true
	}
	return strings.HasSuffix(o.KindName, "Topic") && !otherService.MatchString(o.APIVersion+" "+o.KindName)
}

// embedsTopic looks into the files that a ConfigMap holds.
func embedsTopic(o document.Object) (found bool) {
	if o.KindName != document.ConfigMapKind || o.Get("data") == nil {
		return false
	}
	for _, e := range o.Get("data").Entries {
		_ = yamldoc.Read(e.Value.Text, func(d yamldoc.Document) { found = found || holdsTopic(d.Root, false) }) // most are not YAML
	}
	return found
}

func isAnsible(node *yamldoc.Node) bool {
	return slices.ContainsFunc(node.Items, isAnsible) || slices.ContainsFunc(node.Entries, func(e yamldoc.Entry) bool {
		return ansibleTask.MatchString(e.Key.Text) && e.Value.Get("bootstrap_servers") != nil || e.Value.Kind == yamldoc.List && isAnsible(e.Value)
	})
}

// Unread is a sort of file that is only searched for topics.
type Unread struct {
	extensions []string
	sign       *regexp.Regexp
	reason     string
	// listed says that it counts as a skipped document.
	listed bool
}

const (
	terraformTopic = `"(\w*kafka|pulsar|redpanda)_topic"`
	terraformState = "it is Terraform state" + importHint
)

var unreadFiles = []*Unread{
	{[]string{".tf", ".tofu"}, regexp.MustCompile(`(?m)^[ \t]*resource\s+` + terraformTopic), "it is Terraform code" + importHint, false},
	{[]string{".tfstate"}, regexp.MustCompile(`"managed",\s*"type":\s*` + terraformTopic), terraformState, true},
	{[]string{".j2", ".jinja", ".jinja2", ".tpl", ".tmpl", ".gotmpl", ".tftpl", ".template", ".erb", ".jsonnet", ".libsonnet", ".cue"},
		regexp.MustCompile(`\bkind["']?:\s*["']?(Kafka|Pulsar)?Topic(List)?\b`), "topicsync does not render templates", false},
}

// UnreadSort returns the sort that a file's name says it is, or nil.
func UnreadSort(file string) *Unread {
	extension := strings.ToLower(path.Ext(file))
	if i := slices.IndexFunc(unreadFiles, func(u *Unread) bool { return slices.Contains(u.extensions, extension) }); i >= 0 {
		return unreadFiles[i]
	}
	return nil
}

// Search warns of a file's first topic.
func (u *Unread) Search(data []byte) *document.Content {
	text, _, _ := yamldoc.Decode(data) // what is not text has none
	c := &document.Content{}
	if at := u.sign.FindStringIndex(text); at != nil {
		c.Problems = []resource.Problem{unreadWarning(1+strings.Count(text[:at[0]], "\n"), u.reason)}
	}
	if u.listed {
		c.Skipped = []document.Skipped{{Line: 1, Reason: u.reason}}
	}
	return c
}
