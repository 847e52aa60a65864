// Package gitsource keeps a disposable local mirror of the repository, reads
// its commits, and changes its branches by compare-and-swap.
package gitsource

import (
	"errors"
	"time"
)

// Refs is the remote's branches at one moment.
type Refs struct {
	// Tracked is the name of the branch that holds the definitions.
	Tracked string
	// Tips maps the tracked branch, and each branch under our prefix, to its commit.
	Tips map[string]string
	// Queued maps the branches of GitHub's merge queue for the tracked branch to their
	// commits, which only Resolve downloads. It is not kept for a later process.
	Queued map[string]string
}

// Head returns the tracked branch's commit, or "" in a repository with no commits.
func (r Refs) Head() string { return r.Tips[r.Tracked] }

// File is one entry of a commit's tree.
type File struct {
	Path string
	// ID is the same for files with the same content.
	ID string
	// Link marks a symbolic link or a submodule, which is never followed.
	Link bool
}

// Change is a file that differs between two commits. Before or After is zero where there is no such file.
type Change struct {
	Path          string
	Before, After File
}

// Commit describes a commit.
type Commit struct {
	ID      string
	Parents []string
	Author  string
	Time    time.Time
	Message string
	// Ours says that topicsync made it, and nobody has amended or rebased it since.
	Ours bool
}

// Draft is a commit to be made.
type Draft struct {
	// Parent is empty for the first commit of an orphan branch.
	Parent  string
	Message string
	Time    time.Time
	// Files holds the new content of each path that changes; nil removes the file.
	Files map[string][]byte
}

var (
	// ErrMoved says that a branch was not where the push expected it.
	ErrMoved = errors.New("the branch has moved")
	// ErrTooLarge says that a file or a tree is past the limits of what is read.
	ErrTooLarge = errors.New("too large")
	// ErrNotFound says that the repository has no such ref, commit or file, as
	// after a force push. From a shallow mirror's reads it may also mean history
	// that Deepen has yet to bring. Otherwise a damaged cache never causes it.
	ErrNotFound = errors.New("not in the repository")
)
