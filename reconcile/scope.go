package reconcile

import (
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// principalPatterns returns those of include or exclude that are meant for
// principals: every principal's name has a colon, and no topic's has.
func principalPatterns(patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool {
		return pattern != "*" && !strings.Contains(pattern, ":")
	})
}

func (c *Cluster) principalInScope(name string) bool {
	include := principalPatterns(c.Include)
	return (len(include) == 0 || resource.MatchAny(include, name)) && !resource.MatchAny(principalPatterns(c.Exclude), name)
}

// keptToTopics reports whether include names only topics. Such a cluster manages
// the principals that Git defines, but is offered no others.
func (c *Cluster) keptToTopics() bool {
	return len(c.Include) > 0 && len(principalPatterns(c.Include)) == 0
}

// warnOfExcludedPrincipals keeps a committed grant, or its removal, from doing nothing in silence.
func (p *pass) warnOfExcludedPrincipals() {
	for _, def := range p.roster.excluded {
		if def.Kind != resource.Principal.Name {
			continue
		}
		p.problems = append(p.problems, resource.Problem{
			Severity: resource.Warning, Cluster: p.Name, File: def.File, Line: def.Line,
			Message: def.Key.String() + " is not applied to " + p.Name + ", whose include or exclude leaves it out. Change those patterns, or name its clusters with clusters:.",
		})
	}
}
