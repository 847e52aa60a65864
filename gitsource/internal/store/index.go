package store

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// errByID says that a delta names its base by ID, as few servers do once they are offered offsets.
var errByID = errors.New("a delta's base is named by its ID")

// buildIndex checks a downloaded pack and indexes it. go-git's parser inflates each
// object twice and holds it whole, so it takes only the packs that scan cannot.
func buildIndex(file packFile) (*idxfile.MemoryIndex, error) {
	index, err := scan(file)
	if errors.Is(err, errByID) || errors.Is(err, ErrTooLarge) {
		index, err = parse(file)
	}
	if err != nil {
		return nil, fmt.Errorf("the download is incomplete or corrupt: %w", err)
	}
	return index.Index()
}

func newScanner(file packFile) *packfile.Scanner {
	return packfile.NewScanner(io.NewSectionReader(file, 0, math.MaxInt64))
}

func parse(file packFile) (*idxfile.Writer, error) {
	index := new(idxfile.Writer)
	parser, err := packfile.NewParser(newScanner(file), index)
	if err == nil {
		_, err = parser.Parse()
	}
	return index, err
}

// scan hashes a whole object as it streams past, and builds a delta from what is before it.
func scan(file packFile) (*idxfile.Writer, error) {
	index, scanner, pack := new(idxfile.Writer), newScanner(file), &Pack{file: file, index: idxfile.NewMemoryIndex()}
	_, count, err := scanner.Header()
	if err != nil {
		return nil, err
	}
	var deltas reader
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return nil, err
		}
		hasher := plumbing.NewHasher(header.Type, header.Length)
		_, crc, err := scanner.NextObject(hasher)
		id := hasher.Sum()
		switch {
		case err != nil:
			return nil, err
		case header.Type == plumbing.REFDeltaObject:
			return nil, errByID
		case header.Type == plumbing.OFSDeltaObject:
			object, err := deltas.read(pack, header.Offset, maxObject, 0)
			if err != nil {
				return nil, err
			}
			id = plumbing.ComputeHash(object.Type, object.Data)
		}
		index.Add(id, uint64(header.Offset), crc)
	}
	sum, err := scanner.Checksum()
	return index, errors.Join(err, index.OnFooter(sum))
}
