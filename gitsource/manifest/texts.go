package manifest

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/layout"
	"topicsync/gitsource/manifest/internal/schemafile"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// This file is the texts that definitions keep in files of their own.

// MayHoldText reports whether a definition could name the file, wherever in the repository it is.
func MayHoldText(file string) bool { return schemafile.Has(file) }

// TextEnding returns the usual ending for the file of a schema of some type.
func TextEnding(schemaType string) string { return schemafile.Ending(schemaType) }

// Draws reports whether a definition names the file.
func (c *Catalog) Draws(file string) bool { return c.drawn[file] > 0 }

func (c *Catalog) text(file, schemaType string) (schemafile.Text, bool) {
	c.drawn[file]++
	if data, changed := c.changed[file]; changed {
		return schemafile.Parse(data, schemaType), data != nil
	}
	i, found := slices.BinarySearchFunc(c.tree.Files, file, func(f gitsource.File, file string) int { return strings.Compare(f.Path, file) })
	if !found && c.tree.Beyond != nil {
		data, err := c.tree.Beyond(file)
		return schemafile.Parse(data, schemaType), err == nil
	} else if !found || c.tree.Files[i].Link {
		return schemafile.Text{}, false
	}
	return c.loader.text(c.tree, c.tree.Files[i].ID, schemaType), true
}

// EditTexts is Edit for values of which some stand for texts.
func (c *Catalog) EditTexts(cluster string, key resource.Key, values resource.Values, texts resource.Texts) (map[string][]byte, error) {
	def, digest, rest := c.For(cluster).Definitions[key], values[resource.SchemaText], maps.Clone(values)
	if def == nil || def.Source == "" || !digest.IsSet {
		return c.Edit(cluster, key, values)
	} else if texts[digest.Text] == "" {
		return nil, unsafe(errors.New("the text of that version is no longer at hand"))
	}
	delete(rest, resource.SchemaText)
	files, err := c.Edit(cluster, key, rest)
	if err == nil {
		err = unsafe(c.writeText(cluster, def, texts[digest.Text], files))
	}
	if err != nil {
		return nil, err
	}
	want := (&edit{changes: values}).changed(def)
	if edited := c.with(files); edited.For(cluster).Definitions[key] != nil {
		want.Source = edited.For(cluster).Definitions[key].Source
		return files, unsafe(c.differsOnlyIn(edited, cluster, map[resource.Key]*resource.Definition{key: want}))
	}
	return nil, unsafe(errors.New("the edited definition would have an error"))
}

// writeText gives the definition a file of its own if it shares one, with another subject or another cluster.
func (c *Catalog) writeText(cluster string, def *resource.Definition, text string, files map[string][]byte) error {
	file, now := def.SourcePath(), c.with(files)
	i, _ := slices.BinarySearchFunc(c.tree.Files, file, func(f gitsource.File, file string) int { return strings.Compare(f.Path, file) })
	earlier, err := c.tree.Read(c.tree.Files[i].ID, maxFileSize)
	if err != nil {
		return fmt.Errorf("%w %s: %w", errUnread, file, err)
	}
	if p := now.For(cluster).sources[def.Key]; c.drawn[file] > 1 || len(c.otherClusters(p, cluster)) > 0 {
		own := strings.TrimSuffix(layout.In(path.Dir(def.File), def.Key), ".yaml") + "." + cluster + path.Ext(file)
		file = layout.Of(c.tree.Files).Free(own, def.Key)
		data, err := now.read(p.File)
		if err == nil {
			files[def.File], err = p.File.Rewrite(data, p.Document, func(d document.Draft) error {
				return d.Set(p.Format.Overrides.Join(cluster, document.Source.Name), yamldoc.Value{Text: path.Base(file)})
			})
		}
		if err != nil {
			return err
		}
	}
	files[file], err = schemafile.Like(earlier, text)
	return err
}
