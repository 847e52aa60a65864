package importer

import (
	"path/filepath"
	"slices"

	"topicsync/cmd/topicsync/internal/textfile"
	"topicsync/reconcile/resource"
)

// gitopsAccess lists the sections of a kafka-gitops state file that stand for ACLs.
var gitopsAccess = []string{"services", "users", "customServiceAcls", "customUserAcls"}

func isKafkaGitops(root *node) bool {
	holds := func(section string, keys ...string) bool {
		return slices.ContainsFunc(root.get(section).pairs(), func(e entry) bool { return e.value.hasAny(keys...) })
	}
	return root.get("kind") == nil && (holds("topics", "partitions", "replication", "configs") ||
		holds("services", "principal", "produces", "consumes") || holds("users", "principal", "roles") ||
		root.hasAny("customServiceAcls", "customUserAcls") ||
		root.get("settings", "files").hasAny("topics", "services", "users") || root.get("settings", "topics").hasAny("defaults", "blacklist"))
}

// readKafkaGitops reads each state file with its side files. A side file that
// was also given is not read by itself, since it would lack the defaults.
func readKafkaGitops(c *conversion, roots []*node) {
	isSide := map[string]bool{}
	for _, root := range roots {
		for _, e := range root.get("settings", "files").pairs() {
			isSide[identity(sidePath(e))] = true
		}
	}
	for _, root := range roots {
		if !isSide[identity(root.file)] || root.get("settings", "files") != nil {
			readGitopsState(c, root)
		}
	}
}

func sidePath(e entry) string {
	if filepath.IsAbs(e.value.text) {
		return e.value.text
	}
	return filepath.Join(filepath.Dir(e.file), e.value.text)
}

func readGitopsState(c *conversion, root *node) {
	for _, topic := range gitopsSection(c, root, "topics") {
		readGitopsTopic(c, topic, root.get("settings", "topics", "defaults", "replication"))
	}
	readGitopsAccess(c, root)
	for _, e := range root.pairs() {
		if e.key != "topics" && e.key != "settings" && !slices.Contains(gitopsAccess, e.key) {
			c.omit(e.place, e.key, noCounterpart)
		}
	}
	for _, e := range dotted("", root.get("settings")) {
		switch e.key {
		case "topics.defaults.replication", "files.topics", "files.services", "files.users", "services.acls.describeTopicEnabled":
		case "topics.blacklist.prefixed":
			c.omit(e.place, "settings."+e.key, "topicsync never deletes a topic that is not defined. To hide these from discovery, add them to the cluster's exclude")
		default:
			c.omit(e.place, "settings."+e.key, noCounterpart)
		}
	}
}

// gitopsSection joins a section of the state file with that of its side file, whose entries win.
func gitopsSection(c *conversion, root *node, section string) []entry {
	c.expect(root.get(section), mapping, section)
	all := slices.Clone(root.get(section).pairs())
	for _, e := range root.get("settings", "files").pairs() {
		if e.key != section {
			continue
		}
		for _, side := range readSideFile(c, e) {
			c.expect(side.get(section), mapping, section)
			all = slices.DeleteFunc(all, func(own entry) bool { return side.get(section, own.key) != nil })
			all = append(all, side.get(section).pairs()...)
			for _, other := range side.pairs() {
				if other.key != section {
					c.omit(other.place, other.key, "kafka-gitops reads only "+section+" from this side file")
				}
			}
		}
	}
	return all
}

func readSideFile(c *conversion, e entry) []*node {
	text, err := readText(sidePath(e))
	if err != nil {
		c.fail(e.place, "the side file %s cannot be read: %v. Its path starts at this file's folder", e.value.text, textfile.WithoutPath(err))
		return nil
	}
	documents, failure := parse(sidePath(e), text)
	if failure != nil {
		c.fail(place{sidePath(e), failure.Line}, "%s", failure.Message)
	}
	var roots []*node
	for _, doc := range documents {
		if c.trusts(doc) {
			roots = append(roots, doc.root)
		}
	}
	return roots
}

func readGitopsTopic(c *conversion, topic entry, defaultReplication *node) {
	d := c.newTopic(topic.key, topic.place)
	d.failed = !c.expect(topic.value, mapping, topic.key)
	for _, e := range topic.value.pairs() {
		switch e.key {
		case "partitions":
			c.set(d, resource.Partitions, e)
		case "replication":
			c.set(d, resource.ReplicationFactor, e)
		case "configs":
			c.setConfig(d, e)
		default:
			c.omit(e.place, d.part(e.key), "a kafka-gitops topic has only partitions, replication and configs")
		}
	}
	if topic.value.get("replication") == nil && defaultReplication != nil {
		c.set(d, resource.ReplicationFactor, entry{defaultReplication.place, "replication", defaultReplication})
	}
}
