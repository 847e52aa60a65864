package importer

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

// candidate is a valid definition, at the place that it came from. Another may share its name.
type candidate struct {
	manifest.Resolved
	partial bool
}

func (c candidate) place() place { return place{c.File, c.Line} }

// validate reads a draft as a pass would, and reports its problems at their places in the source.
func (c *conversion) validate(d *draft) error {
	text, origins := d.native()
	report, err := manifest.Check(treeOf(map[string][]byte{"draft.yaml": text, draftText: []byte(d.text.text)}))
	if err != nil {
		return err
	}
	for _, problem := range report.Problems {
		// A draft keeps no tags, so one would not help.
		message := strings.Replace(problem.Message, " or, if this is it, put !!str before it", "", 1)
		at := origins[min(max(problem.Line, 1), len(origins))-1]
		if problem.File == draftText {
			at = d.text.place
		}
		c.report(problem.Severity, at, message)
	}
	for _, def := range report.Definitions {
		if def.Invalid == nil && !d.failed {
			def.File, def.Line = d.file, d.line
			c.found = append(c.found, candidate{def, d.partial})
		}
	}
	return nil
}

// distinct keeps one of the candidates that say the same, and none of those that disagree.
func (c *conversion) distinct() []manifest.Resolved {
	sameName := map[resource.Key][]candidate{}
	for _, found := range c.found {
		identity := resource.Key{Kind: found.Kind, Name: resource.KindNamed(found.Kind).Fold(found.Name) + " " + found.Cluster}
		sameName[identity] = append(sameName[identity], found)
	}
	var kept []manifest.Resolved
	for _, identity := range resource.SortedKeys(sameName) {
		all := sameName[identity]
		fullest := slices.MaxFunc(all, func(a, b candidate) int { return len(a.Fields) - len(b.Fields) })
		switch i := slices.IndexFunc(all, func(other candidate) bool { return !fullest.covers(other) }); {
		case i < 0:
			kept = append(kept, fullest.Resolved)
		case all[i].Name != fullest.Name:
			c.fail(all[i].place(), "%s collides with %s at %s: the broker cannot hold both names. Import each cluster's files by themselves", all[i].Key, fullest.Name, fullest.place())
		default:
			c.fail(all[i].place(), "%s has other values at %s, so neither is imported. Import each cluster's files by themselves", all[i].Key, fullest.place())
		}
	}
	return kept
}

// covers reports whether nothing is lost by writing c in place of other, as with a state file and its code.
func (c candidate) covers(other candidate) bool {
	if other.partial {
		filled := resource.Fields{}
		maps.Copy(filled, c.Fields)
		maps.Copy(filled, other.Fields)
		other.Fields = filled
	}
	return c.Fields[resource.SchemaText] == other.Fields[resource.SchemaText] && bytes.Equal(manifest.Render(c.Definition), manifest.Render(other.Definition))
}

// render writes the files, and reads each back to be sure that it says what was found.
func (c *conversion) render() error {
	names, err := fileNames(c.Definitions)
	if err != nil {
		return err
	}
	c.Files = map[string][]byte{}
	for _, def := range c.Definitions {
		files := withText(names[def.Key][0], def)
		names[def.Key] = names[def.Key][1:]
		maps.Copy(c.Files, files)
		report, err := manifest.Check(treeOf(files))
		if err != nil {
			return err
		}
		if again := report.Definitions; len(again) != 1 || again[0].Invalid != nil || again[0].Kind != def.Kind || def.Name != "" && again[0].Name != def.Name || !maps.Equal(again[0].Fields, def.Fields) {
			return fmt.Errorf("%s:%d: %s would not read back with the same values, so nothing was written. Leave it out, and write it by hand", def.File, def.Line, def.Key)
		}
	}
	return nil
}

// fileNames gives each definition the name that export would. One resource may have several, for several clusters.
func fileNames(defs []manifest.Resolved) (map[resource.Key][]string, error) {
	const cluster = "import"
	empty, err := new(manifest.Loader).Load(treeOf(nil), []manifest.Cluster{{Name: cluster}})
	if err != nil {
		return nil, err
	}
	bare, keyOf := make([]resource.Definition, len(defs)), map[string]resource.Key{}
	for i, def := range defs {
		bare[i].Key = def.Key
		keyOf[string(manifest.Render(bare[i]))] = def.Key
	}
	files, err := empty.Add(cluster, bare)
	names := map[resource.Key][]string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		key := keyOf[string(files[name])]
		names[key] = append(names[key], name)
	}
	return names, err
}

func treeOf(files map[string][]byte) manifest.Tree {
	tree := manifest.Tree{Read: func(name string, _ int64) ([]byte, error) { return files[name], nil }}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		tree.Files = append(tree.Files, gitsource.File{Path: name, ID: name})
	}
	return tree
}
