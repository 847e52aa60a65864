package gitsource

import (
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/store"
)

// While pushes are refused, each pass leaves a draft behind. Past these limits the oldest go.
const (
	minDrafts     = 16
	maxDrafts     = 1024
	maxDraftBytes = 16 << 20
)

// drafted is a commit that was written here, with what it adds to its parent.
type drafted struct {
	id, parent plumbing.Hash
	objects    map[plumbing.Hash]store.Object
	bytes      int
}

// drafts holds the commits that are not in the store yet, the latest first.
type drafts []drafted

func (d *drafts) add(latest drafted) {
	for _, object := range latest.objects {
		latest.bytes += len(object.Data)
	}
	*d = slices.Insert(*d, 0, latest)
	total := 0
	for i, draft := range *d {
		if total += draft.bytes; i >= maxDrafts || i >= minDrafts && total > maxDraftBytes {
			*d = slices.Delete(*d, i, len(*d))
			return
		}
	}
}

func (d drafts) object(id plumbing.Hash) (store.Object, bool) {
	for _, draft := range d {
		if object, ok := draft.objects[id]; ok {
			return object, true
		}
	}
	return store.Object{}, false
}

// chain returns the objects of tip and of the drafts beneath it, and the commit
// that they rest on: zero for a new history, and tip itself if it is no draft.
func (d drafts) chain(tip plumbing.Hash) (objects map[plumbing.Hash]store.Object, base plumbing.Hash) {
	objects = map[plumbing.Hash]store.Object{}
	for {
		i := slices.IndexFunc(d, func(draft drafted) bool { return draft.id == tip })
		if i < 0 {
			return objects, tip
		}
		maps.Copy(objects, d[i].objects)
		tip = d[i].parent
	}
}

// forget drops the drafts whose commits are among the objects.
func (d *drafts) forget(objects map[plumbing.Hash]store.Object) {
	*d = slices.DeleteFunc(*d, func(draft drafted) bool {
		_, stored := objects[draft.id]
		return stored
	})
}
