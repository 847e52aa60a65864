package kustomize

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/gitsource/manifest/internal/yamldoc"
)

func (r Repository) find(file string) (gitsource.File, bool) {
	i, found := slices.BinarySearchFunc(r.Files, file, func(f gitsource.File, file string) int { return strings.Compare(f.Path, file) })
	if !found {
		return gitsource.File{}, false
	}
	return r.Files[i], true
}

func (r Repository) kustomizationIn(folder string) (gitsource.File, bool) {
	for _, name := range fileNames {
		if f, found := r.find(path.Join(folder, name)); found {
			return f, true
		}
	}
	return gitsource.File{}, false
}

func (k *kustomization) pathOf(entry *yamldoc.Node) string {
	return path.Join(path.Dir(k.file.Path), entry.Text)
}

// notYAML stands for the text of a file that cannot be read.
const notYAML = "{"

func (in *inspection) text(f gitsource.File) string {
	if f.Link {
		return notYAML
	}
	data, err := in.Read(f)
	in.err = cmp.Or(in.err, err)
	text, _, err := yamldoc.Decode(data)
	if data == nil || err != nil {
		return notYAML
	}
	return text
}

// objectsIn returns a file's definitions that Kustomize can take.
func (in *inspection) objectsIn(f gitsource.File) (objects []object) {
	if in.parsed[f.Path] == nil {
		content, err := in.Parse(f)
		if in.err = cmp.Or(in.err, err); err != nil {
			return nil
		}
		in.parsed[f.Path] = &resolve.File{File: f, Content: content}
	}
	for _, doc := range in.parsed[f.Path].Documents {
		if doc.Identity != nil {
			objects = append(objects, object{Placed: resolve.Placed{Document: doc, File: in.parsed[f.Path]}})
		}
	}
	return objects
}

// parse returns the documents that are not empty, and whether they can be trusted.
func parse(text string) (roots []*yamldoc.Node, sound bool) {
	sound = true
	failure := yamldoc.Read(text, func(d yamldoc.Document) {
		if sound = sound && len(d.Faults) == 0; !d.Root.Null {
			roots = append(roots, d.Root)
		}
	})
	return roots, sound && failure == nil
}

// get ignores case, as Kustomize does. It returns an empty node for a key that is not there.
func get(node *yamldoc.Node, key string) *yamldoc.Node {
	for _, e := range node.Entries {
		if strings.EqualFold(e.Key.Text, key) && !e.Value.Null {
			return e.Value
		}
	}
	return &yamldoc.Node{Null: true}
}

func items(node *yamldoc.Node, key string) []*yamldoc.Node { return get(node, key).Items }
