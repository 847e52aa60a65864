package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

// maxMergedChain is how many deltas in a row a merge leaves, as in Git's own packs.
const maxMergedChain = 50

// A Merge rewrites the latest packs as one. No pack may be added until it is over.
type Merge struct {
	// from reads the packs that go. It shares nothing with the store that reading changes.
	from  *Store
	first int
	// reached holds the objects to keep. It is nil if that is all of them.
	reached map[plumbing.Hash]bool
	written map[plumbing.Hash]placement
	out     *writer
	merged  *Pack
}

type placement struct {
	offset int64
	chain  int
}

// PlanMerge leaves alone the old packs that have over twice as many objects as
// all after them. So an object is rewritten only a few times, however long the run.
func (s *Store) PlanMerge() *Merge {
	first, later := len(s.packs)-1, 0
	for i, pack := range slices.Backward(s.packs) {
		count := int(pack.index.Fanout[len(pack.index.Fanout)-1])
		if count <= 2*later {
			first = i
		}
		later += count
	}
	from := &Store{slot: s.slot, reader: reader{largest: maxDelta}}
	for _, pack := range s.packs[first:] {
		copied := *pack
		from.packs = append(from.packs, &copied)
	}
	return &Merge{from: from, first: first, written: map[plumbing.Hash]placement{}}
}

// Run writes the new pack, and may do so beside the store's other methods. A
// merge of all the packs drops what none of the roots leads to.
func (m *Merge) Run(ctx context.Context, roots []plumbing.Hash) (err error) {
	for _, pack := range m.from.packs {
		if err := pack.verify(); err != nil {
			return fmt.Errorf("%w: %s: %w", ErrDamaged, pack.path(".pack"), err)
		}
	}
	commits := ancestry{}
	if m.first == 0 {
		if err := m.reach(ctx, roots, commits); err != nil {
			return err
		}
	}
	m.merged, err = m.from.receive(func(merged *Pack, file *os.File) (err error) {
		m.out = newWriter(file, int64(len(packHeader(0))), 0, new(idxfile.Writer))
		for _, pack := range m.from.packs {
			if err := m.copyPack(ctx, pack); err != nil {
				return err
			}
		}
		merged.commits = commits
		merged.index, err = m.out.finish()
		return err
	})
	return err
}

// reach finds the roots' history as far as it is in the store, with every file.
func (m *Merge) reach(ctx context.Context, roots []plumbing.Hash, commits ancestry) error {
	m.reached = map[plumbing.Hash]bool{}
	for stack := slices.Clone(roots); len(stack) > 0 && ctx.Err() == nil; {
		id := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; m.reached[id] {
			continue
		}
		object, err := m.from.Get(id, maxDelta)
		if errors.Is(err, ErrMissing) {
			continue
		} else if err != nil {
			return err
		}
		if m.reached[id] = true; object.Type == plumbing.CommitObject {
			tree, parents, _ := CutLinks(object.Data)
			commits[id], stack = parents, append(append(stack, parents...), tree)
			continue
		}
		for entry, rest, ok := CutEntry(string(object.Data)); ok; entry, rest, ok = CutEntry(rest) {
			if entry.IsFolder() {
				stack = append(stack, entry.ID)
			} else if entry.Mode != filemode.Submodule {
				m.reached[entry.ID] = true
			}
		}
	}
	return ctx.Err()
}

func (m *Merge) copyPack(ctx context.Context, pack *Pack) error {
	entries, err := pack.entries()
	slices.SortFunc(entries, func(a, b *idxfile.Entry) int { return cmp.Compare(a.Offset, b.Offset) })
	for i := 0; i < len(entries) && err == nil; i++ {
		err = cmp.Or(ctx.Err(), m.copyObject(pack, entries, i))
	}
	return err
}

// copyObject keeps an object's compressed bytes, unless it is a delta that cannot stay one.
func (m *Merge) copyObject(pack *Pack, entries []*idxfile.Entry, i int) error {
	id, offset := entries[i].Hash, int64(entries[i].Offset)
	if _, done := m.written[id]; done || m.reached != nil && !m.reached[id] {
		return nil
	}
	e, data, err := m.from.reader.raw(pack, offset)
	if err != nil {
		return err
	}
	if !e.kind.IsDelta() {
		m.written[id] = placement{offset: m.out.end}
		return m.out.add(id, io.MultiReader(bytes.NewReader(entryHeader(e.kind, e.size)), data))
	}
	if j, found := slices.BinarySearchFunc(entries, uint64(e.base), func(e *idxfile.Entry, at uint64) int { return cmp.Compare(e.Offset, at) }); found {
		if err := m.copyObject(pack, entries, j); err != nil {
			return err
		}
		if base, kept := m.written[entries[j].Hash]; kept && base.chain < maxMergedChain {
			m.written[id] = placement{m.out.end, base.chain + 1}
			header := bytes.NewBuffer(entryHeader(plumbing.OFSDeltaObject, e.size))
			_ = gitbinary.WriteVariableWidthInt(header, m.out.end-base.offset) // to memory
			return m.out.add(id, io.MultiReader(header, data))
		}
	}
	object, err := m.from.reader.read(pack, offset, maxDelta, 0)
	if err != nil {
		return err
	}
	m.written[id] = placement{offset: m.out.end}
	return m.out.addWhole(id, object)
}

// Replace puts a merge's pack in the place of those that it was made from. They
// leave the disk after the catalog has changed, so a crash between loses nothing.
func (s *Store) Replace(m *Merge, refs Refs) error {
	old := s.packs[m.first:]
	s.packs, s.reader = slices.Clone(s.packs[:m.first]), reader{}
	if m.first == 0 {
		s.heads, s.edge = nil, nil
	}
	s.Add(m.merged)
	err := s.Save(refs)
	for _, pack := range old {
		if _ = pack.file.Close(); !s.hasPack(pack.name) {
			pack.remove()
		}
	}
	return err
}
