package manifest

import (
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
)

// skippedDocument is one that is not a definition.
type skippedDocument struct {
	line   int
	reason string
	names  []string
}

func (c *content) skip(o object, reason string) {
	if version := o.Get("apiVersion"); version != nil && isNativeKind(o.kind) && o.Get("name") != nil {
		c.problems = append(c.problems, warning(version.Line, "this document is skipped: %s. If it is a topicsync definition, remove apiVersion", reason))
	}
	names := map[string]bool{}
	collectNames(o.Node, names)
	c.skipped = append(c.skipped, skippedDocument{line: o.Line, reason: reason, names: slices.Collect(maps.Keys(names))})
}

const (
	importHint     = ", which is not read in place. Convert it with topicsync import"
	terraformState = "it is Terraform state" + importHint
	noACLs         = "topicsync does not read its ACLs. Write them as a Principal"
)

// whySkipped names the tool whose document it is, where that can be told.
func whySkipped(o object) string {
	a := apiOf(o.apiVersion)
	switch {
	case a != nil && a.skipped[o.kind] != "":
		return a.skipped[o.kind]
	case a != nil && strings.HasSuffix(o.kind, "List"), o.kind == "List":
		return "it lists no definitions"
	case a != nil:
		return "topicsync does not read kind " + shown(o.kind) + " of " + a.group()
	case o.kind == "Topic" && o.apiVersion == "v1":
		return "it is an ns4kafka topic, a format that topicsync does not read"
	case o.kind == "Topic" && (o.apiVersion == "v2" || o.apiVersion == "kafka/v2"):
		return "it is a Conduktor topic, a format that topicsync does not read"
	case o.Get("apiVersion") != nil || o.apiVersion != "":
		return "topicsync does not read apiVersion " + shown(o.apiVersion)
	case o.Get("kind") != nil:
		return "topicsync does not read kind " + shown(o.kind)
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
		return "it is a JulieOps descriptor" + importHint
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
			names[withoutScheme(entry.Value.Text)] = true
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

// withoutScheme drops the part of a Pulsar topic's name that files may leave out.
func withoutScheme(name string) string {
	if _, rest, found := strings.Cut(name, "://"); found {
		return rest
	}
	return name
}
