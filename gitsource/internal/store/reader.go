package store

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

const (
	maxObject     = 128 << 20
	maxDeltaChain = 4095 // Git's own limit
	maxBaseBytes  = 8 << 20
)

// A reader takes objects out of packs. Unlike go-git's, it knows an object's
// size before it allocates, and reads a small one with one system call.
type reader struct {
	buffer   *bufio.Reader
	inflater io.ReadCloser
	// bases holds objects that deltas were built on, since similar files share them.
	bases     map[location]Object
	baseBytes int
}

type location struct {
	pack   *Pack
	offset int64
}

// An entry is the header of an object in a pack.
type entry struct {
	kind plumbing.ObjectType
	size int64
	// base is the offset of the object that a delta applies to.
	base int64
}

func (r *reader) read(pack *Pack, offset, limit int64, depth int) (Object, error) {
	e, err := r.seek(pack, offset)
	if err != nil {
		return Object{}, err
	}
	if !e.kind.IsDelta() {
		data, err := r.inflate(e.size, limit)
		return Object{e.kind, data}, err
	}
	// Git stores a delta only if it is smaller than its result.
	delta, err := r.inflate(e.size, 2*limit+64)
	if err != nil {
		return Object{}, err
	}
	_, skip := binary.Uvarint(delta)
	if size, _ := binary.Uvarint(delta[max(skip, 0):]); size > maxObject || int64(size) > limit {
		return Object{}, ErrTooLarge
	}
	base, err := r.base(location{pack, e.base}, depth+1)
	if err != nil {
		return Object{}, err
	}
	data, err := packfile.PatchDelta(base.Data, delta)
	return Object{base.Type, data}, err
}

func (r *reader) base(at location, depth int) (Object, error) {
	if object, ok := r.bases[at]; ok {
		return object, nil
	}
	if depth > maxDeltaChain {
		return Object{}, errors.New("its deltas form a loop")
	}
	object, err := r.read(at.pack, at.offset, maxObject, depth)
	if err != nil {
		return Object{}, err
	}
	if r.bases == nil || r.baseBytes > maxBaseBytes {
		r.bases, r.baseBytes = map[location]Object{}, 0
	}
	r.bases[at] = object
	r.baseBytes += cap(object.Data)
	return object, nil
}

// seek reads an entry, and leaves the buffer at its compressed data.
func (r *reader) seek(pack *Pack, offset int64) (e entry, err error) {
	if r.buffer == nil {
		r.buffer = bufio.NewReaderSize(nil, 1024)
	}
	r.buffer.Reset(io.NewSectionReader(pack.file, offset, math.MaxInt64-offset))
	first, err := r.buffer.ReadByte()
	if err != nil {
		return e, err
	}
	e.kind, e.size = plumbing.ObjectType(first>>4&7), int64(first&15)
	if first&0x80 != 0 {
		rest, err := binary.ReadUvarint(r.buffer)
		if err != nil {
			return e, err
		}
		e.size |= int64(min(rest, maxObject)) << 4
	}
	switch e.kind {
	case plumbing.OFSDeltaObject:
		var distance int64
		if distance, err = gitbinary.ReadVariableWidthInt(r.buffer); err == nil && (distance <= 0 || distance > offset) {
			err = errors.New("its base is outside the pack")
		}
		e.base = offset - distance
	case plumbing.REFDeltaObject:
		var id plumbing.Hash
		if _, err = io.ReadFull(r.buffer, id[:]); err == nil {
			e.base, err = pack.index.FindOffset(id)
		}
	default:
	}
	return e, err
}

func (r *reader) inflate(size, limit int64) (data []byte, err error) {
	if size > limit {
		return nil, ErrTooLarge
	}
	if used, ok := r.inflater.(zlib.Resetter); ok {
		err = used.Reset(r.buffer, nil)
	} else {
		r.inflater, err = zlib.NewReader(r.buffer)
	}
	if err != nil {
		r.inflater = nil
		return nil, err
	}
	if size <= 1<<20 {
		data = make([]byte, size)
		_, err = io.ReadFull(r.inflater, data)
		return data, err
	}
	// A damaged size must not cost more memory than the data behind it.
	var grown bytes.Buffer
	_, err = io.CopyN(&grown, r.inflater, size)
	return grown.Bytes(), err
}
