package importer

import (
	"slices"

	"topicsync/reconcile/resource"
)

func isNative(root *node) bool {
	kind := root.textAt("kind")
	return !root.hasAny("apiVersion", "spec") && (resource.KindNamed(kind) != nil || kind == resource.ProfileKind || kind == resource.RuleKind)
}

// readInPlace takes the definitions in the formats that a pass reads as they are.
func (c *conversion) readInPlace(in inputs, check Checker) error {
	in.inPlace = slices.DeleteFunc(in.inPlace, func(file string) bool { return c.drawn[identity(file)] })
	if len(in.inPlace) == 0 {
		return nil
	}
	report, err := check(in.inPlace)
	if err != nil {
		return err
	}
	listed := map[place]bool{}
	for _, skipped := range report.Skipped {
		at := place{skipped.File, skipped.Line}
		if listed[at] = true; !in.settled[at] && !in.converted[at] {
			c.omit(at, "this document", skipped.Reason)
		}
	}
	for _, problem := range report.Problems {
		// That a document is skipped needs saying only once, and not at all if it is converted.
		if problem.Severity == resource.Error || !listed[place{problem.File, problem.Line}] {
			c.Problems = append(c.Problems, problem)
		}
	}
	warned := map[string]bool{}
	for _, def := range report.Definitions {
		at := place{def.File, def.Line}
		if def.Invalid != nil || in.settled[at] {
			continue
		}
		if resource.KindNamed(def.Kind).Singleton {
			def.Name = "" // a pass gives it the cluster's
		}
		c.found = append(c.found, candidate{Resolved: def})
		// A definition has clusters only where the other tool's files name several.
		if def.Clusters != nil && !warned[def.Cluster] {
			warned[def.Cluster] = true
			c.report(resource.Warning, at, "the files name several clusters, so this one's definitions keep clusters: ["+def.Cluster+"]. Give it that name in the configuration")
		}
	}
	return nil
}
