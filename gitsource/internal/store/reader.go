package store

import (
	"bufio"
	"bytes"
	"cmp"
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
	maxDelta      = 1 << 30 // Git makes no delta of a file past half of this
	maxDeltaChain = 4095    // Git's own limit
	maxBaseBytes  = 8 << 20
)

// A reader takes objects out of packs. Unlike go-git's, it knows an object's
// size before it allocates, and reads a small one with one system call.
type reader struct {
	// largest, if set, replaces maxObject, for work that must take every object.
	largest  int64
	section  *io.SectionReader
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

func (r *reader) limit() int64 { return max(r.largest, maxObject) }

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
	if size, _ := binary.Uvarint(delta[max(skip, 0):]); size > maxDelta || int64(size) > limit {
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
	object, err := r.read(at.pack, at.offset, r.limit(), depth)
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
	r.section = io.NewSectionReader(pack.file, offset, math.MaxInt64-offset)
	r.buffer.Reset(r.section)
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
		e.size |= int64(min(rest, math.MaxInt64>>4)) << 4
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
			var found bool
			if e.base, found = pack.offset(id); !found {
				err = errors.New("its base is not in the pack")
			}
		}
	default:
	}
	return e, err
}

// raw returns an entry and its compressed data, whose end shows only by inflating it.
func (r *reader) raw(pack *Pack, offset int64) (entry, io.Reader, error) {
	position := func() int64 {
		read, _ := r.section.Seek(0, io.SeekCurrent)
		return offset + read - int64(r.buffer.Buffered())
	}
	e, err := r.seek(pack, offset)
	start := position()
	if err = cmp.Or(err, r.startInflating()); err == nil {
		_, err = io.Copy(io.Discard, r.inflater)
	}
	return e, io.NewSectionReader(pack.file, start, position()-start), err
}

func (r *reader) startInflating() (err error) {
	if used, ok := r.inflater.(zlib.Resetter); ok {
		err = used.Reset(r.buffer, nil)
	} else {
		r.inflater, err = zlib.NewReader(r.buffer)
	}
	if err != nil {
		r.inflater = nil
	}
	return err
}

func (r *reader) inflate(size, limit int64) (data []byte, err error) {
	if size > limit {
		return nil, ErrTooLarge
	}
	if err := r.startInflating(); err != nil {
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
