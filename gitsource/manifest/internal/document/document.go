// Package document is a definition as it is written, whatever its format, and what
// every format is made of: a Reader to fill one in, and a Draft to change one.
// It knows no format, no cluster's path and no other file.
package document

import (
	"slices"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Document is a definition or a profile as it is written, whatever its format.
// Catalogs share documents, so nothing changes one once its file is parsed.
type Document struct {
	resource.Key
	Line        int
	Description string
	// IsPart says that it only adds fields to a resource that another document defines.
	IsPart bool
	// KeptAs names a part whose fields stay on the cluster when it is removed.
	KeptAs string

	Format *Format
	// The YAML document that holds it starts on line From, and the next on line Next, or 0.
	From, Next int
	// Within leads to it inside that YAML document, if it is an item of a list.
	Within yamldoc.Path
	// Identity is nil unless it has an apiVersion. NamedByIdentity says that the resource's name comes from there.
	Identity        *Identity
	NamedByIdentity bool

	Base      Layer
	Overrides map[string]*Layer // by cluster
	// Clusters is nil if the definition names none.
	Clusters     []string
	ClustersLine int
	// ToolCluster is another tool's name for its cluster, which need not be ours. It is on ClustersLine.
	ToolCluster string

	ConfigMaps     []string
	ConfigMapsLine int
	// ProblemsIfUsed holds a ConfigMap's problems, which count only if a definition uses it.
	ProblemsIfUsed []resource.Problem

	// ByKind holds a profile's values, as each kind reads them, and under OnCluster its overrides.
	ByKind map[string]*Layer
}

// OnCluster is the key in ByKind of a profile's override.
func OnCluster(kind, cluster string) string { return kind + " " + cluster }

// Identity is what Kubernetes calls a document.
type Identity struct{ Group, Kind, Name string }

// ConfigMapKind is the kind of Jikkou's shared settings. Unlike a profile's, they win over the definition's own.
const ConfigMapKind = "ConfigMap"

// RoleKind is the kind of Jikkou's shared ACLs. They are held and used as its ConfigMaps are.
const RoleKind = "KafkaPrincipalRole"

// IsPrincipal holds for the one kind whose parts need no definition: where there is none, the first stands in.
func IsPrincipal(key resource.Key) bool { return key.Kind == resource.Principal.Name }

// IsSingleton holds for a kind whose documents have no name.
func IsSingleton(kind string) bool {
	described := resource.KindNamed(kind)
	return described != nil && described.Singleton
}

// KeyOn returns what it defines on a cluster. A singleton bears the cluster's name.
func (d *Document) KeyOn(cluster string) resource.Key {
	if IsSingleton(d.Kind) {
		return resource.Key{Kind: d.Kind, Name: cluster}
	}
	return d.Key
}

// SharedName is the name by which definitions use a profile or a ConfigMap. Any other document has none.
func (d *Document) SharedName() string {
	switch d.Kind {
	case resource.ProfileKind:
		return d.Name
	case ConfigMapKind, RoleKind:
		return d.Kind + " " + d.Name
	}
	return ""
}

// SharedKind is the kind of the documents that a Jikkou definition names: a principal's roles act as ConfigMaps do.
func (d *Document) SharedKind() string {
	if IsPrincipal(d.Key) {
		return RoleKind
	}
	return ConfigMapKind
}

// SharedNameOf keeps their names apart from those of the profiles that they are held with.
func (d *Document) SharedNameOf(name string) string { return d.SharedKind() + " " + name }

// ProfileOn returns the name of the profile that a definition uses on a cluster, if any, and the line that says so.
func (d *Document) ProfileOn(cluster string) (string, int) {
	if override := d.Overrides[cluster]; override != nil && override.Profile != "" {
		return override.Profile, override.ProfileLine
	}
	return d.Base.Profile, d.Base.ProfileLine
}

// Allows reports whether it names the cluster, or none.
func (d *Document) Allows(cluster string) bool {
	return d.Clusters == nil || slices.Contains(d.Clusters, cluster)
}

// NamedClusters returns the clusters that it names and allows, sorted.
func (d *Document) NamedClusters() []string {
	names := slices.Clone(d.Clusters)
	for name := range d.Overrides {
		if d.Allows(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
