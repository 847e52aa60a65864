package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/kustomize"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// kustomized holds what Kustomize does under each cluster's path, by that path.
type kustomized map[string]*kustomize.Findings

// inspectKustomizations also takes the patches out of the files, since they only look like definitions.
func (l *Loader) inspectKustomizations(tree Tree, clusters []Cluster, files []resolve.File) (kustomized, error) {
	all := kustomized{}
	for _, c := range clusters {
		if all[c.Path] != nil {
			continue
		}
		reads := func(file string) bool { return hasDefinitionExtension(file) && c.holds(file) }
		found, err := kustomize.Inspect(l.repository(tree), kustomize.Scope{Path: c.Path, Holds: c.holds, Reads: reads})
		if err != nil {
			return nil, err
		}
		all[c.Path] = found
		for i := range files {
			if f := &files[i]; found.Patches[f.Path] && !f.Broken {
				f.Content = asPatch(f.Content)
			}
		}
	}
	return all, nil
}

func asPatch(c *document.Content) *document.Content {
	patch := document.Skipped{Line: 1, Reason: "it is a Kustomize patch"}
	for _, doc := range c.Documents {
		patch.Names = append(patch.Names, document.WithoutScheme(doc.Name))
	}
	for _, skipped := range c.Skipped {
		patch.Names = append(patch.Names, skipped.Names...)
	}
	return &document.Content{Skipped: []document.Skipped{patch}}
}

func (l *Loader) repository(tree Tree) kustomize.Repository {
	return kustomize.Repository{
		Files: tree.Files,
		Read: func(f gitsource.File) ([]byte, error) {
			data, err := tree.Read(f.ID, maxFileSize)
			if errors.Is(err, gitsource.ErrTooLarge) {
				return nil, nil
			} else if err != nil {
				return nil, fmt.Errorf("%w %s: %w", errUnread, f.Path, err)
			}
			return append([]byte{}, data...), nil
		},
		Parse: func(f gitsource.File) (*document.Content, error) {
			files := []resolve.File{{File: f}}
			if f.Link {
				return linkContent(f.Path), nil
			}
			err := l.fill(tree, files)
			return files[0].Content, err
		},
	}
}

func (c *Catalog) relist(cluster string, files map[string][]byte, definitionOf map[string]string) error {
	target, _ := c.cluster(cluster)
	return c.kustomized[target.Path].Relist(c.loader.repository(c.tree), files, definitionOf)
}

// blockKustomized fails each definition that Kustomize would give the cluster otherwise than its file does.
func (c *Catalog) blockKustomized(s *Set, cluster Cluster) {
	found := c.kustomized[cluster.Path]
	problems, misdirects := slices.Clone(found.Problems), c.misdirects(found, cluster)
	for _, change := range found.Changes {
		if change.Cluster != "" && !misdirects(change.Cluster) || !c.mayBeFor(change.Placed, cluster) {
			continue
		}
		problems = append(problems, change.Problem)
		for _, p := range s.usersOf(change.Placed) {
			s.invalidate(p.KeyOn(cluster.Name), p, change.Problem)
		}
	}
	s.unseen, problems = found.Unseen, sortProblems(problems)
	for _, problem := range problems {
		if problem.Severity == resource.Error {
			s.Broken[problem.File], s.renaming = true, cmp.Or(s.renaming, problem.File)
		}
	}
	c.report(problems...)
}

// misdirects returns whether ignoring a label could give the cluster what is meant for another.
func (c *Catalog) misdirects(found *kustomize.Findings, cluster Cluster) func(label string) bool {
	labels := map[string]bool{}
	for _, change := range found.Changes {
		labels[change.Cluster] = true
	}
	delete(labels, "")
	return func(label string) bool {
		_, configured := c.cluster(label)
		return label != cluster.Name && (configured || len(labels) > 1)
	}
}

func (c *Catalog) mayBeFor(p resolve.Placed, cluster Cluster) bool {
	kind := resource.KindNamed(p.Kind)
	switch {
	case kind == nil:
		return cluster.Broker == resource.Kafka // one of Jikkou's shared documents
	case cluster.holds(p.File.Path):
		return c.route(p, cluster) != elsewhere
	}
	return kind.Broker == cluster.Broker
}

// usersOf returns the definitions that draw on a shared document, or else the document itself.
func (s *Set) usersOf(p resolve.Placed) (users []resolve.Placed) {
	if p.SharedName() == "" {
		return []resolve.Placed{p}
	}
	for _, source := range s.sources {
		if source.SharedKind() == p.Kind && slices.Contains(source.ConfigMaps, p.Name) {
			users = append(users, source)
		}
	}
	return users
}

// blockKustomized is for when there are no clusters, and so no label can mislead.
func (r *Report) blockKustomized(found *kustomize.Findings) {
	r.Problems = append(r.Problems, found.Problems...)
	blocked := map[resource.Key][]kustomize.Change{}
	for _, change := range found.Changes {
		if change.Cluster == "" {
			r.Problems, blocked[change.Key] = append(r.Problems, change.Problem), append(blocked[change.Key], change)
		}
	}
	for i, def := range r.Definitions {
		for _, change := range blocked[def.Key] {
			if change.IsPart || change.File.Path == def.File {
				r.Definitions[i].Definition, r.Definitions[i].Invalid = resource.Definition{Key: def.Key, File: def.File, Line: def.Line}, &change.Problem
			}
		}
	}
}
