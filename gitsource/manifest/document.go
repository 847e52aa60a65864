package manifest

import (
	"slices"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// document is a definition or a profile as it is written, whatever its format.
// Catalogs share documents, so nothing changes one once its file is parsed.
type document struct {
	resource.Key
	line        int
	description string
	// isPart says that it only adds fields to a resource that another document defines.
	isPart bool
	// keptAs names a part whose fields stay on the cluster when it is removed.
	keptAs string

	format *format
	// The YAML document that holds it starts on line from, and the next on line next, or 0.
	from, next int
	// within leads to it inside that YAML document, if it is an item of a list.
	within yamldoc.Path

	base      layer
	overrides map[string]*layer // by cluster
	// clusters is nil if the definition names none.
	clusters     []string
	clustersLine int
	// wants is another tool's name for its cluster, which need not be ours. It is on clustersLine.
	wants string

	configMaps     []string
	configMapsLine int
	// ifUsed holds a ConfigMap's problems, which count only if a definition uses it.
	ifUsed []resource.Problem

	// byKind holds a profile's values, as each kind reads them.
	byKind map[string]*layer
}

// layer is a definition's own values and settings, one of its overrides, or a profile.
type layer struct {
	line   int
	fields resource.Fields
	lines  map[string]int
	// nulls holds the line of each field that is unset, whatever the layers beneath say.
	nulls map[string]int
	settings
	// failure is the first error in it. Like every problem in a document, it names no file.
	failure *resource.Problem
}

// settings says how a resource is managed. A zero field leaves it to the layer beneath.
type settings struct {
	profile        string
	profileLine    int
	onDrift        resource.OnDrift
	adopt          *bool
	managed        *bool
	deleteOnRemove *bool
	ignoreFields   []string
	// alsoIgnored holds the fields that another tool's own notation leaves alone.
	alsoIgnored []string
}

// mentions reports whether the layer sets or unsets a field. The layer may be nil.
func (l *layer) mentions(field string) bool {
	return l != nil && (l.lines[field] > 0 || l.nulls[field] > 0)
}

// sharedName is the name by which definitions use a profile or a ConfigMap. Any other document has none.
func (d *document) sharedName() string {
	switch d.Kind {
	case resource.ProfileKind:
		return d.Name
	case configMapKind, roleKind:
		return d.Kind + " " + d.Name
	}
	return ""
}

// appliesTo reports whether the document, in that file, can be for the cluster. Catalog.route has the last word.
func (d *document) appliesTo(cluster Cluster, file string) bool {
	kind := resource.KindNamed(d.Kind)
	return kind != nil && kind.Broker == cluster.Broker && d.allows(cluster.Name) && cluster.holds(file)
}

func (d *document) allows(cluster string) bool {
	return d.clusters == nil || slices.Contains(d.clusters, cluster)
}

// namedClusters returns the clusters that it names and allows, sorted.
func (d *document) namedClusters() []string {
	names := slices.Clone(d.clusters)
	for name := range d.overrides {
		if d.allows(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// placed is a document in its file.
type placed struct {
	*document
	file *file
}

// isAlone reports whether its file holds nothing else.
func (p placed) isAlone() bool {
	return len(p.file.documents)+len(p.file.rules)+len(p.file.skipped) == 1 && !p.file.broken
}

func (p placed) locate(problem resource.Problem) resource.Problem {
	problem.File = p.file.Path
	return problem
}

func (p placed) problem(severity resource.Severity, line int, format string, args ...any) resource.Problem {
	return p.locate(newProblem(severity, line, format, args...))
}
