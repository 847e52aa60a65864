package gitsource

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"topicsync/gitsource/internal/store"
)

const maxCommitBytes = 16 << 20

// Commit describes a commit that was fetched or written. It lists all its parents, fetched or not.
func (m *Mirror) Commit(id string) (Commit, error) {
	hash, err := parseID(id)
	if err != nil {
		return Commit{}, err
	}
	found, err := healing(m, func() (*object.Commit, error) { return m.commit(hash) })
	if err != nil {
		return Commit{}, err
	}
	commit := Commit{
		ID:      hash.String(),
		Author:  found.Author.String(),
		Time:    found.Committer.When.UTC(),
		Message: found.Message,
		Ours:    isOurs(found),
	}
	for _, parent := range found.ParentHashes {
		commit.Parents = append(commit.Parents, parent.String())
	}
	return commit, nil
}

// commit returns a commit that is in use, and not to be modified. The caller holds mu.
func (m *Mirror) commit(id plumbing.Hash) (*object.Commit, error) {
	commit, err := m.peek(id)
	if !errors.Is(err, ErrNotFound) {
		m.lately.add(id)
	}
	return commit, err
}

// recentCommits holds a commit for each first byte of an ID, since a walk reads each several times in a row.
type recentCommits [256]*object.Commit

// peek is commit for the mirror's own bookkeeping.
func (m *Mirror) peek(id plumbing.Hash) (*object.Commit, error) {
	const maxKeptBytes = 8 << 10
	if known := m.decoded[id[0]]; known != nil && known.Hash == id && m.store.Has(id) {
		return known, nil
	}
	data, err := m.object(plumbing.CommitObject, id, maxCommitBytes)
	if err != nil {
		return nil, err
	}
	commit, err := decodeCommit(id, data)
	if len(data) <= maxKeptBytes {
		m.decoded[id[0]] = commit
	}
	return commit, err
}

// decodeCommit leaves out the signature, and unlike go-git does not hash the commit again.
func decodeCommit(id plumbing.Hash, data []byte) (*object.Commit, error) {
	tree, parents, rest := store.CutLinks(data)
	if tree.IsZero() {
		return nil, fmt.Errorf("commit %s is malformed", id)
	}
	commit := &object.Commit{Hash: id, TreeHash: tree, ParentHashes: parents}
	header := func(key string) (value []byte, found bool) {
		if value, found = bytes.CutPrefix(rest, []byte(key)); found {
			value, rest, _ = bytes.Cut(value, []byte("\n"))
		}
		return value, found
	}
	if author, found := header("author "); found {
		commit.Author.Decode(author)
	}
	if committer, found := header("committer "); found {
		commit.Committer.Decode(committer)
	}
	for line, _ := header(""); len(line) > 0; line, _ = header("") {
		if value, found := bytes.CutPrefix(line, []byte(sealHeader+" ")); found {
			commit.ExtraHeaders = append(commit.ExtraHeaders, object.ExtraHeader{Key: sealHeader, Value: string(value)})
		}
	}
	commit.Message = string(rest)
	return commit, nil
}
