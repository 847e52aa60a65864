package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// ErrNoSafeEdit says that a definition cannot be changed as asked without changing something else.
var ErrNoSafeEdit = errors.New("no safe edit")

// edit is a change to one definition on one cluster.
type edit struct {
	placed
	catalog *Catalog
	cluster string
	// others lists the other clusters that have the definition, those of other controllers included.
	others []string
	// removes says that the definition goes; otherwise changes holds the canonical values that differ.
	removes bool
	changes resource.Values
}

// Edit changes a definition so that it has these values on one cluster, and
// nothing else changes on any. An unset value removes its field, and
// resource.Absent for resource.Exists removes the definition.
//
// It returns the new content of each file that changes, which is nil for a file
// to delete. Unless a file cannot be read, an error wraps ErrNoSafeEdit.
func (c *Catalog) Edit(cluster string, key resource.Key, values resource.Values) (map[string][]byte, error) {
	e, err := c.planEdit(cluster, key, values)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoSafeEdit, err)
	}
	if !e.removes && len(e.changes) == 0 {
		return map[string][]byte{}, nil
	}
	data, err := c.tree.Read(e.file.ID, maxFileSize)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", e.file.Path, err)
	}
	if data, err = e.apply(data); err != nil {
		return nil, fmt.Errorf("%w: in %s, %w", ErrNoSafeEdit, e.file.Path, err)
	}
	return map[string][]byte{e.file.Path: data}, nil
}

func (c *Catalog) planEdit(cluster string, key resource.Key, values resource.Values) (*edit, error) {
	s := c.For(cluster)
	def := s.Definitions[key]
	if problem, invalid := s.Invalid[key]; invalid {
		return nil, fmt.Errorf("the definition has an error: %s", problem)
	} else if def == nil {
		return nil, fmt.Errorf("%s is not defined for cluster %s", shownKey(key), cluster)
	}
	e := &edit{placed: s.sources[identityOf(key)], catalog: c, cluster: cluster, changes: resource.Values{}}
	e.others = c.sharers(e.placed, cluster)
	if e.removes = values[resource.Exists] == resource.Absent; e.removes {
		return e, nil
	}
	for _, name := range values.Names() {
		field, value := resource.KindNamed(key.Kind).Field(name), values[name]
		if name == resource.Exists || field.Equal(def.Fields.Get(name), value) {
			continue
		}
		if value.IsSet {
			text, err := field.Parse(value.Text)
			if err != nil {
				return nil, fmt.Errorf("a definition cannot hold the value: %s %w", resource.ShortName(name), err)
			}
			value = resource.Of(text)
		}
		e.changes[name] = value
	}
	return e, nil
}

// sharers returns the other clusters that a definition is for. One that it names
// counts even if it is not configured, since another controller may have it.
func (c *Catalog) sharers(p placed, cluster string) []string {
	names := c.clustersOf(p)
	for _, name := range p.namedClusters() {
		if _, configured := c.cluster(name); !configured {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == cluster })
}

// apply tries each way of making the change, the neatest first, and returns the first result that checks out.
func (e *edit) apply(data []byte) ([]byte, error) {
	text, encoding, err := yamldoc.Decode(data)
	if err != nil {
		return nil, err
	}
	if again, err := encoding.Encode(text); err != nil || !bytes.Equal(again, data) {
		return nil, errors.New("some bytes are not valid in the file's encoding, and would not survive")
	}
	if e.removes && len(e.others) == 0 && len(e.file.documents)+len(e.file.skipped) == 1 && !e.file.broken {
		return nil, nil
	}
	var firstErr error
	for _, way := range e.ways() {
		edited, err := e.try(way, text, encoding)
		if err == nil {
			return edited, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}

// way makes a change in a document, and returns the file's new text.
type way func(*yamldoc.Editor) (string, error)

func (e *edit) ways() []way {
	switch {
	case e.removes && len(e.others) == 0:
		return []way{e.removeDocument}
	case e.removes:
		return []way{e.narrowAndTidy, e.narrow}
	case len(e.others) > 0:
		return []way{e.writeOverride}
	}
	// An override can shadow a value that anchors keep from being changed where it stands.
	return []way{e.writeInPlace, e.writeOverride}
}

func (e *edit) try(change way, text string, encoding yamldoc.Encoding) ([]byte, error) {
	editor, err := yamldoc.Edit(text, e.from, e.next)
	if err != nil {
		return nil, err
	}
	if text, err = change(editor); err != nil {
		return nil, err
	}
	data, err := encoding.Encode(text)
	if err != nil {
		return nil, err
	}
	return data, e.verify(parseFile(data))
}

func (e *edit) removeDocument(editor *yamldoc.Editor) (string, error) {
	if len(editor.Root().Items) < 2 {
		return editor.Without(), nil
	}
	err := editor.Remove(e.within)
	return editor.Text(), err
}

// narrow leaves the definition to the other clusters.
func (e *edit) narrow(editor *yamldoc.Editor) (string, error) {
	if e.format.clusters == nil {
		return "", errors.New("other clusters share the definition, and its format cannot leave one out")
	}
	names := e.others
	if e.clusters != nil {
		names = slices.DeleteFunc(slices.Clone(e.clusters), func(name string) bool { return name == e.cluster })
	}
	err := editor.Set(e.within.Join(e.format.clusters...), yamldoc.Value{IsList: true, Items: names})
	return editor.Text(), err
}

func (e *edit) narrowAndTidy(editor *yamldoc.Editor) (string, error) {
	if e.overrides[e.cluster] != nil {
		if err := editor.Remove(e.overridePath()); err != nil {
			return "", err
		}
	}
	return e.narrow(editor)
}

func (e *edit) overridePath() yamldoc.Path {
	return e.within.Join(e.format.overrides...).Join(e.cluster)
}

func (e *edit) writeInPlace(editor *yamldoc.Editor) (string, error) {
	return e.writeAll(editor, e.overrides[e.cluster].mentions)
}

func (e *edit) writeOverride(editor *yamldoc.Editor) (string, error) {
	if e.format.overrides == nil {
		return "", errors.New("other clusters share the definition, and its format has no overrides")
	}
	return e.writeAll(editor, func(string) bool { return true })
}

// writeAll removes fields last, so that a map is not dropped as empty only to be made again.
func (e *edit) writeAll(editor *yamldoc.Editor, inOverride func(field string) bool) (string, error) {
	for _, set := range []bool{true, false} {
		for _, name := range e.changes.Names() {
			if e.changes[name].IsSet != set {
				continue
			}
			if err := e.write(editor, name, inOverride(name)); err != nil {
				return "", fmt.Errorf("%s cannot be changed: %w", resource.ShortName(name), err)
			}
		}
	}
	return editor.Text(), nil
}

func (e *edit) write(editor *yamldoc.Editor, name string, inOverride bool) error {
	basePath := e.pathOf(editor, e.within, name)
	path, previous := basePath, editor.Root().Get(basePath...)
	if inOverride {
		path = e.pathOf(editor, e.overridePath(), name)
		if own := editor.Root().Get(path...); own != nil && !own.Null {
			previous = own
		}
	}
	switch value := e.changes[name]; {
	case value.IsSet:
		return editor.Set(path, spell(resource.KindNamed(e.Kind).Field(name), value.Text, previous))
	case e.setBeneath(name, inOverride):
		return editor.Set(path, yamldoc.Value{Null: true})
	}
	return editor.Remove(path)
}

// pathOf returns where a field is, or would be, in the layer at a path.
func (e *edit) pathOf(editor *yamldoc.Editor, layer yamldoc.Path, field string) yamldoc.Path {
	parent, key := e.format.place(field)
	parent = layer.Join(parent...)
	if found := editor.Root().Get(parent...).FindDotted(key); found != nil {
		return parent.Join(found...)
	}
	return parent.Join(key)
}

// setBeneath reports whether a lower layer's value would show if the field were only removed.
func (e *edit) setBeneath(field string, inOverride bool) bool {
	if inOverride && e.base.mentions(field) {
		return e.base.fields.Get(field).IsSet
	}
	profile, _ := e.catalog.For(e.cluster).profiles.find(e.placed, e.cluster)
	return profile.mentions(field)
}
