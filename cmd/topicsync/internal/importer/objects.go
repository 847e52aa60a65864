package importer

import (
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// This file is what Strimzi's and Jikkou's connectors and subjects share. A pass skips them, so only import reads them.

// isObject reports whether a document is of one kind, in one of some API groups.
func isObject(root *node, kind string, groups ...string) bool {
	group, _, _ := strings.Cut(root.textAt("apiVersion"), "/")
	return root.textAt("kind") == kind && slices.Contains(groups, group)
}

// listed returns a list's items, and any other document itself. Jikkou's items may leave out what their list says.
func listed(root *node) []*node {
	kind, isList := strings.CutSuffix(root.textAt("kind"), "List")
	if root.is(list) {
		return root.items
	} else if !isList || root.get("items").empty() {
		return []*node{root}
	}
	items := root.get("items").elements()
	for _, item := range items {
		for key, text := range map[string]string{"kind": kind, "apiVersion": root.textAt("apiVersion")} {
			if item.is(mapping) && item.get(key) == nil {
				item.entries = append(item.entries, entry{item.place, key, &node{place: item.place, text: text}})
			}
		}
	}
	return items
}

// newObject starts a draft from an object's metadata. It returns nil for one that is not to be imported.
func (c *conversion) newObject(kind *resource.Kind, root *node) *draft {
	name := root.textAt("metadata", "name")
	marked := func(annotation string) bool {
		return strings.EqualFold(root.textAt("metadata", "annotations", annotation), "true")
	}
	switch {
	case name == "":
		c.fail(root.place, "this %s has no metadata.name. Add one", root.textAt("kind"))
		return nil
	case marked("jikkou.io/delete"):
		c.omit(root.place, kind.Name+" "+name, "it is marked jikkou.io/delete")
		return nil
	}
	d := c.newDraft(kind, name, root.place)
	if marked("jikkou.io/ignore") || marked("strimzi.io/pause-reconciliation") {
		d.values = append(d.values, value{root.place, "managed", "false"})
	}
	if override := root.get("metadata", "annotations", "jikkou.io/config-override"); override != nil {
		c.omit(override.place, d.part("jikkou.io/config-override"), "addresses and sign-ins come from topicsync's own configuration")
	}
	d.failed = !c.expect(root.get("spec"), mapping, "spec")
	return d
}
