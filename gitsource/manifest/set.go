package manifest

import "topicsync/reconcile/resource"

// Set is what one cluster's path holds.
type Set struct {
	Definitions map[resource.Key]*resource.Definition
	// Invalid holds the definitions that are there but cannot be used on this cluster, each with a reason.
	Invalid map[resource.Key]resource.Problem
	// Broken holds the paths of the files with an error that may hide a definition.
	Broken map[string]bool
	Rules  []resource.Rule

	profiles profiles
	sources  map[resource.Key]placed // by identity
	parts    map[resource.Key][]placed
	broken   []*file
	skipped  map[string]string // the first file with a skipped document of each name
}

func (c *Catalog) newSet(cluster Cluster) *Set {
	s := &Set{Invalid: map[resource.Key]resource.Problem{}, Broken: map[string]bool{}, profiles: profiles{}, skipped: map[string]string{}}
	definitions, doubtful := c.gather(s, cluster)
	s.Definitions = make(map[resource.Key]*resource.Definition, len(definitions))
	s.sources = make(map[resource.Key]placed, len(definitions))
	for _, p := range definitions {
		c.addDefinition(s, p, cluster.Name)
	}
	for _, p := range doubtful {
		problem := c.unclearRoute(p, cluster.Name)
		c.report(problem)
		s.invalidate(p.keyOn(cluster.Name), p, problem)
	}
	for key, parts := range s.parts {
		for _, part := range parts {
			if s.sources[identityOf(key)].document == nil {
				c.report(orphanWarning(part))
			}
		}
	}
	for _, parts := range partFormats {
		s.freezeForBrokenParts(parts)
	}
	return s
}

// gather gives a set what its definitions draw on. It returns them, and the documents that may or may not be for the cluster.
func (c *Catalog) gather(s *Set, cluster Cluster) (definitions, doubtful []placed) {
	for i := range c.files {
		f := &c.files[i]
		if !cluster.holds(f.Path) {
			continue
		}
		s.noteUnread(f)
		s.Rules = append(s.Rules, f.placedRules()...)
		for _, doc := range f.documents {
			p := placed{doc, f}
			switch route := c.route(p, cluster); {
			case doc.sharedName() != "":
				c.addProfile(s, p)
			case route == unclear:
				doubtful = append(doubtful, p)
			case route == here && doc.isPart:
				put(&s.parts, p.Key, append(s.parts[p.Key], p))
			case route == here:
				definitions = append(definitions, p)
			}
		}
	}
	return append(definitions, s.leadParts(definitions)...), doubtful
}

func (s *Set) invalidate(key resource.Key, p placed, problem resource.Problem) {
	if identity := identityOf(p.Key); s.sources[identity].document == nil {
		s.sources[identity] = p
	}
	s.Invalid[key] = problem
	delete(s.Definitions, key)
}

// noteUnread keeps what is needed to tell a removed definition from one that was not understood.
func (s *Set) noteUnread(f *file) {
	if f.broken {
		s.Broken[f.Path], s.broken = true, append(s.broken, f)
	}
	for _, skipped := range f.skipped {
		for _, name := range skipped.names {
			if s.skipped[name] == "" {
				s.skipped[name] = f.Path
			}
		}
	}
}

func (c *Catalog) addProfile(s *Set, p placed) {
	name := p.sharedName()
	if others := s.profiles[name]; len(others) > 0 {
		c.report(clash(others[0], p))
	}
	s.profiles[name] = append(s.profiles[name], p)
}

func (c *Catalog) addDefinition(s *Set, p placed, cluster string) {
	result, identity := resolve(p, cluster, s.profiles).withParts(p, s.parts[p.Key]).asPrincipal(p, s.parts[p.Key]), identityOf(p.Key)
	c.report(result.problems...)
	if first, taken := s.sources[identity]; taken {
		problem := clash(first, p)
		c.report(problem)
		s.Invalid[first.keyOn(cluster)], s.Invalid[p.keyOn(cluster)] = problem, problem
		delete(s.Definitions, first.keyOn(cluster))
		return
	}
	s.sources[identity] = p
	if result.failure != nil {
		s.Invalid[p.keyOn(cluster)] = *result.failure
	} else {
		s.Definitions[p.keyOn(cluster)] = result.definition
	}
}

// BrokenMention returns a broken file whose text holds the name, or "".
// The text of a link, or of a file over the size limit, is not known.
func (s *Set) BrokenMention(name string) (file string) {
	for _, f := range s.broken {
		if f.mentions(name) {
			return f.Path
		}
	}
	return ""
}

// SkippedMention returns a file with a skipped document that bears the name, or "".
func (s *Set) SkippedMention(name string) (file string) { return s.skipped[withoutScheme(name)] }
