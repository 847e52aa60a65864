package store

import (
	"bytes"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// An ancestry maps commits to their parents.
type ancestry map[plumbing.Hash][]plumbing.Hash

func (a ancestry) note(id plumbing.Hash, object Object) {
	if object.Type == plumbing.CommitObject {
		_, a[id], _ = CutLinks(object.Data)
	}
}

func sorted(ids iter.Seq[plumbing.Hash]) []plumbing.Hash {
	return slices.SortedFunc(ids, func(a, b plumbing.Hash) int { return bytes.Compare(a[:], b[:]) })
}

// learn takes in commits that have just been added. The edge is worked out from
// the commits themselves, so that it holds whatever a server says of it.
func (s *Store) learn(added ancestry) {
	s.heads = append(sorted(maps.Keys(added)), s.heads...)
	hasChild, edge := map[plumbing.Hash]bool{}, ancestry{}
	for _, commits := range []ancestry{added, s.edge} {
		for id, parents := range commits {
			for _, parent := range parents {
				if hasChild[parent] = true; s.shallow && !s.Has(parent) {
					edge[id] = parents
				}
			}
		}
	}
	s.edge = edge
	s.heads = slices.Clone(slices.DeleteFunc(s.heads, func(id plumbing.Hash) bool { return hasChild[id] }))
}

// Parents returns none for an object that is not a commit.
func (s *Store) Parents(id plumbing.Hash) ([]plumbing.Hash, error) {
	object, err := s.Get(id, maxObject)
	if errors.Is(err, ErrTooLarge) || err == nil && object.Type != plumbing.CommitObject {
		return nil, nil
	}
	_, parents, _ := CutLinks(object.Data)
	return parents, err
}

// Heads returns the commits that no other has as a parent, the latest to arrive first.
func (s *Store) Heads() []plumbing.Hash { return slices.Clone(s.heads) }

// Edge returns the commits that have a parent which is not in the store.
func (s *Store) Edge() []plumbing.Hash { return sorted(maps.Keys(s.edge)) }

// Borders says whether a commit is the parent of one on the edge.
func (s *Store) Borders(id plumbing.Hash) bool {
	for _, parents := range s.edge {
		if slices.Contains(parents, id) {
			return true
		}
	}
	return false
}

// Behind returns the commits that are in the store, and what is in it of their
// parents if they are on the edge. A server sees no parent of such a commit, and
// it ignores a parent that is named after its child, so the parents come first.
func (s *Store) Behind(commits []plumbing.Hash) (all []plumbing.Hash) {
	seen := map[plumbing.Hash]bool{}
	var add func(ids []plumbing.Hash)
	add = func(ids []plumbing.Hash) {
		for _, id := range ids {
			if !seen[id] && s.Has(id) {
				seen[id] = true
				add(s.edge[id])
				all = append(all, id)
			}
		}
	}
	add(commits)
	return all
}
