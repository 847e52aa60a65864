package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"topicsync/gitsource"
	"topicsync/reconcile/resource"
)

// spread is an edit to a resource whose fields are in several documents. Each
// step moves lines, so the catalog is made again after each, from the files as they then are.
type spread struct {
	*edit
	now   *Catalog
	files map[string][]byte
}

func (e *edit) touchesParts() bool {
	return e.removes && len(e.parts) > 0 || slices.ContainsFunc(e.changes.Names(), e.belongsInPart)
}

func (e *edit) belongsInPart(field string) bool {
	return !e.isPart && e.format.parts != nil && e.format.parts.holds(field) ||
		slices.ContainsFunc(e.parts, func(part placed) bool { return part.base.mentions(field) })
}

func (e *edit) spreadOut() (map[string][]byte, error) {
	if len(e.others) > 0 {
		return nil, errors.New("other clusters share the definition, and its parts have no overrides")
	}
	s := &spread{edit: e, now: e.catalog, files: map[string][]byte{}}
	own, left := maps.Clone(e.changes), maps.Clone(e.changes)
	maps.DeleteFunc(own, func(field string, _ resource.Value) bool { return e.belongsInPart(field) })
	maps.DeleteFunc(left, func(field string, _ resource.Value) bool { return !e.belongsInPart(field) })
	for i := len(e.parts) - 1; i >= 0; i-- {
		var err error
		if left, err = s.revisePart(i, left); err != nil {
			return nil, err
		}
	}
	// A definition that can hold what is left takes it; otherwise it needs a new part.
	if e.format.parts == nil {
		maps.Copy(own, left)
	} else if err := s.addParts(left); err != nil {
		return nil, err
	}
	if err := s.editDefinition(own); err != nil {
		return nil, err
	}
	return s.files, s.check()
}

// revisePart returns the changes that are left. A field that this part has taken on is left to be removed from the others.
func (s *spread) revisePart(i int, changes resource.Values) (resource.Values, error) {
	parts := s.now.For(s.cluster).parts[s.Key]
	if i >= len(parts) {
		return nil, errors.New("the edit would lose a document")
	}
	part, left := parts[i], resource.Values{}
	data, err := s.content(part.file)
	if err != nil {
		return nil, err
	}
	edited, err := rewrite(data, part, func(d draft) (err error) {
		if s.removes {
			return errEmptied
		}
		left, err = part.format.parts.revise(d, part.document, changes)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("in %s, %w", part.file.Path, err)
	}
	for field := range changes {
		if _, isLeft := left[field]; !isLeft {
			left[field] = resource.Value{}
		}
	}
	if !bytes.Equal(edited, data) {
		s.store(part.file.Path, edited)
	}
	return left, nil
}

func (s *spread) addParts(changes resource.Values) error {
	fields := changes.Fields()
	if len(fields) == 0 {
		return nil
	}
	// The original will do, since only its name and its cluster's are read.
	data, err := s.catalog.read(s.file)
	if err != nil {
		return err
	}
	d, _, err := openDraft(data, s.placed)
	if err != nil {
		return err
	}
	stem, text := s.format.parts.create(d, s.Key, fields)
	s.store(freePath(path.Dir(s.file.Path), resource.Key{Name: stem}, takenPaths(s.catalog.tree)), []byte(text))
	return nil
}

func (s *spread) editDefinition(changes resource.Values) error {
	if !s.removes && len(changes) == 0 {
		return nil
	}
	e := &edit{placed: s.now.For(s.cluster).sources[identityOf(s.Key)], catalog: s.now, cluster: s.cluster, removes: s.removes, changes: changes}
	if e.document == nil {
		return errors.New("the edit would lose a document")
	}
	data, err := s.content(e.file)
	if err != nil {
		return err
	}
	if data, err = e.apply(data); err != nil {
		return fmt.Errorf("in %s, %w", e.file.Path, err)
	}
	s.store(e.file.Path, data)
	return nil
}

func (s *spread) content(f *file) ([]byte, error) {
	if data, changed := s.files[f.Path]; changed {
		return data, nil
	}
	return s.catalog.read(f)
}

// store takes nil for a file to delete.
func (s *spread) store(name string, data []byte) {
	s.files[name] = data
	files := slices.Clone(s.now.files)
	switch i := slices.IndexFunc(files, func(f file) bool { return f.Path == name }); {
	case i < 0:
		files = append(files, file{gitsource.File{Path: name}, parseFile(data)})
	case data == nil:
		files = slices.Delete(files, i, i+1)
	default:
		files[i].content = parseFile(data)
	}
	s.now = newCatalog(s.now.loader, s.now.tree, s.now.clusters, files)
}

// check requires that, on every cluster, the definitions differ in the intended way and no other.
func (s *spread) check() error {
	for name, before := range s.catalog.sets {
		want, after := maps.Clone(before.Definitions), s.now.For(name)
		if name == s.cluster && s.removes {
			delete(want, s.Key)
		} else if name == s.cluster {
			want[s.Key] = s.changed(want[s.Key])
		}
		if !maps.EqualFunc(want, after.Definitions, sameDefinition) || len(after.Invalid) != len(before.Invalid) || len(after.Broken) != len(before.Broken) {
			return fmt.Errorf("the edit would not give cluster %s exactly the intended values", name)
		}
	}
	return nil
}
