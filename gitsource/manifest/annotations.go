package manifest

import (
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
)

const annotationPrefix = "topicsync/"

// annotations maps each of ours to the native key that it stands for.
var annotations = map[string]string{
	annotationPrefix + "on-drift":      "onDrift",
	annotationPrefix + "on-remove":     "onRemove",
	annotationPrefix + "adopt":         "adopt",
	annotationPrefix + "managed":       "managed",
	annotationPrefix + "ignore-fields": "ignoreFields",
}

// isOurs holds for a mistyped prefix too, such as topicsync.io/.
func isOurs(e yamldoc.Entry) bool {
	prefix, _, found := strings.Cut(e.Key.Text, "/")
	return found && closest(prefix, []string{"topicsync"}, typo) != ""
}

func (o object) hasOurAnnotations() bool { return slices.ContainsFunc(o.annotations, isOurs) }

// readAnnotations comes last, so that ours win over the tool's own.
func readAnnotations(r *reader, o object) {
	misspeltIn(r, o.Node, yamldoc.Path{"metadata", "annotations"})
	if e, found := o.Entry("metadata", "annotations"); found && !e.Value.Null {
		r.isMap(e)
	}
	for _, misplaced := range []*yamldoc.Node{o.Get("metadata"), o.Get("metadata", "labels")} {
		if misplaced == nil {
			continue
		}
		if i := slices.IndexFunc(misplaced.Entries, isOurs); i >= 0 {
			key := misplaced.Entries[i].Key
			r.fail(key.Line, "%s has no effect here. Move it under metadata.annotations", shown(key.Text))
		}
	}
	readOurs(r, o.annotations)
}

func readOurs(r *reader, entries []yamldoc.Entry) {
	for _, e := range entries {
		if isOurs(e) && !r.overwhelmed(e.Key.Line) && !readSettingAs(r, annotations[e.Key.Text], e) {
			r.fail(e.Key.Line, "%s is not one of topicsync's settings. %s", shown(e.Key.Text), adviseAmong(e.Key.Text, sortedKeys(annotations)))
		}
	}
}

// mark is another tool's annotation, with the value that stops the tool from writing to the resource.
type mark struct{ annotation, value string }

func readMarks(r *reader, o object, marks []mark) {
	for _, m := range marks {
		if e, found := o.annotation(m.annotation); found && strings.EqualFold(e.Value.Text, m.value) {
			r.layer.managed = new(false)
		}
	}
}

// annotation prefers an item's own to its list's.
func (o object) annotation(name string) (yamldoc.Entry, bool) {
	for _, e := range slices.Backward(o.annotations) {
		if e.Key.Text == name {
			return e, true
		}
	}
	return yamldoc.Entry{}, false
}
