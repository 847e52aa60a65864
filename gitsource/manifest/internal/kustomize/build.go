package kustomize

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// This file follows what a kustomization takes in.

type inspection struct {
	Repository
	Scope
	Findings
	built    map[string][]object // by kustomization
	included map[string]bool     // the kustomizations that another takes in
	parsed   map[string]*resolve.File
	// fromAbove says that what is now being built matters only for the files under the path.
	fromAbove bool
	// renamesMore says that some configuration lets a prefix reach other fields than metadata.name.
	renamesMore bool
	err         error
}

// object is a definition on its way through Kustomize.
type object struct {
	resolve.Placed
	// renamed says that a selector may know it by another name than its file's.
	renamed bool
	// cluster is the last name for its cluster that it was labelled with, at labelled.
	cluster  string
	labelled resource.Problem
}

// kustomization is one that is being applied to some objects.
type kustomization struct {
	*inspection
	file    gitsource.File
	root    *yamldoc.Node
	objects []object
}

func (in *inspection) build(f gitsource.File) []object {
	if _, started := in.built[f.Path]; !started {
		in.built[f.Path] = nil // which is what a cycle finds
		in.built[f.Path] = in.apply(f, nil, map[string]bool{})
	}
	return in.built[f.Path]
}

// apply returns what a kustomization gives. A component starts with the objects of the one that names it.
func (in *inspection) apply(f gitsource.File, objects []object, components map[string]bool) []object {
	k := &kustomization{inspection: in, file: f, objects: objects}
	roots, sound := parse(in.text(f))
	if !sound || f.Link {
		return k.unreadable()
	} else if len(roots) == 0 {
		return objects
	}
	k.root = roots[0]
	for _, entry := range slices.Concat(items(k.root, "resources"), items(k.root, "bases")) {
		k.takeIn(entry)
	}
	for _, entry := range items(k.root, "components") {
		if component, found := in.kustomizationIn(k.pathOf(entry)); !found {
			k.unseen(entry, entry.Text)
		} else if !components[component.Path] {
			components[component.Path], in.included[component.Path] = true, true
			had := len(k.objects)
			k.objects = in.apply(component, k.objects, components)
			k.checkInside(entry, component.Path, k.objects[min(had, len(k.objects)):])
		}
	}
	for _, entry := range slices.Concat(items(k.root, "generators"), items(k.root, "helmCharts"), items(k.root, "helmChartInflationGenerator")) {
		k.unseen(entry, k.describe(entry))
	}
	k.transform()
	seen := map[object]bool{}
	return slices.DeleteFunc(k.objects, func(o object) (repeated bool) {
		repeated, seen[o] = seen[o], true
		return repeated
	})
}

// unreadable takes everything beneath the kustomization for changed, since any of it may be a patch.
func (k *kustomization) unreadable() []object {
	folder, _ := path.Split(k.file.Path)
	for _, f := range k.Files {
		if strings.HasPrefix(f.Path, folder) && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(f.Path)) {
			k.objects = append(k.objects, k.objectsIn(f)...)
		}
	}
	k.block(k.objects, k.problem(resource.Error, 0, "this kustomization cannot be read, so it is not known what it does to the definitions beside it. Fix it"))
	return k.objects
}

func (k *kustomization) takeIn(entry *yamldoc.Node) {
	var objects []object
	f, isFile := k.find(k.pathOf(entry))
	base, isBase := k.kustomizationIn(k.pathOf(entry))
	switch {
	case isBase:
		f, k.included[base.Path] = base, true
		objects = k.build(base)
	case isFile && !f.Link:
		objects, k.listedBy[f.Path] = k.objectsIn(f), append(k.listedBy[f.Path], k.file)
		if content := k.parsed[f.Path]; content != nil && content.Broken && !k.Reads(f.Path) {
			k.report(k.problem(resource.Error, entry.Line, "%s has an error, and may hold a definition. Fix it", advice.Shown(f.Path)))
		}
	case !k.wasRemoved(entry):
		k.unseen(entry, entry.Text)
		return
	}
	k.checkInside(entry, f.Path, objects)
	k.objects = append(k.objects, objects...)
}

// wasRemoved holds for an entry that names something of the path's own, which is no longer there.
func (k *kustomization) wasRemoved(entry *yamldoc.Node) bool {
	for name := k.pathOf(entry); name != path.Dir(name); name = path.Dir(name) {
		if f, _ := k.find(name); f.Link {
			return false
		}
	}
	return !remote.MatchString(entry.Text) && !strings.HasPrefix(k.pathOf(entry), "..") && k.Holds(k.pathOf(entry))
}

// checkInside blocks the definitions that an entry brings in from where they are not read.
func (k *kustomization) checkInside(entry *yamldoc.Node, file string, objects []object) {
	if k.Holds(k.file.Path) && (!k.Holds(file) || !k.Reads(file) && !slices.Contains(fileNames, path.Base(file))) {
		outside := slices.DeleteFunc(slices.Clone(objects), func(o object) bool { return k.Reads(o.File.Path) })
		k.block(outside, k.problem(resource.Error, entry.Line, "%s has definitions that topicsync does not read, since it is no YAML file under the cluster's path. "+remedy, advice.Shown(entry.Text)))
	}
}

var (
	remote      = regexp.MustCompile(`://|^git@|^git::|^\w+(\.\w+)+/.+/`)
	namesTopics = regexp.MustCompile(`(?i)(^|[^.\w])(kafka|pulsar)?topics?($|[^.\w]|\.ya?ml)`)
	namesBroker = regexp.MustCompile(`(?i)kafka|pulsar|redpanda`)
	// plainlyOther matches what installs an operator or makes secrets.
	plainlyOther = regexp.MustCompile(`(?i)operator|\bcrds?\b|SecretGenerator|ConfigMapGenerator|sops`)
)

// unseen reports what is fetched or generated, going by the text that describes it.
func (k *kustomization) unseen(entry *yamldoc.Node, description string) {
	const message = "topicsync cannot see what this gives, since it is fetched, generated or not among the files, "
	switch {
	case k.fromAbove:
	case namesTopics.MatchString(description):
		k.report(k.problem(resource.Error, entry.Line, message+"and it seems to hold topics. "+remedy))
	case plainlyOther.MatchString(description):
	case namesBroker.MatchString(description) || len(k.objects) > 0 || path.Dir(k.file.Path) == path.Clean(k.Path):
		k.Unseen = cmp.Or(k.Unseen, k.file.Path)
		k.report(k.problem(resource.Warning, entry.Line, message+"so it deletes nothing. Move this to a kustomization outside the definitions' path"))
	}
}

// describe returns all the words of a generator or a chart, and those of the files that it names.
func (k *kustomization) describe(node *yamldoc.Node) string {
	words := []string{node.Text}
	if f, found := k.find(k.pathOf(node)); found {
		words = append(words, k.text(f))
	}
	for _, item := range node.Items {
		words = append(words, k.describe(item))
	}
	for _, e := range node.Entries {
		words = append(words, e.Key.Text, k.describe(e.Value))
	}
	return strings.Join(words, " ")
}

const remedy = "Commit what kustomize build prints, and set the cluster's path to that"

func (k *kustomization) problem(severity resource.Severity, line int, format string, args ...any) resource.Problem {
	problem := advice.Problem(severity, line, format, args...)
	problem.File = k.file.Path
	return problem
}

func (in *inspection) report(problem resource.Problem) {
	if !in.fromAbove {
		in.Problems = append(in.Problems, problem)
	}
}

func (in *inspection) block(objects []object, problem resource.Problem) {
	for _, o := range objects {
		if !in.fromAbove || in.Reads(o.File.Path) {
			in.Changes = append(in.Changes, Change{Placed: o.Placed, Problem: problem})
		}
	}
}
