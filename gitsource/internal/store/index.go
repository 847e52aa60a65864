package store

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// ErrNoBase says that a download has a delta on an object that could not be read.
var ErrNoBase = errors.New("the download builds on an object that the cache lacks")

// An indexer checks a downloaded pack and indexes it. go-git's parser would
// inflate each object twice and hold it whole.
type indexer struct {
	pack   *Pack
	index  *idxfile.Writer
	count  uint32
	reader reader
	// waiting holds the deltas whose base has not been built yet, and stuck their offsets.
	waiting map[base][]idxfile.Entry
	stuck   map[int64]bool
}

// A base is named by its offset or by its ID.
type base struct {
	offset int64
	id     plumbing.Hash
}

// buildIndex sets a pack's index and commits. If the pack has deltas on objects
// outside it, those are taken from held and added to the file.
func buildIndex(pack *Pack, file *os.File, held func(plumbing.Hash) (Object, error)) (err error) {
	x := indexer{
		pack: &Pack{file: file, found: map[plumbing.Hash]int64{}, commits: ancestry{}}, index: new(idxfile.Writer),
		reader: reader{largest: maxDelta}, waiting: map[base][]idxfile.Entry{}, stuck: map[int64]bool{},
	}
	pack.commits = x.pack.commits
	sum, err := x.scan()
	switch {
	case err != nil:
		return fmt.Errorf("the download is incomplete or corrupt: %w", err)
	case len(x.waiting) > 0:
		pack.index, err = x.complete(file, held)
	default:
		if err = x.index.OnFooter(sum); err == nil {
			pack.index, err = x.index.Index()
		}
	}
	return err
}

// scan hashes a whole object as it streams past, and builds a delta as soon as its base is built.
func (x *indexer) scan() (sum plumbing.Hash, err error) {
	scanner := packfile.NewScanner(io.NewSectionReader(x.pack.file, 0, math.MaxInt64))
	if _, x.count, err = scanner.Header(); err != nil {
		return sum, err
	}
	for range x.count {
		if err := x.next(scanner); err != nil {
			return sum, err
		}
	}
	return scanner.Checksum()
}

func (x *indexer) next(scanner *packfile.Scanner) error {
	header, err := scanner.NextObjectHeader()
	if err != nil {
		return err
	}
	var commit bytes.Buffer
	hasher := plumbing.NewHasher(header.Type, header.Length)
	content := io.Writer(hasher)
	if header.Type == plumbing.CommitObject && header.Length <= maxObject {
		content = io.MultiWriter(hasher, &commit)
	}
	_, crc, err := scanner.NextObject(content)
	entry := idxfile.Entry{Hash: hasher.Sum(), CRC32: crc, Offset: uint64(header.Offset)}
	_, found := x.pack.found[header.Reference]
	switch {
	case err != nil:
		return err
	case !header.Type.IsDelta():
		return x.build(x.add(entry, Object{header.Type, commit.Bytes()}))
	case header.Type == plumbing.REFDeltaObject && !found:
		x.wait(base{id: header.Reference}, entry)
	case header.Type == plumbing.OFSDeltaObject && x.stuck[header.OffsetReference]:
		x.wait(base{offset: header.OffsetReference}, entry)
	default:
		return x.build([]idxfile.Entry{entry})
	}
	return nil
}

func (x *indexer) wait(on base, delta idxfile.Entry) {
	x.waiting[on] = append(x.waiting[on], delta)
	x.stuck[int64(delta.Offset)] = true
}

// add indexes an object, and returns the deltas that waited for it. Only a commit needs its data.
func (x *indexer) add(entry idxfile.Entry, object Object) (freed []idxfile.Entry) {
	offset := int64(entry.Offset)
	if _, twice := x.pack.found[entry.Hash]; !twice {
		x.pack.found[entry.Hash] = offset
		x.index.Add(entry.Hash, entry.Offset, entry.CRC32)
		x.pack.commits.note(entry.Hash, object)
	}
	delete(x.stuck, offset)
	for _, name := range []base{{offset: offset}, {id: entry.Hash}} {
		freed = append(freed, x.waiting[name]...)
		delete(x.waiting, name)
	}
	return freed
}

// build adds deltas whose bases are there, and then those that waited for them.
func (x *indexer) build(deltas []idxfile.Entry) error {
	for len(deltas) > 0 {
		last := len(deltas) - 1
		entry := deltas[last]
		object, err := x.reader.read(x.pack, int64(entry.Offset), maxDelta, 0)
		if err != nil {
			return err
		}
		entry.Hash = plumbing.ComputeHash(object.Type, object.Data)
		deltas = append(deltas[:last], x.add(entry, object)...)
	}
	return nil
}

// complete makes a thin pack stand alone, so that no chain of deltas runs through all the packs.
func (x *indexer) complete(file *os.File, held func(plumbing.Hash) (Object, error)) (*idxfile.MemoryIndex, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	w := newWriter(file, info.Size()-sha1.Size, x.count, x.index)
	for _, name := range slices.Collect(maps.Keys(x.waiting)) {
		if name.id.IsZero() || x.waiting[name] == nil {
			continue
		}
		object, err := held(name.id)
		if err != nil {
			continue // it may be a delta in this pack
		}
		entry := idxfile.Entry{Hash: name.id, Offset: uint64(w.end)}
		if err := cmp.Or(w.addWhole(name.id, object), w.out.Flush()); err != nil {
			return nil, err
		}
		if err := x.build(x.add(entry, object)); err != nil {
			return nil, fmt.Errorf("the download is corrupt: %w", err)
		}
	}
	if len(x.waiting) > 0 {
		return nil, ErrNoBase
	}
	return w.finish()
}
