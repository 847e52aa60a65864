package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// listsWithout returns the topics whose readers or writers a principal has to leave, for some of its ACLs to go.
func (s *Set) listsWithout(key resource.Key, values resource.Values) map[resource.Key]*resource.Definition {
	topics := map[resource.Key]*resource.Definition{}
	for field, v := range values {
		acl, _ := resource.ParseACL(field)
		topic := resource.Key{Kind: resource.Topic.Name, Name: acl.Name}
		if v.IsSet || s.Definitions[topic] == nil || field != resource.GrantField(acl.Operation, acl.Name) {
			continue
		}
		def := *cmp.Or(topics[topic], s.Definitions[topic])
		if list := map[string]*[]string{"read": &def.Readers, "write": &def.Writers}[acl.Operation]; list != nil && slices.Contains(*list, key.Name) {
			*list, topics[topic] = slices.DeleteFunc(slices.Clone(*list), func(name string) bool { return name == key.Name }), &def
		}
	}
	return topics
}

// editGrants takes a principal off some topics' lists, and makes the rest of the change in its own definition.
func (c *Catalog) editGrants(cluster string, key resource.Key, values resource.Values, topics map[resource.Key]*resource.Definition) (map[string][]byte, error) {
	now, files := c, map[string][]byte{}
	for _, topic := range resource.SortedKeys(topics) {
		edited, err := now.writeLists(cluster, topics[topic])
		if err != nil {
			return nil, err
		}
		maps.Copy(files, edited)
		now = now.with(edited)
	}
	var own resource.Fields
	if def := now.For(cluster).Definitions[key]; def != nil {
		own = def.Fields
	}
	rest := maps.Clone(values)
	maps.DeleteFunc(rest, func(field string, v resource.Value) bool { return own.Get(field) == v })
	if len(rest) == 0 {
		return files, nil
	}
	e, err := now.planEdit(cluster, key, rest)
	if err != nil {
		return nil, err
	}
	edited, err := e.run()
	maps.Copy(files, edited)
	return files, err
}

// writeLists gives a topic other readers and writers on one cluster.
func (c *Catalog) writeLists(cluster string, want *resource.Definition) (map[string][]byte, error) {
	s := c.For(cluster)
	p, was := s.sources[identityOf(want.Key)], s.Definitions[want.Key]
	data, err := c.read(p.File)
	if err != nil {
		return nil, err
	}
	data, err = p.File.Rewrite(data, p.Document, func(d document.Draft) (err error) {
		for _, list := range []struct {
			key       string
			was, want []string
		}{{resource.Readers, was.Readers, want.Readers}, {resource.Writers, was.Writers, want.Writers}} {
			switch override := p.Format.Overrides.Join(cluster, list.key); {
			case slices.Equal(list.was, list.want):
			case len(c.otherClusters(p, cluster)) > 0 || d.Get(override) != nil:
				err = errors.Join(err, d.Set(override, yamldoc.Value{IsList: true, Items: list.want}))
			case len(list.want) == 0:
				err = errors.Join(err, d.Remove(yamldoc.Path{list.key}))
			default:
				err = errors.Join(err, d.Set(yamldoc.Path{list.key}, yamldoc.Value{IsList: true, Items: list.want}))
			}
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("in %s, %w", p.File.Path, err)
	}
	files := map[string][]byte{p.File.Path: data}
	return files, c.differsOnlyIn(c.with(files), cluster, map[resource.Key]*resource.Definition{want.Key: want})
}
