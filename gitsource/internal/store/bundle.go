package store

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

// Bundle is a pack built in memory, to be pushed and then kept.
type Bundle struct {
	Pack  []byte
	index *idxfile.MemoryIndex
}

// NewBundle packs objects whole, with no search for deltas.
func NewBundle(objects map[plumbing.Hash]Object) (*Bundle, error) {
	count := uint32(len(objects))
	out := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), count))
	var index idxfile.Writer
	if err := index.OnHeader(count); err != nil {
		return nil, err
	}
	writers := compressors{}
	for _, id := range slices.SortedFunc(maps.Keys(objects), func(a, b plumbing.Hash) int { return bytes.Compare(a[:], b[:]) }) {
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
	return &Bundle{Pack: out.Bytes(), index: built}, err
}

// compressors holds a reusable writer for each level.
type compressors map[int]*zlib.Writer

func (c compressors) write(out *bytes.Buffer, object Object) (err error) {
	size := uint64(len(object.Data))
	first := byte(object.Type)<<4 | byte(size&15)
	if size < 16 {
		out.WriteByte(first)
	} else {
		out.Write(binary.AppendUvarint([]byte{first | 0x80}, size>>4))
	}
	level := zlib.BestSpeed
	if size < 512 { // not worth building a code table for
		level = zlib.NoCompression
	}
	if c[level] == nil {
		if c[level], err = zlib.NewWriterLevel(out, level); err != nil {
			return err
		}
	}
	c[level].Reset(out)
	_, err = c[level].Write(object.Data)
	return errors.Join(err, c[level].Close())
}
