package kustomize

import (
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/format"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// This file finds which objects each of a kustomization's changes reaches.
// Namespaces, images and replicas are no part of a definition.

func (k *kustomization) transform() {
	for _, entry := range items(k.root, "configurations") {
		text, _ := k.fileOrInline(entry)
		k.renamesMore = k.renamesMore || strings.Contains(text, "namePrefix") || strings.Contains(text, "nameSuffix")
	}
	for _, key := range []string{"patchesStrategicMerge", "patches", "patchesJson6902"} {
		for _, entry := range items(k.root, key) {
			k.patch(entry, entry.Line)
		}
	}
	for _, key := range []string{"namePrefix", "nameSuffix"} {
		if affix := get(k.root, key); affix.Text != "" {
			k.rename(key, affix.Line)
		}
	}
	for _, entry := range items(k.root, "labels") {
		k.mark(get(entry, "pairs"), entry.Line)
	}
	for _, key := range []string{"commonLabels", "commonAnnotations"} {
		k.mark(get(k.root, key), get(k.root, key).Line)
	}
	for _, entry := range items(k.root, "replacements") {
		k.replace(entry, entry.Line)
	}
	for _, entry := range items(k.root, "transformers") {
		k.runTransformers(entry)
	}
}

func (k *kustomization) changed(what string, line int) resource.Problem {
	return k.problem(resource.Error, line, "%s changes definitions, and topicsync does not run Kustomize, so they are left as they are. "+remedy, what)
}

// fileOrInline returns the text that an entry stands for, and its path if it is a file's.
func (k *kustomization) fileOrInline(entry *yamldoc.Node) (text, file string) {
	if f, found := k.find(k.pathOf(entry)); found {
		return k.text(f), f.Path
	} else if !strings.Contains(entry.Text, ":") {
		return notYAML, ""
	}
	return entry.Text, ""
}

func (k *kustomization) rename(key string, line int) {
	for i := range k.objects {
		if k.objects[i].renamed = true; k.objects[i].NamedByIdentity || k.renamesMore {
			k.block(k.objects[i:i+1], k.changed(key, line))
		}
	}
}

// mark gives every object some labels or annotations.
func (k *kustomization) mark(pairs *yamldoc.Node, line int) {
	for _, e := range pairs.Entries {
		if format.NamesCluster(e.Key.Text) {
			for i := range k.objects {
				k.objects[i].cluster, k.objects[i].labelled = e.Value.Text, k.changed(e.Key.Text, line)
			}
		} else if format.Heeds(e.Key.Text) {
			k.block(k.objects, k.changed(e.Key.Text, line))
		}
	}
}

// patch takes a path, the patch itself, or a map with either and perhaps a target.
func (k *kustomization) patch(entry *yamldoc.Node, line int) {
	source, target := entry, get(entry, "target")
	if entry.Kind == yamldoc.Map {
		if source = get(entry, "path"); source.Null {
			source = get(entry, "patch")
		}
	}
	text, file := k.fileOrInline(source)
	if file != "" {
		k.Patches[file] = true
	}
	patches, sound := parse(text)
	if !sound {
		k.reach(selectorOf(target), "this patch", line)
	}
	for _, patch := range patches {
		switch {
		case isHarmless(patch):
		case target.Null:
			k.reach(selector{kind: get(patch, "kind").Text, name: regexp.QuoteMeta(get(get(patch, "metadata"), "name").Text)}, "this patch", line)
		default:
			k.reach(selectorOf(target), "this patch", line)
		}
	}
}

// isHarmless holds for a patch that sets only what is not read, such as another tool's annotations.
func isHarmless(patch *yamldoc.Node) bool {
	if patch.Kind == yamldoc.List {
		return !slices.ContainsFunc(patch.Items, func(operation *yamldoc.Node) bool {
			steps := strings.Split(strings.TrimPrefix(get(operation, "path").Text, "/"), "/")
			for i, step := range steps {
				steps[i] = strings.ReplaceAll(step, "~1", "/")
			}
			return get(operation, "op").Text == "move" || !isUnread(steps)
		})
	}
	return !slices.ContainsFunc(patch.Entries, func(e yamldoc.Entry) bool {
		return !slices.Contains([]string{"apiVersion", "kind", "metadata"}, e.Key.Text)
	}) && !slices.ContainsFunc(get(patch, "metadata").Entries, func(e yamldoc.Entry) bool {
		return e.Key.Text != "name" && !isUnread([]string{"metadata", e.Key.Text}) && (len(e.Value.Entries) == 0 ||
			slices.ContainsFunc(e.Value.Entries, func(pair yamldoc.Entry) bool { return !isUnread([]string{"metadata", e.Key.Text, pair.Key.Text}) }))
	})
}

func isUnread(field []string) bool {
	if len(field) < 2 || field[0] != "metadata" {
		return false
	}
	if field[1] == "labels" || field[1] == "annotations" {
		return len(field) == 3 && field[2] != "$patch" && !format.Heeds(field[2]) && !format.NamesCluster(field[2])
	}
	return field[1] == "namespace" || field[1] == "finalizers"
}

// replace takes a replacement, a list of them, or the path of a file with either.
func (k *kustomization) replace(entry *yamldoc.Node, line int) {
	replacements := []*yamldoc.Node{entry}
	if file := get(entry, "path"); !file.Null {
		text, _ := k.fileOrInline(file)
		roots, sound := parse(text)
		if replacements = roots; !sound {
			k.reach(selector{}, "this replacement", line)
		}
	}
	for _, root := range replacements {
		for _, replacement := range append([]*yamldoc.Node{root}, root.Items...) {
			for _, target := range items(replacement, "targets") {
				k.reach(selectorOf(get(target, "select")), "this replacement", line)
			}
		}
	}
}

// runTransformers knows Kustomize's own. Any other may change anything.
func (k *kustomization) runTransformers(entry *yamldoc.Node) {
	text, _ := k.fileOrInline(entry)
	transformers, sound := parse(text)
	if !sound {
		k.reach(selector{}, "this transformer", entry.Line)
	}
	for _, t := range transformers {
		switch get(t, "kind").Text {
		case "NamespaceTransformer", "ImageTagTransformer":
		case "LabelTransformer":
			k.mark(get(t, "labels"), entry.Line)
		case "AnnotationsTransformer":
			k.mark(get(t, "annotations"), entry.Line)
		case "PatchTransformer", "PatchJson6902Transformer":
			k.patch(t, entry.Line)
		case "PatchStrategicMergeTransformer":
			for _, patch := range append(slices.Clone(items(t, "paths")), get(t, "patches")) {
				if !patch.Null {
					k.patch(patch, entry.Line)
				}
			}
		case "ReplacementTransformer":
			for _, replacement := range items(t, "replacements") {
				k.replace(replacement, entry.Line)
			}
		default:
			k.reach(selector{}, "this transformer", entry.Line)
		}
	}
}

// selector holds regular expressions, of which an empty one matches all. Labels are not looked at, so it may match too much.
type selector struct{ group, kind, name string }

func selectorOf(target *yamldoc.Node) selector {
	return selector{get(target, "group").Text, get(target, "kind").Text, get(target, "name").Text}
}

func matcher(pattern string) func(text string) bool {
	whole, err := regexp.Compile("^(?:" + pattern + ")$")
	return func(text string) bool { return pattern == "" || err != nil || whole.MatchString(text) }
}

// reach blocks what a selector matches. One that is meant for a definition is an error even where that cannot be seen.
func (k *kustomization) reach(s selector, what string, line int) {
	group, kind, name := matcher(s.group), matcher(s.kind), matcher(s.name)
	reached := slices.DeleteFunc(slices.Clone(k.objects), func(o object) bool {
		return !group(o.Identity.Group) || !kind(o.Identity.Kind) || !o.renamed && !name(o.Identity.Name)
	})
	if k.block(reached, k.changed(what, line)); len(reached) == 0 && format.IsToolKind(s.kind) {
		k.report(k.changed(what, line))
	}
}
