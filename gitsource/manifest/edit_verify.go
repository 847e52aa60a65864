package manifest

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// verify requires that the edited file differs from the original in the intended way and no other.
func (e *edit) verify(edited *document.Content) error {
	if problem, found := newError(e.File.Content, edited); found {
		return fmt.Errorf("the edited file would have an error: %s", problem.Message)
	}
	before, after := slices.Clone(e.File.Documents), slices.Clone(edited.Documents)
	i := slices.Index(before, e.Document)
	before = slices.Delete(before, i, i+1)
	if !e.removes || len(e.others) > 0 {
		if i >= len(after) {
			return errors.New("the edit would lose a document")
		}
		if err := e.verifyDefinition(resolve.Placed{Document: after[i], File: e.File}); err != nil {
			return err
		}
		after = slices.Delete(after, i, i+1)
	}
	if !slices.EqualFunc(before, after, document.Same) || edited.Len()-len(edited.Documents) != e.File.Len()-len(e.File.Documents) {
		return errors.New("the edit would change another document")
	}
	return nil
}

// newError returns an error from the edited file if it has more than the original had.
func newError(original, edited *document.Content) (resource.Problem, bool) {
	errorsIn := func(c *document.Content) []resource.Problem {
		return slices.DeleteFunc(slices.Clone(c.Problems), func(p resource.Problem) bool { return p.Severity != resource.Error })
	}
	before, after := errorsIn(original), errorsIn(edited)
	if len(after) <= len(before) {
		return resource.Problem{}, false
	}
	i := slices.IndexFunc(after, func(p resource.Problem) bool {
		return !slices.ContainsFunc(before, func(old resource.Problem) bool { return old.Message == p.Message })
	})
	return after[max(i, 0)], true
}

func (e *edit) verifyDefinition(edited resolve.Placed) error {
	for _, cluster := range e.others {
		if !edited.Allows(cluster) || !document.SameLayer(&e.Base, &edited.Base) || !document.SameLayer(e.Overrides[cluster], edited.Overrides[cluster]) {
			return fmt.Errorf("the edit would change the definition on cluster %s too", cluster)
		}
	}
	if e.removes {
		if edited.Key != e.Key || edited.Allows(e.cluster) {
			return errors.New("the edit would not take the definition off this cluster")
		}
		return nil
	}
	shared := e.catalog.For(e.cluster).shared.For(e.Placed)
	before, after := resolve.WithoutParts(e.Placed, e.cluster, shared).Definition, resolve.WithoutParts(edited, e.cluster, shared).Definition
	if before == nil || !sameDefinition(e.changed(before), after) || !document.SameScope(e.Document, edited.Document) {
		return errors.New("the edited definition would not have exactly the intended values")
	}
	return nil
}

// differsOnlyBy requires that, on every cluster, another catalog's definitions differ in the intended way and no other.
func (c *Catalog) differsOnlyBy(edited *Catalog, cluster string, edits ...*edit) error {
	changed := map[resource.Key]*resource.Definition{}
	for _, e := range edits {
		if key := e.KeyOn(cluster); !e.removes {
			changed[key] = e.changed(c.For(cluster).Definitions[key])
		} else {
			changed[key] = nil
		}
	}
	return c.differsOnlyIn(edited, cluster, changed)
}

// differsOnlyIn takes nil for a definition that goes.
func (c *Catalog) differsOnlyIn(edited *Catalog, cluster string, changed map[resource.Key]*resource.Definition) error {
	for _, name := range c.clusterNames() {
		before, after := c.For(name), edited.For(name)
		want, got := maps.Clone(before.Definitions), maps.Clone(after.Definitions)
		if name == cluster {
			maps.Copy(want, changed)
		}
		withoutGrants(want)
		withoutGrants(got)
		if !maps.EqualFunc(want, got, sameDefinition) || len(after.Invalid) != len(before.Invalid) || len(after.Broken) != len(before.Broken) || len(after.Rules) != len(before.Rules) {
			return fmt.Errorf("the edit would not give cluster %s exactly the intended values", name)
		}
	}
	return nil
}

// withoutGrants leaves what is written in each definition itself, since the rest follows from that.
func withoutGrants(defs map[resource.Key]*resource.Definition) {
	for key, def := range defs {
		if def == nil || def.Partial {
			delete(defs, key)
		} else if len(def.Granted) > 0 {
			own := *def
			own.Fields, own.Granted, defs[key] = maps.Clone(def.Fields), nil, &own
			for _, field := range def.Granted {
				delete(own.Fields, field)
			}
		}
	}
}

func sameDefinition(a, b *resource.Definition) bool {
	if a == nil || b == nil {
		return a == b
	}
	x := *a
	x.Line, x.Lines = b.Line, b.Lines
	x.Kept, x.Texts = b.Kept, b.Texts // they follow from the parts, and from the fields
	if len(x.Readers)+len(b.Readers) == 0 {
		x.Readers = b.Readers
	}
	if len(x.Writers)+len(b.Writers) == 0 {
		x.Writers = b.Writers
	}
	return reflect.DeepEqual(&x, b)
}
