package store

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

// Pack is a pack file and its index, in Git's formats.
type Pack struct {
	dir, name string
	file      packFile
	size      int64
	index     *idxfile.MemoryIndex
	verified  bool
	// commits holds those in a pack that has not been added yet.
	commits ancestry
	// found stands in for the index while that is being built.
	found map[plumbing.Hash]int64
}

type packFile interface {
	io.ReaderAt
	io.Closer
}

// smallPack is the size up to which a pack is held in memory. Each push and
// fetch makes one, and they would otherwise pile up as open files.
const smallPack = 64 << 10

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

// Receive stores and indexes the pack that fill writes, which may have deltas on
// what held returns. It is not read from until it is given to Add.
func (s *Store) Receive(fill func(io.Writer) error, held func(plumbing.Hash) (Object, error)) (*Pack, error) {
	return s.receive(func(pack *Pack, file *os.File) error {
		if err := fill(file); err != nil {
			return err
		}
		return buildIndex(pack, file, held)
	})
}

// ReceiveBundle is like Receive for a pack of our own, which needs no parsing.
func (s *Store) ReceiveBundle(bundle *Bundle) (*Pack, error) {
	return s.receive(func(pack *Pack, file *os.File) error {
		pack.index, pack.commits = bundle.index, bundle.commits
		_, err := file.Write(bundle.Pack)
		return err
	})
}

func (s *Store) receive(fill func(*Pack, *os.File) error) (*Pack, error) {
	dir, err := s.writableDir()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "incoming-")
	if err != nil {
		return nil, writeError(dir, err)
	}
	pack := &Pack{dir: dir}
	err = fill(pack, file)
	// Windows renames no file that is open.
	if err = cmp.Or(err, file.Close()); err == nil {
		err = pack.install(file.Name())
	}
	if err == nil {
		return pack, nil
	}
	_ = os.Remove(file.Name())
	if local := (*fs.PathError)(nil); errors.As(err, &local) {
		return nil, writeError(dir, err)
	}
	return nil, err
}

func (p *Pack) install(incoming string) error {
	p.name = fmt.Sprintf("%x", p.index.PackfileChecksum)
	var encoded bytes.Buffer
	if _, err := idxfile.NewEncoder(&encoded).Encode(p.index); err != nil {
		return err
	}
	if err := os.WriteFile(p.path(".idx"), encoded.Bytes(), 0o600); err != nil {
		_ = os.Remove(p.path(".idx"))
		return err
	}
	if err := os.Rename(incoming, p.path(".pack")); err != nil {
		return err
	}
	return p.open()
}

func (p *Pack) open() error {
	info, err := os.Stat(p.path(".pack"))
	if err != nil {
		return err
	}
	if p.size = info.Size(); p.size > smallPack {
		p.file, err = os.Open(p.path(".pack"))
		return err
	}
	data, err := os.ReadFile(p.path(".pack"))
	p.file = inMemory{bytes.NewReader(data)}
	return err
}

func openPack(dir, name string) (*Pack, error) {
	p := &Pack{dir: dir, name: name, index: idxfile.NewMemoryIndex()}
	encoded, err := os.ReadFile(p.path(".idx"))
	if err != nil {
		return nil, err
	}
	if err := verifyTrailer(bytes.NewReader(encoded), int64(len(encoded))); err != nil {
		return nil, fmt.Errorf("%s: %w", p.path(".idx"), err)
	}
	if err := idxfile.NewDecoder(bytes.NewReader(encoded)).Decode(p.index); err != nil {
		return nil, err
	}
	if fmt.Sprintf("%x", p.index.PackfileChecksum) != name {
		return nil, fmt.Errorf("%s is another pack's index", p.path(".idx"))
	}
	if err := p.open(); err != nil {
		return nil, err
	}
	return p, nil
}

// Discard frees a received pack that will not be added.
func (p *Pack) Discard() { _ = p.file.Close() }

// offset searches the index itself, as go-git would keep every answer in a map.
func (p *Pack) offset(id plumbing.Hash) (int64, bool) {
	if p.index == nil {
		offset, ok := p.found[id]
		return offset, ok
	}
	bucket := p.index.FanoutMapping[id[0]]
	if bucket < 0 {
		return 0, false
	}
	names := p.index.Names[bucket]
	i, ok := sort.Find(len(names)/len(id), func(i int) int { return bytes.Compare(id[:], names[i*len(id):][:len(id)]) })
	if !ok {
		return 0, false
	}
	if offset := binary.BigEndian.Uint32(p.index.Offset32[bucket][4*i:]); offset <= math.MaxInt32 {
		return int64(offset), true
	}
	offset, err := p.index.FindOffset(id)
	return offset, err == nil
}

func (p *Pack) entries() (all []*idxfile.Entry, err error) {
	entries, err := p.index.Entries()
	for err == nil {
		var entry *idxfile.Entry
		if entry, err = entries.Next(); err == nil {
			all = append(all, entry)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return all, nil
}

func (p *Pack) path(extension string) string { return filepath.Join(p.dir, p.name+extension) }

func (p *Pack) remove() {
	_ = os.Remove(p.path(".idx"))
	_ = os.Remove(p.path(".pack"))
}

func (p *Pack) verify() error {
	if p.verified {
		return nil
	}
	err := verifyTrailer(p.file, p.size)
	p.verified = err == nil
	return err
}

// verifyTrailer checks a file that ends with the SHA-1 of all before it.
func verifyTrailer(file io.ReaderAt, size int64) error {
	trailer := make([]byte, sha1.Size)
	if _, err := file.ReadAt(trailer, max(0, size-sha1.Size)); err != nil {
		return err
	}
	sum := sha1.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, size-sha1.Size)); err != nil {
		return err
	}
	if !bytes.Equal(sum.Sum(nil), trailer) {
		return errors.New("the file does not match its checksum")
	}
	return nil
}
