package manifest

import (
	"slices"
	"sync"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// Catalog is the definitions of one tree, resolved for each cluster. It is safe
// for concurrent use, and what it returns must not be modified.
type Catalog struct {
	loader     *Loader
	tree       Tree
	clusters   []Cluster
	files      []resolve.File
	kustomized kustomized
	// changed holds the files that differ from the tree's, in a catalog that an edit has made.
	changed map[string][]byte
	// drawn counts the definitions, on all clusters, that name each file for their text.
	drawn        map[string]int
	sets         map[string]*Set
	problems     []resource.Problem
	toolClusters map[string]toolClusters // by cluster, for the documents under its path

	mu         sync.Mutex
	everywhere map[resource.Key][]resolve.Placed // the whole tree's documents, once Places has needed them
}

func newCatalog(loader *Loader, tree Tree, clusters []Cluster, files []resolve.File, found kustomized, changed map[string][]byte) *Catalog {
	c := &Catalog{changed: changed, drawn: map[string]int{}, loader: loader, tree: tree, clusters: slices.Clone(clusters), files: files, kustomized: found, sets: map[string]*Set{}, toolClusters: map[string]toolClusters{}}
	c.problems = fileProblems(files)
	documents := documentsOf(files)
	for _, cluster := range clusters {
		c.toolClusters[cluster.Name] = toolClustersOf(documents, cluster.holds)
	}
	for _, p := range documents {
		c.checkScope(p)
		c.checkRoute(p)
	}
	for _, cluster := range clusters {
		c.sets[cluster.Name] = c.newSet(cluster)
	}
	c.problems = sortProblems(c.problems)
	return c
}

// fileProblems returns the problems that depend on no cluster and no other file.
func fileProblems(files []resolve.File) []resource.Problem {
	var problems []resource.Problem
	for i := range files {
		f := &files[i]
		for _, problem := range f.Problems {
			problem.File = f.Path
			problems = append(problems, problem)
		}
		for _, doc := range f.Documents {
			problems = append(problems, checkOverrides(resolve.Placed{Document: doc, File: f})...)
		}
	}
	return problems
}

func documentsOf(files []resolve.File) []resolve.Placed {
	all := make([]resolve.Placed, 0, len(files))
	for i := range files {
		for _, doc := range files[i].Documents {
			all = append(all, resolve.Placed{Document: doc, File: &files[i]})
		}
	}
	return all
}

func (c *Catalog) report(problems ...resource.Problem) { c.problems = append(c.problems, problems...) }

func (c *Catalog) cluster(name string) (Cluster, bool) {
	if i := slices.IndexFunc(c.clusters, func(cluster Cluster) bool { return cluster.Name == name }); i >= 0 {
		return c.clusters[i], true
	}
	return Cluster{}, false
}

func (c *Catalog) clusterNames() []string {
	names := make([]string, len(c.clusters))
	for i, cluster := range c.clusters {
		names[i] = cluster.Name
	}
	slices.Sort(names)
	return names
}

// clustersOf returns the configured clusters that a document applies to, sorted.
func (c *Catalog) clustersOf(p resolve.Placed) []string {
	var names []string
	for _, cluster := range c.clusters {
		if c.route(p, cluster) != elsewhere {
			names = append(names, cluster.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Tree returns the files that the catalog was loaded from.
func (c *Catalog) Tree() Tree { return c.tree }

// Problems returns every error and warning under the clusters' paths, sorted by file and line.
func (c *Catalog) Problems() []resource.Problem { return slices.Clip(c.problems) }

// For returns a cluster's definitions. The set of a cluster that was not loaded is empty.
func (c *Catalog) For(cluster string) *Set {
	if s := c.sets[cluster]; s != nil {
		return s
	}
	return &Set{}
}

// Place is where a resource is defined.
type Place struct {
	File string
	// Clusters lists the configured clusters that the definition applies to. There may be none.
	Clusters []string
}

// Places finds every definition of a resource in the whole tree, valid or not,
// dot-folders included. The first call parses the files outside the clusters' paths.
func (c *Catalog) Places(key resource.Key) ([]Place, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.everywhere == nil {
		files, err := c.loader.parse(c.tree, func(string) bool { return true })
		if err != nil {
			return nil, err
		}
		c.everywhere = map[resource.Key][]resolve.Placed{}
		for _, p := range documentsOf(files) {
			if !p.IsPart || document.IsPrincipal(p.Key) {
				c.everywhere[p.Key] = append(c.everywhere[p.Key], p)
			}
		}
	}
	var places []Place
	for _, p := range c.everywhere[key] {
		places = append(places, Place{File: p.File.Path, Clusters: c.clustersOf(p)})
	}
	return places, nil
}
