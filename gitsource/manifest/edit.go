package manifest

import (
	"errors"
	"fmt"
	"maps"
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
	parts  []placed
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
	files, err := e.run()
	if err != nil && !errors.Is(err, errUnread) {
		return nil, fmt.Errorf("%w: %w", ErrNoSafeEdit, err)
	}
	return files, err
}

var errUnread = errors.New("cannot read")

func (c *Catalog) read(f *file) ([]byte, error) {
	data, err := c.tree.Read(f.ID, maxFileSize)
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", errUnread, f.Path, err)
	}
	return data, nil
}

func (e *edit) run() (map[string][]byte, error) {
	if e.touchesParts() {
		return e.spreadOut()
	}
	data, err := e.catalog.read(e.file)
	if err != nil {
		return nil, err
	}
	if data, err = e.apply(data); err != nil {
		return nil, fmt.Errorf("in %s, %w", e.file.Path, err)
	}
	return map[string][]byte{e.file.Path: data}, nil
}

// changed returns a definition as the edit is meant to leave it.
func (e *edit) changed(def *resource.Definition) *resource.Definition {
	want := *def
	want.Fields = maps.Clone(def.Fields)
	for name, value := range e.changes {
		want.Fields.Put(name, value)
	}
	return &want
}

func (c *Catalog) planEdit(cluster string, key resource.Key, values resource.Values) (*edit, error) {
	s := c.For(cluster)
	def := s.Definitions[key]
	if problem, invalid := s.Invalid[key]; invalid {
		return nil, fmt.Errorf("the definition has an error: %s", problem)
	} else if def == nil {
		return nil, fmt.Errorf("%s is not defined for cluster %s", shownKey(key), cluster)
	}
	e := &edit{placed: s.sources[identityOf(key)], catalog: c, cluster: cluster, parts: s.parts[key], changes: resource.Values{}}
	e.others = c.sharers(e.placed, cluster)
	if e.removes = values[resource.Exists] == resource.Absent; e.removes {
		return e, nil
	}
	for _, name := range values.Names() {
		field, value := resource.KindNamed(key.Kind).Field(name), values[name]
		if name == resource.Exists || field.Equal(def.Fields.Get(name), value) {
			continue
		}
		if shared, found := s.profiles.configMapWith(e.placed, name); found {
			return nil, fmt.Errorf("%s comes from %s %s at %s, which wins over a definition's own values and is never edited", resource.ShortName(name), shared.Kind, shown(shared.Name), shared)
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
	if e.removes && len(e.others) == 0 && e.isAlone() {
		return nil, nil
	}
	var firstErr error
	for _, way := range e.ways() {
		edited, err := e.try(way, data)
		if err == nil {
			return edited, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}

// way makes a change in a document.
type way func(draft) error

func (e *edit) ways() []way {
	switch {
	case e.removes && len(e.others) == 0:
		return []way{func(draft) error { return errEmptied }}
	case e.removes:
		return []way{e.narrowAndTidy, e.narrow}
	case len(e.others) > 0:
		return []way{e.writeOverride}
	}
	// An override can shadow a value that anchors keep from being changed where it stands.
	return []way{e.writeInPlace, e.writeOverride}
}

func (e *edit) try(change way, data []byte) ([]byte, error) {
	edited, err := rewrite(data, e.placed, change)
	if err != nil {
		return nil, err
	}
	return edited, e.verify(parseFile(edited))
}

// narrow leaves the definition to the other clusters.
func (e *edit) narrow(d draft) error {
	if e.format.clusters == nil {
		return errors.New("other clusters share the definition, and its format cannot leave one out")
	}
	names := e.others
	if e.clusters != nil {
		names = slices.DeleteFunc(slices.Clone(e.clusters), func(name string) bool { return name == e.cluster })
	}
	return d.set(e.format.clusters, yamldoc.Value{IsList: true, Items: names})
}

func (e *edit) narrowAndTidy(d draft) error {
	if e.overrides[e.cluster] != nil {
		if err := d.remove(e.overridePath()); err != nil {
			return err
		}
	}
	return e.narrow(d)
}

func (e *edit) overridePath() yamldoc.Path { return e.format.overrides.Join(e.cluster) }

func (e *edit) writeInPlace(d draft) error { return e.writeAll(d, e.overrides[e.cluster].mentions) }

func (e *edit) writeOverride(d draft) error {
	if e.format.overrides == nil {
		return errors.New("other clusters share the definition, and its format has no overrides")
	}
	return e.writeAll(d, func(string) bool { return true })
}

// writeAll removes fields last, so that a map is not dropped as empty only to be made again.
func (e *edit) writeAll(d draft, inOverride func(field string) bool) error {
	for _, set := range []bool{true, false} {
		for _, name := range e.changes.Names() {
			if e.changes[name].IsSet != set {
				continue
			}
			if err := e.write(d, name, inOverride(name)); err != nil {
				return fmt.Errorf("%s cannot be changed: %w", resource.ShortName(name), err)
			}
		}
	}
	return nil
}

func (e *edit) write(d draft, name string, inOverride bool) error {
	value := e.changes[name]
	if acl, isACL := resource.ParseACL(name); isACL && e.format.acls != nil {
		return e.writeACL(d, acl, inOverride)
	}
	if e.format.write != nil {
		if done, err := e.format.write(d, name, value); done || err != nil {
			return err
		}
	}
	if _, key := e.format.place(name); key == "" {
		return fmt.Errorf("the format of %s has no place for it", e.format.tool)
	}
	path := e.pathOf(d, nil, name)
	previous := d.get(path)
	if inOverride {
		path = e.pathOf(d, e.overridePath(), name)
		if own := d.get(path); own != nil && !own.Null {
			previous = own
		}
	}
	switch {
	case value.IsSet:
		return d.set(path, e.format.spell(resource.KindNamed(e.Kind).Field(name), value.Text, previous))
	case e.setBeneath(name, inOverride):
		return d.set(path, yamldoc.Value{Null: true})
	}
	return d.remove(path)
}

// pathOf returns where a field is, or would be, in the layer at a path.
func (e *edit) pathOf(d draft, layer yamldoc.Path, field string) yamldoc.Path {
	parent, key := e.format.place(field)
	parent = layer.Join(parent...)
	if found := d.get(parent).FindDotted(key); found != nil {
		return parent.Join(found...)
	}
	return parent.Join(keysOf(resource.KindNamed(e.Kind).Field(field), key)...)
}

// setBeneath reports whether a lower layer's value would show if the field were only removed.
func (e *edit) setBeneath(field string, inOverride bool) bool {
	if inOverride && e.base.mentions(field) {
		return e.base.fields.Get(field).IsSet
	}
	profile, _ := e.catalog.For(e.cluster).profiles.find(e.placed, e.cluster)
	return profile.mentions(field)
}
