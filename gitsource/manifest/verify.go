package manifest

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"topicsync/reconcile/resource"
)

// verify requires that the edited file differs from the original in the intended way and no other.
func (e *edit) verify(edited *content) error {
	if problem, found := newError(e.file.content, edited); found {
		return fmt.Errorf("the edited file would have an error: %s", problem.Message)
	}
	before, after := slices.Clone(e.file.documents), slices.Clone(edited.documents)
	i := slices.Index(before, e.document)
	before = slices.Delete(before, i, i+1)
	if !e.removes || len(e.others) > 0 {
		if i >= len(after) {
			return errors.New("the edit would lose a document")
		}
		if err := e.verifyDefinition(placed{after[i], e.file}); err != nil {
			return err
		}
		after = slices.Delete(after, i, i+1)
	}
	if !slices.EqualFunc(before, after, sameDocument) || len(edited.skipped) != len(e.file.skipped) || len(edited.rules) != len(e.file.rules) {
		return errors.New("the edit would change another document")
	}
	return nil
}

// newError returns an error from the edited file if it has more than the original had.
func newError(original, edited *content) (resource.Problem, bool) {
	errorsIn := func(c *content) []resource.Problem {
		return slices.DeleteFunc(slices.Clone(c.problems), func(p resource.Problem) bool { return p.Severity != resource.Error })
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

func (e *edit) verifyDefinition(edited placed) error {
	for _, cluster := range e.others {
		if !edited.allows(cluster) || !sameLayer(&e.base, &edited.base) || !sameLayer(e.overrides[cluster], edited.overrides[cluster]) {
			return fmt.Errorf("the edit would change the definition on cluster %s too", cluster)
		}
	}
	if e.removes {
		if edited.Key != e.Key || edited.allows(e.cluster) {
			return errors.New("the edit would not take the definition off this cluster")
		}
		return nil
	}
	shared := e.catalog.For(e.cluster).profiles
	before, after := resolve(e.placed, e.cluster, shared).definition, resolve(edited, e.cluster, shared).definition
	if before == nil || !sameDefinition(e.changed(before), after) || !sameScope(e.document, edited.document) {
		return errors.New("the edited definition would not have exactly the intended values")
	}
	return nil
}

// sameDocument and sameLayer compare meaning, which lines are no part of.
func sameDocument(a, b *document) bool {
	return a.Key == b.Key && sameScope(a, b) && sameLayer(&a.base, &b.base) &&
		maps.EqualFunc(a.overrides, b.overrides, sameLayer) && maps.EqualFunc(a.byKind, b.byKind, sameLayer)
}

func sameScope(a, b *document) bool {
	return slices.Equal(a.clusters, b.clusters) && a.wants == b.wants && slices.Equal(a.configMaps, b.configMaps)
}

func sameLayer(a, b *layer) bool {
	if a == nil || b == nil {
		return a == b
	}
	x, y := a.settings, b.settings
	x.profileLine, y.profileLine = 0, 0
	return maps.Equal(a.fields, b.fields) && maps.EqualFunc(a.nulls, b.nulls, func(int, int) bool { return true }) &&
		(a.failure == nil) == (b.failure == nil) && reflect.DeepEqual(x, y)
}

func sameDefinition(a, b *resource.Definition) bool {
	if a == nil || b == nil {
		return a == b
	}
	x := *a
	x.Line, x.Lines = b.Line, b.Lines
	x.Kept = b.Kept // it follows from the parts
	return reflect.DeepEqual(&x, b)
}
