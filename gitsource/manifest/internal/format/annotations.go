package format

import (
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
)

const annotationPrefix = "topicsync/"

// annotations maps each of ours to the native key that it stands for.
var annotations = func() map[string]*document.ManagingKey {
	all := map[string]*document.ManagingKey{}
	for _, key := range document.ManagingKeys {
		if key.Annotation != "" {
			all[annotationPrefix+key.Annotation] = key
		}
	}
	return all
}()

// isOurAnnotation holds for a mistyped prefix too, such as topicsync.io/.
func isOurAnnotation(e yamldoc.Entry) bool { return isOurs(e.Key.Text) }

func isOurs(annotation string) bool {
	prefix, _, found := strings.Cut(annotation, "/")
	return found && advice.IsTypo(prefix, "topicsync")
}

// heeded holds the other tools' annotations that mean something here, and clusterLabels the labels that name a cluster.
var heeded, clusterLabels = map[string]bool{managedBy: true, jikkouDelete.annotation: true}, map[string]bool{}

// noteMetadata adds a table's annotations and labels to those.
func (t *table) noteMetadata() {
	for _, m := range t.marks {
		heeded[m.annotation] = true
	}
	for _, path := range append(slices.Clone(t.names), t.cluster) {
		if len(path) == 3 && path[0] == "metadata" {
			map[string]map[string]bool{"annotations": heeded, "labels": clusterLabels}[path[1]][path[2]] = true
		}
	}
}

// Heeds reports whether an annotation can change what a document means.
func Heeds(annotation string) bool { return heeded[annotation] || isOurs(annotation) }

// NamesCluster reports whether a label says which cluster a document is for.
func NamesCluster(label string) bool { return clusterLabels[label] }

func hasOurAnnotations(o document.Object) bool {
	return slices.ContainsFunc(o.Annotations, isOurAnnotation)
}

// readAnnotations comes last, so that ours win over the tool's own.
func readAnnotations(r *document.Reader, o document.Object) {
	r.Misspelt(o.Node, yamldoc.Path{"metadata", "annotations"})
	if e, found := o.Entry("metadata", "annotations"); found && !e.Value.Null {
		r.IsMap(e)
	}
	for _, misplaced := range []*yamldoc.Node{o.Get("metadata"), o.Get("metadata", "labels")} {
		if misplaced == nil {
			continue
		}
		if i := slices.IndexFunc(misplaced.Entries, isOurAnnotation); i >= 0 {
			key := misplaced.Entries[i].Key
			r.Fail(key.Line, "%s has no effect here. Move it under metadata.annotations", advice.Shown(key.Text))
		}
	}
	readOurAnnotations(r, o.Annotations)
}

func readOurAnnotations(r *document.Reader, entries []yamldoc.Entry) {
	for _, e := range entries {
		switch key := annotations[e.Key.Text]; {
		case !isOurAnnotation(e) || r.GivesUp(e.Key.Line):
		case key != nil:
			r.Managing(key, e)
		default:
			r.Fail(e.Key.Line, "%s is not one of topicsync's settings. %s", advice.Shown(e.Key.Text), advice.Among(e.Key.Text, slices.Sorted(maps.Keys(annotations))))
		}
	}
}

// mark is another tool's annotation, with the value that stops the tool from writing to the resource.
type mark struct{ annotation, value string }

func readMarks(r *document.Reader, o document.Object, marks []mark) {
	for _, m := range marks {
		if _, marked := m.on(r, o); marked {
			r.Layer.Manage(document.Managed, "false")
		}
	}
}

func (m mark) on(r *document.Reader, o document.Object) (line int, marked bool) {
	e, found := o.Annotation(m.annotation)
	if !found || !r.FilledIn(e.Value) {
		return 0, false
	}
	return e.Key.Line, strings.EqualFold(e.Value.Text, m.value)
}
