package importer

import (
	"fmt"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

var (
	// julieSections lists the top-level keys of a descriptor that are no part of a topic's name.
	julieSections = []string{"projects", "platform", "special_topics"}
	julieAccess   = []string{"consumers", "producers", "streams", "connectors", "rbac"}
	// julieFields lists the fields that JulieOps keeps among the settings.
	julieFields = map[string]string{"num.partitions": resource.Partitions, "replication.factor": resource.ReplicationFactor}
)

func isJulie(root *node) bool {
	return isJuliePlans(root) || root.hasAny("context") && root.hasAny(julieSections...) ||
		slices.ContainsFunc(root.get("projects").elements(), func(project *node) bool { return project.hasAny("topics") })
}

func isJuliePlans(root *node) bool {
	return !root.hasAny("context") && slices.ContainsFunc(root.get("plans").pairs(), func(e entry) bool { return e.value.hasAny("config") })
}

// julie reads descriptors with the plans of every plans file that was given.
type julie struct {
	*conversion
	plans map[string][]entry
}

func readJulie(c *conversion, roots []*node) {
	j := julie{c, map[string][]entry{}}
	descriptors := slices.DeleteFunc(slices.Clone(roots), isJuliePlans)
	for _, root := range roots {
		if !isJuliePlans(root) {
			continue
		}
		for _, plan := range root.get("plans").pairs() {
			j.plans[plan.key] = append(j.plans[plan.key], plan)
		}
		if len(descriptors) == 0 {
			c.omit(root.place, "plans", "JulieOps plans define no topic. Give this file with the descriptors that use it")
		}
	}
	for _, root := range descriptors {
		j.readDescriptor(root)
	}
}

func (j julie) readDescriptor(root *node) {
	first := len(j.drafts)
	if prefix, ok := j.prefix(root); ok && j.expect(root.get("projects"), list, "projects") {
		for _, project := range root.get("projects").elements() {
			j.readProject(prefix, project)
		}
	}
	if i := slices.IndexFunc(j.drafts[first:], func(d *draft) bool { return !d.failed }); i >= 0 {
		j.report(resource.Warning, root.get("context").place, fmt.Sprintf("names such as %s follow JulieOps' default format, which a properties file can change "+
			"(topology.topic.prefix.format, topology.topic.prefix.separator, topology.project.prefix.format). Check that plan finds no topic to create", j.drafts[first+i].Name))
	}
	j.expect(root.get("special_topics"), list, "special_topics")
	for _, topic := range root.get("special_topics").elements() {
		if name, ok := j.namePart(topic, "name"); ok {
			j.readTopic(name, topic)
		}
	}
	for _, e := range root.get("platform").pairs() {
		j.omit(e.place, "platform."+e.key, noAccessControl)
	}
}

// prefix is the context, then each other top-level value in the file's order.
func (j julie) prefix(root *node) (string, bool) {
	keys := []string{"context"}
	for _, e := range root.pairs() {
		if e.key != "context" && !slices.Contains(julieSections, e.key) {
			keys = append(keys, e.key)
		}
	}
	return j.join(root, keys...)
}

func (j julie) join(holder *node, keys ...string) (string, bool) {
	parts := make([]string, len(keys))
	for i, key := range keys {
		var ok bool
		if parts[i], ok = j.namePart(holder, key); !ok {
			return "", false
		}
	}
	return strings.Join(parts, "."), true
}

func (j julie) namePart(holder *node, key string) (string, bool) {
	text := holder.textAt(key)
	if n := holder.get(key); n == nil {
		j.fail(holder.place, "%s is missing, and JulieOps builds topics' names from it. Add it", key)
	} else if text == "" {
		j.fail(n.place, "%s must be one word, since JulieOps builds topics' names from it. Write it as %[1]s: value", key)
	}
	return text, text != ""
}

func (j julie) readProject(prefix string, project *node) {
	name, ok := j.namePart(project, "name")
	if !ok || !j.expect(project.get("topics"), list, "topics") {
		return
	}
	for _, topic := range project.get("topics").elements() {
		keys := []string{"name"}
		if topic.hasAny("dataType") {
			keys = append(keys, "dataType")
		}
		if own, ok := j.join(topic, keys...); ok {
			j.readTopic(prefix+"."+name+"."+own, topic)
		}
	}
	j.omitOthers(project, "project "+name, "name", "topics")
}

func (j julie) readTopic(name string, topic *node) {
	d := j.newTopic(name, topic.place)
	settings := &node{shape: mapping}
	// The topic's own values come first, and win over its plan's.
	for _, config := range []*node{topic.get("config"), j.planConfig(d, topic.get("plan"))} {
		if !j.expect(config, mapping, "config") {
			d.failed = true
		}
		for _, e := range dotted("", config) {
			if settings.get(e.key) == nil {
				settings.entries = append(settings.entries, e)
			}
		}
	}
	for _, e := range settings.entries {
		if field := julieFields[e.key]; field != "" {
			j.set(d, field, e)
		} else {
			j.setSetting(d, e)
		}
	}
	j.omitOthers(topic, d.Key.String(), "name", "dataType", "config", "plan")
}

func (j julie) planConfig(d *draft, label *node) *node {
	if label == nil {
		return nil
	}
	switch found := j.plans[label.text]; len(found) {
	case 0:
		j.fail(label.place, "%s uses plan %q, which none of the files defines. Give the plans file too", d.Key, label.text)
	case 1:
		return found[0].value.get("config")
	default:
		j.fail(label.place, "%s uses plan %q, which is at both %s and %s. Give one plans file", d.Key, label.text, found[0].place, found[1].place)
	}
	d.failed = true
	return nil
}

func (j julie) omitOthers(holder *node, of string, read ...string) {
	for _, e := range holder.pairs() {
		switch {
		case slices.Contains(read, e.key) || e.value.empty():
		case slices.Contains(julieAccess, e.key):
			j.omit(e.place, e.key+" of "+of, noAccessControl)
		default:
			j.omit(e.place, e.key+" of "+of, noCounterpart)
		}
	}
}
