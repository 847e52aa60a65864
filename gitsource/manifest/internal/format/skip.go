package format

import (
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/native"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// skipForeign passes over a document that no format claims, and warns if it seems meant to have an effect.
func skipForeign(c *document.Content, o document.Object) {
	reason := whySkipped(o)
	switch version := o.Get("apiVersion"); {
	case version != nil && native.IsKind(o.KindName) && o.Get("name") != nil:
		c.Problems = append(c.Problems, advice.Problem(resource.Warning, version.Line, "this document is skipped: %s. If it is a topicsync definition, remove apiVersion", reason))
	case reason == julieDescriptor, reason == ansiblePlaybook, holdsTopic(o.Node, false), embedsTopic(o):
		c.Problems = append(c.Problems, unreadWarning(o.Line, reason))
	}
	skip(c, o, reason)
}

func skip(c *document.Content, o document.Object, reason string) {
	names := map[string]bool{}
	collectNames(o.Node, names)
	c.Skipped = append(c.Skipped, document.Skipped{Line: o.Line, Reason: reason, Names: slices.Collect(maps.Keys(names))})
}

const (
	importHint      = ", which is not read in place. Convert it with topicsync import"
	julieDescriptor = "it is a JulieOps descriptor" + importHint
	ansiblePlaybook = "it is a playbook for ansible-kafka-admin" + importHint
	noACLs          = "topicsync does not read its ACLs. Write them as a Principal"
)

// whySkipped names the tool whose document it is, where that can be told.
func whySkipped(o document.Object) string {
	a := apiOf(o.APIVersion)
	switch {
	case a != nil && a.skipped[o.KindName] != "":
		return a.skipped[o.KindName]
	case a != nil && strings.HasSuffix(o.KindName, "List"), o.KindName == "List":
		return "it lists no definitions"
	case a != nil:
		return "topicsync does not read kind " + advice.Shown(o.KindName) + " of " + a.group()
	case o.KindName == "Topic" && o.APIVersion == "v1":
		return "it is an ns4kafka topic, a format that topicsync does not read"
	case o.KindName == "Topic" && (o.APIVersion == "v2" || o.APIVersion == "kafka/v2"):
		return "it is a Conduktor topic, a format that topicsync does not read"
	case o.Get("apiVersion") != nil || o.APIVersion != "":
		return "topicsync does not read apiVersion " + advice.Shown(o.APIVersion)
	case o.Get("kind") != nil:
		return "topicsync does not read kind " + advice.Shown(o.KindName)
	}
	return whyKindless(o.Node)
}

func whyKindless(root *yamldoc.Node) string {
	has := func(path ...string) bool { return root.Get(path...) != nil }
	switch {
	case has("meta") && has("spec", "bootstrapAddrs"):
		return "it is a topicctl cluster. Addresses and credentials come from topicsync's own configuration"
	case has("terraform_version") && has("resources"):
		return terraformState
	case has("context") && has("projects"):
		return julieDescriptor
	case isAnsible(root):
		return ansiblePlaybook
	case anyEntryHas(root.Get("plans"), "config"):
		return "it holds JulieOps plans. Give it to topicsync import with its descriptor"
	case anyEntryHas(root.Get("topics"), "partitions"), anyEntryHas(root.Get("services"), "principal"), anyEntryHas(root.Get("users"), "principal"),
		has("customServiceAcls"), has("customUserAcls"), has("settings", "files", "topics"):
		return "it is a kafka-gitops state file" + importHint
	}
	return "it has no kind"
}

func anyEntryHas(node *yamldoc.Node, key string) bool {
	return node != nil && slices.ContainsFunc(node.Entries, func(e yamldoc.Entry) bool { return e.Value.Get(key) != nil })
}

// collectNames finds what any tool's document might call a resource: the value
// of a key such as name or topicName, and the keys or items under topics.
func collectNames(node *yamldoc.Node, names map[string]bool) {
	for _, item := range node.Items {
		collectNames(item, names)
	}
	for _, entry := range node.Entries {
		switch key := strings.ToLower(entry.Key.Text); {
		case strings.HasSuffix(key, "name") || key == "topic":
			names[document.WithoutScheme(entry.Value.Text)] = true
		case key == "topics":
			for _, topic := range entry.Value.Entries {
				names[topic.Key.Text] = true
			}
			for _, topic := range entry.Value.Items {
				names[topic.Text] = true
			}
		}
		collectNames(entry.Value, names)
	}
}
