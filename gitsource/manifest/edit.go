package manifest

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// ErrNoSafeEdit says that a definition cannot be changed as asked without changing something else.
var ErrNoSafeEdit = errors.New("no safe edit")

// edit is a change to one definition on one cluster.
type edit struct {
	resolve.Placed
	catalog *Catalog
	cluster string
	// others lists the other clusters that have the definition, those of other controllers included.
	others []string
	parts  []resolve.Placed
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
	if topics := c.For(cluster).listsWithout(key, values); len(topics) > 0 {
		files, err := c.editGrants(cluster, key, values, topics)
		return files, unsafe(err)
	}
	e, err := c.planEdit(cluster, key, values)
	if err != nil {
		return nil, unsafe(err)
	}
	if !e.removes && len(e.changes) == 0 {
		return map[string][]byte{}, nil
	}
	files, err := e.run()
	if err == nil {
		definitionOf := map[string]string{}
		for name := range files {
			definitionOf[name] = e.File.Path
		}
		err = c.relist(cluster, files, definitionOf)
	}
	if err != nil {
		return nil, unsafe(err)
	}
	return files, nil
}

func unsafe(err error) error {
	if err == nil || errors.Is(err, errUnread) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrNoSafeEdit, err)
}

var errUnread = errors.New("cannot read")

func (c *Catalog) read(f *resolve.File) ([]byte, error) {
	if data, changed := c.changed[f.Path]; changed {
		return data, nil
	}
	data, err := c.tree.Read(f.ID, maxFileSize)
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", errUnread, f.Path, err)
	}
	return data, nil
}

func (e *edit) run() (map[string][]byte, error) {
	if e.touchesParts() {
		return e.runWithParts()
	}
	data, err := e.catalog.read(e.File)
	if err != nil {
		return nil, err
	}
	if data, err = e.apply(data); err != nil {
		return nil, fmt.Errorf("in %s, %w", e.File.Path, err)
	}
	return map[string][]byte{e.File.Path: data}, nil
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
		return nil, fmt.Errorf("%s is not defined for cluster %s", advice.ShownKey(key), cluster)
	}
	for field, v := range values {
		if acl, _ := resource.ParseACL(field); !v.IsSet && slices.Contains(def.Granted, field) {
			return nil, fmt.Errorf("ACL %s comes with being among the readers or writers of %s", acl, acl.Name)
		}
	}
	if def.Partial {
		return nil, fmt.Errorf("%s has no definition of its own", advice.ShownKey(key))
	}
	e := &edit{Placed: s.sources[identityOf(key)], catalog: c, cluster: cluster, parts: s.parts[key], changes: resource.Values{}}
	e.others = c.otherClusters(e.Placed, cluster)
	if e.removes = values[resource.Exists] == resource.Absent; e.removes {
		return e, nil
	}
	for _, name := range values.Names() {
		field, value := resource.KindNamed(key.Kind).Field(name), values[name]
		if name == resource.Exists || field.Equal(def.Fields.Get(name), value) {
			continue
		}
		if field.IsEchoed() {
			return nil, fmt.Errorf("its %s is not written in the definition", name)
		}
		if shared, found := s.shared.For(e.Placed).ConfigMapWith(e.Placed, name); found {
			return nil, fmt.Errorf("%s comes from %s %s at %s, which wins over a definition's own values and is never edited", resource.ShortName(name), shared.Kind, advice.Shown(shared.Name), shared)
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

// otherClusters returns the other clusters that a definition is for. One that it names
// counts even if it is not configured, since another controller may have it.
func (c *Catalog) otherClusters(p resolve.Placed, cluster string) []string {
	names := c.clustersOf(p)
	for _, name := range p.NamedClusters() {
		if _, configured := c.cluster(name); !configured {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == cluster })
}
