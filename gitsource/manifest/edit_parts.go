package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/layout"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// partsEdit is an edit to a resource whose fields are in several documents. Each
// step moves lines, so the catalog is made again after each, from the files as they then are.
type partsEdit struct {
	*edit
	now   *Catalog
	files map[string][]byte
}

func (e *edit) touchesParts() bool {
	return e.removes && len(e.parts) > 0 || slices.ContainsFunc(e.changes.Names(), e.belongsInPart)
}

func (e *edit) belongsInPart(field string) bool {
	return !e.IsPart && e.Format.Parts != nil && e.Format.Parts.Holds(field) ||
		slices.ContainsFunc(e.parts, func(part resolve.Placed) bool { return part.Base.Mentions(field) })
}

func (e *edit) runWithParts() (map[string][]byte, error) {
	if len(e.others) > 0 {
		return nil, errors.New("other clusters share the definition, and its parts have no overrides")
	}
	s := &partsEdit{edit: e, now: e.catalog, files: map[string][]byte{}}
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
	if e.Format.Parts == nil {
		maps.Copy(own, left)
	} else if err := s.addParts(left); err != nil {
		return nil, err
	}
	if err := s.editDefinition(own); err != nil {
		return nil, err
	}
	return s.files, e.catalog.differsOnlyBy(s.now, e.cluster, e)
}

// revisePart returns the changes that are left. A field that this part has taken on is left to be removed from the others.
func (s *partsEdit) revisePart(i int, changes resource.Values) (resource.Values, error) {
	parts := s.now.For(s.cluster).parts[s.Key]
	if i >= len(parts) {
		return nil, errors.New("the edit would lose a document")
	}
	part, left := parts[i], resource.Values{}
	data, err := s.now.read(part.File)
	if err != nil {
		return nil, err
	}
	edited, err := part.File.Rewrite(data, part.Document, func(d document.Draft) (err error) {
		if s.removes {
			return document.ErrEmptied
		}
		left, err = part.Format.Parts.Revise(d, part.Document, changes)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("in %s, %w", part.File.Path, err)
	}
	for field := range changes {
		if _, isLeft := left[field]; !isLeft {
			left[field] = resource.Value{}
		}
	}
	if !bytes.Equal(edited, data) {
		s.store(part.File.Path, edited)
	}
	return left, nil
}

func (s *partsEdit) addParts(changes resource.Values) error {
	fields := changes.Fields()
	if len(fields) == 0 {
		return nil
	}
	// The original will do, since only its name and its cluster's are read.
	data, err := s.catalog.read(s.File)
	if err != nil {
		return err
	}
	d, err := s.Open(data)
	if err != nil {
		return err
	}
	stem, text := s.Format.Parts.Create(d, s.Key, fields)
	s.store(layout.Of(s.catalog.tree.Files).Free(layout.In(path.Dir(s.File.Path), resource.Key{Name: stem}), resource.Key{Name: stem}), []byte(text))
	return nil
}

func (s *partsEdit) editDefinition(changes resource.Values) error {
	if !s.removes && len(changes) == 0 {
		return nil
	}
	e := &edit{Placed: s.now.For(s.cluster).sources[identityOf(s.Key)], catalog: s.now, cluster: s.cluster, removes: s.removes, changes: changes}
	if e.Document == nil {
		return errors.New("the edit would lose a document")
	}
	data, err := s.now.read(e.File)
	if err != nil {
		return err
	}
	if data, err = e.apply(data); err != nil {
		return fmt.Errorf("in %s, %w", e.File.Path, err)
	}
	s.store(e.File.Path, data)
	return nil
}

// store takes nil for a file to delete.
func (s *partsEdit) store(name string, data []byte) {
	s.files[name] = data
	s.now = s.now.with(map[string][]byte{name: data})
}
