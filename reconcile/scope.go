package reconcile

import (
	"slices"
	"strings"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/removal"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file says which resources are a cluster's concern.

// inScope reports whether include and exclude let the cluster see a resource at all.
func (c *Cluster) inScope(key resource.Key) bool {
	if isUser(key) {
		return c.principalInScope(key.Name)
	}
	return isSingleton(key) || (len(c.Include) == 0 || resource.MatchAny(c.Include, key.Name)) && !resource.MatchAny(c.Exclude, key.Name)
}

func isUser(key resource.Key) bool {
	return key.Kind == resource.Principal.Name || key.Kind == resource.Credential.Name
}

func isSingleton(key resource.Key) bool {
	kind := resource.KindNamed(key.Kind)
	return kind != nil && kind.Singleton
}

// definition returns the resource's definition, if it has a valid one in scope.
func (p *pass) definition(key resource.Key) *resource.Definition {
	if !p.inScope(key) {
		return nil
	}
	return p.set.Definitions[key]
}

// setAt returns the cluster's definitions at any commit that has been fetched.
func (p *pass) setAt(commit string) (*manifest.Set, error) {
	if commit == p.commit {
		return p.set, nil
	}
	catalog, err := p.source.Catalog(commit)
	if err != nil {
		return nil, err
	}
	return catalog.For(p.Name), nil
}

// brokenPlace names the file with an error that holds, or may hold, the resource's definition.
func (p *pass) brokenPlace(key resource.Key, e *plan.Entry) string {
	if !p.inScope(key) {
		return ""
	}
	if problem, invalid := p.set.Invalid[key]; invalid {
		return problem.File
	}
	if e != nil && p.set.Broken[e.File] {
		return e.File
	}
	return p.set.BrokenMention(removal.AsWritten(key))
}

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

// excludedPrincipals keeps a committed grant, or its removal, from doing nothing in silence.
func (p *pass) excludedPrincipals() (problems []resource.Problem) {
	for _, def := range p.sorted.excluded {
		if def.Kind != resource.Principal.Name {
			continue
		}
		problems = append(problems, resource.Problem{
			Severity: resource.Warning, Cluster: p.Name, File: def.File, Line: def.Line,
			Message: def.Key.String() + " is not applied to " + p.Name + ", whose include or exclude leaves it out. Change those patterns, or name its clusters with clusters:.",
		})
	}
	return problems
}
