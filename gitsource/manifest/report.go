package manifest

import (
	"cmp"
	"slices"

	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// Report is all that can be said about definitions without asking a broker.
type Report struct {
	// Problems is sorted by file and line.
	Problems []resource.Problem
	// Definitions is sorted by cluster, kind, name and file.
	Definitions []Resolved
	// Skipped lists the documents that are plainly something else, by file and line.
	Skipped []Skipped
	Teams   []*resource.Team
}

// Resolved is one definition on one cluster.
type Resolved struct {
	// Cluster is empty, from Check, for any cluster that the definition does not name.
	Cluster string
	resource.Definition
	Description string
	// Clusters lists the only clusters that the definition is for, or is nil. Another
	// tool's name for a cluster counts only where that tool's documents name several.
	Clusters []string
	// Invalid says why the definition cannot be used. It then has only a key, a file and a line.
	Invalid *resource.Problem
	// Breach says which rule it breaks, if it breaks one whose severity is error.
	Breach string
}

// Skipped is a document that is not a definition.
type Skipped struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Report lists what the catalog holds for its clusters.
func (c *Catalog) Report() *Report {
	report := &Report{Problems: slices.Clone(c.problems), Teams: c.Teams()}
	for cluster, s := range c.sets {
		for _, def := range s.Definitions {
			if !def.Partial {
				report.add(s.sources[identityOf(def.Key)], cluster, resolve.Result{Definition: def})
			}
		}
	}
	listed := map[[3]string]bool{}
	for _, p := range documentsOf(c.files) {
		for _, cluster := range c.clustersOf(p) {
			id := [3]string{cluster, p.Kind, p.Name}
			if problem, invalid := c.sets[cluster].Invalid[p.KeyOn(cluster)]; invalid && !listed[id] {
				listed[id] = true
				report.add(p, cluster, resolve.Result{Failure: &problem})
			}
		}
	}
	for cluster, s := range c.sets {
		report.enforce(s.Rules, func(def Resolved) bool { return def.Cluster == cluster })
	}
	return report.finish(c.files)
}

func (r *Report) add(p resolve.Placed, cluster string, result resolve.Result) {
	resolved := Resolved{Cluster: cluster, Invalid: result.Failure, Description: p.Description, Clusters: p.Clusters}
	resolved.Definition = resource.Definition{Key: p.KeyOn(cluster), File: p.File.Path, Line: p.Line}
	if result.Failure == nil {
		resolved.Definition = *result.Definition
	}
	r.Definitions = append(r.Definitions, resolved)
}

func (r *Report) finish(files []resolve.File) *Report {
	r.Problems = sortProblems(r.Problems)
	slices.SortStableFunc(r.Definitions, func(a, b Resolved) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), a.Compare(b.Key))
	})
	for _, f := range files {
		for _, skipped := range f.Skipped {
			r.Skipped = append(r.Skipped, Skipped{File: f.Path, Line: skipped.Line, Reason: skipped.Reason})
		}
	}
	return r
}

func sortProblems(problems []resource.Problem) []resource.Problem {
	slices.SortFunc(problems, func(a, b resource.Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}
