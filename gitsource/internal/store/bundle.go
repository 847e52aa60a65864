package store

import (
	"bytes"
	"crypto/sha1"
	"hash/crc32"
	"maps"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

// Bundle is a pack built in memory, to be pushed and then kept.
type Bundle struct {
	Pack    []byte
	index   *idxfile.MemoryIndex
	commits ancestry
}

// NewBundle packs objects whole, with no search for deltas.
func NewBundle(objects map[plumbing.Hash]Object) (*Bundle, error) {
	count := uint32(len(objects))
	out := bytes.NewBuffer(packHeader(count))
	var index idxfile.Writer
	if err := index.OnHeader(count); err != nil {
		return nil, err
	}
	writers, commits := compressors{}, ancestry{}
	for _, id := range sorted(maps.Keys(objects)) {
		commits.note(id, objects[id])
		start := out.Len()
		if err := writers.write(out, objects[id]); err != nil {
			return nil, err
		}
		index.Add(id, uint64(start), crc32.ChecksumIEEE(out.Bytes()[start:]))
	}
	sum := sha1.Sum(out.Bytes())
	out.Write(sum[:])
	if err := index.OnFooter(sum); err != nil {
		return nil, err
	}
	built, err := index.Index()
	return &Bundle{Pack: out.Bytes(), index: built, commits: commits}, err
}
