package manifest

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/reconcile/resource"
)

const maxStem = 120

// reservedStem matches the names that Windows keeps for devices, and those of files that tools read as their own.
var reservedStem = regexp.MustCompile(`^(?i)((con|prn|aux|nul|com\d|lpt\d)(\.|$)|(topicsync|kustomization|chart|compose|docker-compose)$)`)

// Add returns a new native file for each definition, by path, which gives it to
// this cluster and no other. It fails if one has an illegal name or is defined already.
func (c *Catalog) Add(cluster string, defs []resource.Definition) (map[string][]byte, error) {
	target, configured := c.cluster(cluster)
	if !configured {
		return nil, fmt.Errorf("cluster %s is not in the configuration", cluster)
	}
	for _, f := range c.tree.Files {
		if strings.HasPrefix(target.Path+"/", f.Path+"/") {
			return nil, fmt.Errorf("cannot add files under %s, because %s is not a folder. Change the cluster's path", target.Path, f.Path)
		}
	}
	taken := takenPaths(c.tree)
	files := make(map[string][]byte, len(defs))
	for _, def := range slices.SortedFunc(slices.Values(defs), func(a, b resource.Definition) int { return a.Compare(b.Key) }) {
		if err := c.For(cluster).checkNew(def.Key); err != nil {
			return nil, fmt.Errorf("cannot add %s: %w", advice.ShownKey(def.Key), err)
		}
		name := freePath(target.Path, def.Key, taken)
		files[name] = Resolved{Definition: def, Clusters: c.restriction(target, name)}.Render()
	}
	return files, nil
}

func (s *Set) checkNew(key resource.Key) error {
	kind := resource.KindNamed(key.Kind)
	if kind == nil {
		return fmt.Errorf("%s is not a kind", advice.Shown(key.Kind))
	}
	if _, invalid := s.Invalid[key]; invalid || s.Definitions[key] != nil {
		return fmt.Errorf("it is defined already, at %s", s.sources[identityOf(key)])
	}
	return kind.CheckName(key.Name)
}

// restriction returns the clusters that a new file must name to keep the others from picking it up.
func (c *Catalog) restriction(target Cluster, file string) []string {
	for _, other := range c.clusters {
		if other.Name != target.Name && other.Broker == target.Broker && other.holds(file) {
			return []string{target.Name}
		}
	}
	return nil
}

// takenPaths returns a tree's files and folders, in lower case.
func takenPaths(tree Tree) map[string]bool {
	taken := map[string]bool{}
	for _, f := range tree.Files {
		for name := strings.ToLower(f.Path); name != "." && name != "/" && !taken[name]; name = path.Dir(name) {
			taken[name] = true
		}
	}
	return taken
}

// freePath takes a path that is free even where case does not count.
func freePath(folder string, key resource.Key, taken map[string]bool) string {
	stem := fileStem(key.Name)
	if document.IsSingleton(key.Kind) {
		stem = strings.TrimSuffix(key.Kind+"-"+key.Name, "-")
	}
	for attempt, suffix := 0, ""; ; attempt++ {
		name := path.Join(folder, stem+suffix+".yaml")
		if folded := strings.ToLower(name); !taken[folded] {
			taken[folded] = true
			return name
		}
		sum := sha256.Sum256(fmt.Append(nil, key, attempt))
		suffix = fmt.Sprintf("-%x", sum[:4])
	}
}

func fileStem(name string) string {
	stem := strings.Join(strings.FieldsFunc(strings.TrimPrefix(name, resource.PersistentScheme), document.SeparatesWords), "-")
	if stem == "" || stem[0] == '.' || stem[0] == '-' || reservedStem.MatchString(stem) {
		stem = "_" + stem
	}
	return stem[:min(len(stem), maxStem)]
}
