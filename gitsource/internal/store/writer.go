package store

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

func packHeader(count uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), count)
}

func entryHeader(kind plumbing.ObjectType, size int64) []byte {
	first := byte(kind)<<4 | byte(size&15)
	if size < 16 {
		return []byte{first}
	}
	return binary.AppendUvarint([]byte{first | 0x80}, uint64(size>>4))
}

// A writer adds entries to the end of a pack file.
type writer struct {
	file  *os.File
	out   *bufio.Writer
	end   int64
	count uint32
	index *idxfile.Writer

	compressors compressors
}

// newWriter continues a pack that has count entries, which stop at end.
func newWriter(file *os.File, end int64, count uint32, index *idxfile.Writer) *writer {
	return &writer{file, bufio.NewWriter(io.NewOffsetWriter(file, end)), end, count, index, compressors{}}
}

func (w *writer) add(id plumbing.Hash, entry io.Reader) error {
	crc := crc32.NewIEEE()
	size, err := io.Copy(w.out, io.TeeReader(entry, crc))
	w.index.Add(id, uint64(w.end), crc.Sum32())
	w.end += size
	w.count++
	return err
}

func (w *writer) addWhole(id plumbing.Hash, object Object) error {
	var entry bytes.Buffer
	return errors.Join(w.compressors.write(&entry, object), w.add(id, &entry))
}

// finish writes the header and the checksum.
func (w *writer) finish() (*idxfile.MemoryIndex, error) {
	sum := sha1.New()
	errFlush := w.out.Flush()
	_, errHeader := w.file.WriteAt(packHeader(w.count), 0)
	_, errSum := io.Copy(sum, io.NewSectionReader(w.file, 0, w.end))
	_, errTrailer := w.file.WriteAt(sum.Sum(nil), w.end)
	if err := cmp.Or(errFlush, errHeader, errSum, errTrailer, w.index.OnFooter(plumbing.Hash(sum.Sum(nil)))); err != nil {
		return nil, err
	}
	return w.index.Index()
}

// compressors holds a reusable writer for each level.
type compressors map[int]*zlib.Writer

func (c compressors) write(out *bytes.Buffer, object Object) (err error) {
	out.Write(entryHeader(object.Type, int64(len(object.Data))))
	level := zlib.BestSpeed
	if len(object.Data) < 512 { // not worth building a code table for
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
