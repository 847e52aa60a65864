package document

import (
	"hash/maphash"
	"maps"

	"topicsync/reconcile/resource"
)

// Pool lets documents that have the same values, or the same layout, hold one map of them. Most of
// a large repository's do, and the maps are most of a document's size. The zero value is ready.
type Pool struct {
	fields sharedMaps[resource.Fields, string]
	lines  sharedMaps[map[string]int, int]
}

// Share is for a file that has just been parsed, before anything else can see it.
func (p *Pool) Share(c *Content) {
	for _, d := range c.Documents {
		d.Base.Fields, d.Base.Lines = p.fields.share(d.Base.Fields), p.lines.share(d.Base.Lines)
	}
}

// sharedMaps holds maps by their hash. A map pushes out the last one in its slot, so many different ones cost nothing extra.
type sharedMaps[M ~map[string]V, V comparable] [1024]M

var seed = maphash.MakeSeed()

func (s *sharedMaps[M, V]) share(m M) M {
	type entry struct {
		key   string
		value V
	}
	var hash uint64
	for key, value := range m {
		hash += maphash.Comparable(seed, entry{key, value})
	}
	slot := &s[hash%uint64(len(s))]
	if !maps.Equal(*slot, m) {
		*slot = m
	}
	return *slot
}
