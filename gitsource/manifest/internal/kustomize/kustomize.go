// Package kustomize finds the definitions that Kustomize would give otherwise than their files do.
//
// It renders nothing: a rendered value has no line that a pull request could edit, and
// Kustomize fetches and runs what its files name. Where it cannot tell, it takes a definition for changed.
package kustomize

import (
	"path"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// Repository is a whole tree, since a kustomization reaches beyond a cluster's path.
type Repository struct {
	// Files is sorted by path.
	Files []gitsource.File
	// Read returns nil for a file that is too large.
	Read  func(gitsource.File) ([]byte, error)
	Parse func(gitsource.File) (*document.Content, error)
}

// Scope is what one cluster sees of a repository.
type Scope struct {
	Path string
	// Holds reports whether a file is under the path, and Reads whether it is also read for definitions.
	Holds, Reads func(file string) bool
}

// Findings is what the kustomizations that bear on a path do to it.
type Findings struct {
	Changes []Change
	// Problems holds those that stand whichever of the changes count.
	Problems []resource.Problem
	// Patches holds the paths of the files that are patches, and so no definitions.
	Patches map[string]bool
	// Unseen is a kustomization that takes in something which cannot be read, or "".
	Unseen string

	listedBy map[string][]gitsource.File
}

// Change is a definition that a kustomization changes, or brings in from where it is not read.
type Change struct {
	resolve.Placed
	Problem resource.Problem
	// Cluster is set if all that changes is the label that names its cluster.
	Cluster string
}

var fileNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// Inspect follows the kustomizations under a path or, if the path itself has none, those above it too.
func Inspect(repo Repository, scope Scope) (*Findings, error) {
	in := &inspection{
		Repository: repo, Scope: scope, Findings: Findings{Patches: map[string]bool{}, listedBy: map[string][]gitsource.File{}},
		built: map[string][]object{}, included: map[string]bool{}, parsed: map[string]*resolve.File{},
	}
	_, selfContained := in.kustomizationIn(scope.Path)
	var above []gitsource.File
	for _, f := range repo.Files {
		switch folder, name := path.Split(f.Path); {
		case !slices.Contains(fileNames, name):
		case scope.Holds(f.Path):
			in.build(f)
		case !selfContained && strings.HasPrefix(scope.Path, folder):
			above = append(above, f)
		}
	}
	in.fromAbove = true
	for _, f := range above {
		in.build(f)
	}
	in.finish()
	return &in.Findings, in.err
}

// finish keeps the labels that the outermost kustomizations give, and warns of what none lists.
func (in *inspection) finish() {
	for file := range in.listedBy {
		delete(in.Patches, file)
	}
	defining := map[string]string{} // by folder
	for file, objects := range in.built {
		for _, o := range objects {
			if defining[path.Dir(file)] = file; o.cluster != "" && !in.included[file] {
				in.Changes = append(in.Changes, Change{o.Placed, o.labelled, o.cluster})
			}
		}
	}
	for i := 0; i < len(in.Files) && len(defining) > 0; i++ {
		if f := in.Files[i]; in.Reads(f.Path) && in.listedBy[f.Path] == nil && !in.Patches[f.Path] {
			in.warnUnlisted(f, defining)
		}
	}
}

func (in *inspection) warnUnlisted(f gitsource.File, defining map[string]string) {
	folder := path.Dir(f.Path)
	for defining[folder] == "" && folder != path.Dir(folder) {
		folder = path.Dir(folder)
	}
	if defining[folder] == "" {
		return
	}
	if objects := in.objectsIn(f); len(objects) > 0 {
		in.Problems = append(in.Problems, objects[0].Problem(resource.Warning, objects[0].Line,
			"%s does not list this file, so Kustomize leaves it out, but topicsync reads it. List it, or remove it", defining[folder]))
	}
}
