package manifest

import (
	"path"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// Cluster says which definitions a cluster gets.
type Cluster struct {
	Name string
	// Broker is a family of brokers, such as resource.Kafka.
	Broker string
	// Path is a clean path within the tree; "" is the root.
	Path string
	// Layout, if not empty, is the path of a new file under that, with {name}, {kind}, {team} and {cluster} filled in.
	Layout string
}

// holds reports whether a file is under the cluster's path, dot-folders aside.
func (c Cluster) holds(file string) bool {
	if c.Path != "" {
		rest, found := strings.CutPrefix(file, c.Path)
		if !found || rest != "" && rest[0] != '/' {
			return false
		}
		file = strings.TrimPrefix(rest, "/")
	}
	folder, _ := path.Split(file)
	return !strings.HasPrefix(folder, ".") && !strings.Contains(folder, "/.")
}

// accepts reports whether a document can be for the cluster. Catalog.route has the last word.
func (c Cluster) accepts(p resolve.Placed) bool {
	kind := resource.KindNamed(p.Kind)
	return kind != nil && kind.Broker == c.Broker && p.Allows(c.Name) && c.holds(p.File.Path)
}

func hasDefinitionExtension(file string) bool {
	switch strings.ToLower(path.Ext(file)) {
	case ".yaml", ".yml", ".json":
		return true
	}
	return false
}

// Reads reports whether a file at that path would be read for one of the clusters.
func Reads(clusters []Cluster, file string) bool {
	return hasDefinitionExtension(file) && slices.ContainsFunc(clusters, func(c Cluster) bool { return c.holds(file) })
}
