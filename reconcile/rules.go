package reconcile

import (
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/resource"
	"topicsync/reconcile/rule"
)

// guardrails is one catalog's rules, and what they say of its definitions.
type guardrails struct {
	catalog  *manifest.Catalog
	sets     map[string]rule.Set // by cluster
	problems []resource.Problem
}

func newGuardrails(catalog *manifest.Catalog, clusters []manifest.Cluster) *guardrails {
	g := &guardrails{catalog: catalog, sets: map[string]rule.Set{}, problems: catalog.Problems()}
	for _, c := range clusters {
		definitions := catalog.For(c.Name)
		rules, problems := rule.Compile(definitions.Rules)
		if g.sets[c.Name], g.problems = rules, append(g.problems, problems...); rules.Empty() {
			continue
		}
		for _, def := range definitions.Definitions {
			g.problems = append(g.problems, rules.Problems(c.Name, def)...)
		}
	}
	return g
}

// guardrails keeps those of the tracked branch, which every pass asks for, and of one other catalog.
func (s *source) guardrails(catalog *manifest.Catalog) *guardrails {
	kept := &s.otherRules
	if catalog == s.tracked {
		kept = &s.trackedRules
	}
	if *kept == nil || (*kept).catalog != catalog {
		*kept = newGuardrails(catalog, s.clusters)
	}
	return *kept
}

// problems returns all that is wrong with a catalog, without asking a broker.
func (s *source) problems(catalog *manifest.Catalog) []resource.Problem {
	return s.guardrails(catalog).problems
}

// ruleVeto says which rules a resource's writes would break, and warns of those that only warn.
func (p *pass) ruleVeto(s *review.Subject) string {
	if s.Definition == nil || p.rules.Empty() || alreadyAnnounced(s) {
		return ""
	}
	var reasons []string
	for _, breach := range p.rules.CheckChange(p.Name, s.Definition, s.Live, s.Step.Set) {
		if breach.Severity == resource.Error {
			reasons = append(reasons, breach.Message)
		} else if !breach.Broken {
			p.problems = append(p.problems, breach.Problem(p.Name, s.Definition))
		}
	}
	return strings.Join(reasons, " ")
}

// alreadyAnnounced reports whether the writes only finish what passed the rules before.
func alreadyAnnounced(s *review.Subject) bool {
	for name, v := range s.Step.Set {
		if s.Entry == nil || !slices.Contains(s.Entry.Intent[name].To, v) {
			return false
		}
	}
	return true
}

// wouldBreak returns the rules that a definition would newly break if it took the values.
func (p *pass) wouldBreak(def *resource.Definition, values resource.Values) (messages []string) {
	if _, removes := values[resource.Exists]; removes || p.rules.Empty() {
		return nil
	}
	edited := *def
	edited.Fields = resource.Fields{}
	maps.Copy(edited.Fields, def.Fields)
	for name, v := range values {
		edited.Fields.Put(name, v)
	}
	already := p.rules.Check(p.Name, def)
	for _, breach := range p.rules.Check(p.Name, &edited) {
		if !slices.Contains(already, breach) {
			messages = append(messages, breach.Message)
		}
	}
	return messages
}
