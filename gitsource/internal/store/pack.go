package store

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

// Pack is a pack file and its index, in Git's formats.
type Pack struct {
	dir, name string
	file      packFile
	size      int64
	index     *idxfile.MemoryIndex
	verified  bool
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

// Receive stores and indexes the pack that fill writes. It is not read from
// until it is given to Add or Replace.
func (s *Store) Receive(fill func(io.Writer) error) (*Pack, error) {
	return s.receive(func(file *os.File) (*idxfile.MemoryIndex, error) {
		if err := fill(file); err != nil {
			return nil, err
		}
		return buildIndex(file)
	})
}

// ReceiveBundle is like Receive for a pack of our own, which needs no parsing.
func (s *Store) ReceiveBundle(bundle *Bundle) (*Pack, error) {
	return s.receive(func(file *os.File) (*idxfile.MemoryIndex, error) {
		_, err := file.Write(bundle.Pack)
		return bundle.index, err
	})
}

func (s *Store) receive(fill func(*os.File) (*idxfile.MemoryIndex, error)) (*Pack, error) {
	dir, err := s.writableDir()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "incoming-")
	if err != nil {
		return nil, writeError(dir, err)
	}
	pack := &Pack{dir: dir}
	pack.index, err = fill(file)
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
