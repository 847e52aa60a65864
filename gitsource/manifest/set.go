package manifest

import (
	"cmp"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/format"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/gitsource/manifest/internal/schemafile"
	"topicsync/gitsource/manifest/internal/team"
	"topicsync/reconcile/resource"
)

// Set is what one cluster's path holds.
type Set struct {
	Definitions map[resource.Key]*resource.Definition
	// Invalid holds the definitions that are there but cannot be used on this cluster, each with a reason.
	Invalid map[resource.Key]resource.Problem
	// Broken holds the paths of the files with an error that may hide a definition.
	Broken map[string]bool
	Rules  []resource.Rule

	teams   team.Teams
	shared  team.Shared
	sources map[resource.Key]resolve.Placed // by identity
	parts   map[resource.Key][]resolve.Placed
	broken  []*resolve.File
	skipped map[string]string // the first file with a skipped document of each name
	// renaming is a kustomization with an error, which may give any name, and unseen one that may take in anything.
	renaming, unseen string
}

func (c *Catalog) newSet(cluster Cluster) *Set {
	s := &Set{
		Invalid: map[resource.Key]resource.Problem{}, Broken: map[string]bool{},
		parts: map[resource.Key][]resolve.Placed{}, skipped: map[string]string{},
	}
	var problems []resource.Problem
	s.teams, problems = teamsOf(c.files, cluster)
	definitions, unrouted, trespassing := c.gather(s, cluster)
	s.Definitions = make(map[resource.Key]*resource.Definition, len(definitions))
	s.sources = make(map[resource.Key]resolve.Placed, len(definitions))
	for _, p := range definitions {
		c.addDefinition(s, p, cluster.Name)
	}
	for _, p := range unrouted {
		problem := c.unclearRoute(p, cluster.Name)
		c.report(problem)
		s.invalidate(p.KeyOn(cluster.Name), p, problem)
	}
	for _, p := range trespassing { // they hold up nothing that its owner defines
		problem, key := *s.teams.Trespass(p), p.KeyOn(cluster.Name)
		if problems = append(problems, problem); s.sources[identityOf(p.Key)].Document == nil {
			s.invalidate(key, p, problem)
		}
	}
	for key, parts := range s.parts {
		for _, part := range parts {
			if s.sources[identityOf(key)].Document == nil {
				c.report(orphanWarning(part))
			}
		}
	}
	for _, parts := range format.Parts {
		s.invalidateForBrokenParts(parts)
	}
	c.blockKustomized(s, cluster)
	c.report(append(problems, s.addGrants()...)...)
	return s
}

// gather gives a set what its definitions draw on. It returns them, the documents that
// may or may not be for the cluster, and those in the folder of a team that does not own them.
func (c *Catalog) gather(s *Set, cluster Cluster) (definitions, unrouted, trespassing []resolve.Placed) {
	var shared []resolve.Placed
	definitions = make([]resolve.Placed, 0, len(c.files))
	for i := range c.files {
		f := &c.files[i]
		if !cluster.holds(f.Path) {
			continue
		}
		s.noteUnread(f)
		s.Rules = append(s.Rules, s.teams.Confine(f.PlacedRules())...)
		for _, doc := range f.Documents {
			p := resolve.Placed{Document: doc, File: f}
			switch route := c.route(p, cluster); {
			case doc.SharedName() != "":
				shared = append(shared, p)
			case route != elsewhere && s.teams.Trespass(p) != nil:
				trespassing = append(trespassing, p)
			case route == unclear:
				unrouted = append(unrouted, p)
			case route == here && doc.IsPart:
				s.parts[p.Key] = append(s.parts[p.Key], p)
			case route == here:
				definitions = append(definitions, p)
			}
		}
	}
	s.shared = s.teams.Share(shared)
	for _, p := range shared {
		if first := s.shared.For(p)[p.SharedName()][0]; first != p {
			c.report(clash(first, p))
		}
	}
	return append(definitions, s.takeStandIns(definitions)...), unrouted, trespassing
}

func (s *Set) invalidate(key resource.Key, p resolve.Placed, problem resource.Problem) {
	if identity := identityOf(p.Key); s.sources[identity].Document == nil {
		s.sources[identity] = p
	}
	s.Invalid[key] = problem
	delete(s.Definitions, key)
}

// noteUnread keeps what is needed to tell a removed definition from one that was not understood.
func (s *Set) noteUnread(f *resolve.File) {
	if f.Broken {
		s.Broken[f.Path], s.broken = true, append(s.broken, f)
	}
	for _, skipped := range f.Skipped {
		for _, name := range skipped.Names {
			if s.skipped[name] == "" {
				s.skipped[name] = f.Path
			}
		}
	}
}

func (c *Catalog) addDefinition(s *Set, p resolve.Placed, cluster string) {
	result, identity := s.teams.Bound(p, s.parts[p.Key], resolve.Definition(p, cluster, s.shared.For(p), s.parts[p.Key])), identityOf(p.Key)
	result = schemafile.Attach(p, result, c.text)
	c.report(result.Problems...)
	if first, taken := s.sources[identity]; taken {
		problem := clash(first, p)
		c.report(problem)
		s.Invalid[first.KeyOn(cluster)], s.Invalid[p.KeyOn(cluster)] = problem, problem
		delete(s.Definitions, first.KeyOn(cluster))
		return
	}
	s.sources[identity] = p
	if result.Failure != nil {
		s.Invalid[p.KeyOn(cluster)] = *result.Failure
	} else {
		s.Definitions[p.KeyOn(cluster)] = result.Definition
	}
}

// BrokenMention returns a broken file whose text holds the name, or a kustomization that may give it, or "".
// The text of a link, or of a file over the size limit, is not known.
func (s *Set) BrokenMention(name string) (file string) {
	for _, f := range s.broken {
		if f.Mentions(name) {
			return f.Path
		}
	}
	return s.renaming
}

// SkippedMention returns a file with a skipped document that bears the name, or a kustomization that may take one in, or "".
func (s *Set) SkippedMention(name string) (file string) {
	return cmp.Or(s.skipped[document.WithoutScheme(name)], s.unseen)
}
