// Package forge opens and follows pull requests.
package forge

import "context"

// Forge is one repository's pull requests. It is safe for concurrent use, and
// every request has a deadline of its own.
type Forge interface {
	// ListOpen returns every open pull request.
	ListOpen(ctx context.Context) ([]PullRequest, error)
	// Get returns one pull request and, if it has ended, how.
	Get(ctx context.Context, number int) (PullRequest, error)
	// ListLabelled returns the numbers of the closed pull requests that bear the label.
	ListLabelled(ctx context.Context, label string) ([]int, error)
	// Create opens a pull request, or returns the one already open from that branch.
	Create(ctx context.Context, draft Draft) (PullRequest, error)
	// Edit replaces a pull request's title and body.
	Edit(ctx context.Context, number int, title, body string) error
	// Comment keeps one comment per subject on a pull request: it adds it, edits
	// it if the body has changed, and otherwise writes nothing.
	Comment(ctx context.Context, number int, subject, body string) error
	// Close closes a pull request. One that has already ended is no error.
	Close(ctx context.Context, number int) error
	// EnsureLabel creates a label in the repository unless it is there.
	EnsureLabel(ctx context.Context, name, description string) error
}

// Retargeter is a Forge that can move a pull request to another base.
type Retargeter interface {
	// Retarget changes the branch that an open pull request would be merged into.
	Retarget(ctx context.Context, number int, base string) error
}

// Reviser is a Forge that can correct what it has said, without saying anything new.
type Reviser interface {
	// Revise is Comment, but writes nothing unless we have a comment on that subject.
	Revise(ctx context.Context, number int, subject, body string) error
}

// State is whether a pull request is open, or else how it ended.
type State string

// The states.
const (
	Open   State = "open"
	Merged State = "merged"
	// Rejected is a close by a person.
	Rejected State = "rejected"
	// Dismissed is a close that is no decision: by a bot, by deleting a branch, or by "Fixes #1" elsewhere.
	Dismissed State = "dismissed"
)

// PullRequest is a pull request as the forge shows it.
type PullRequest struct {
	Number int
	URL    string
	State  State
	// Branch is its source, and Base the branch that it would be merged into.
	Branch, Base string
	// Head is the commit that it offers, or offered when it ended.
	Head string
	// Fork says that Branch is in another repository.
	Fork bool
	// EndedBy is the account that merged or closed it, if known.
	EndedBy string
}

// Draft is a pull request to be opened.
type Draft struct {
	Branch, Base string
	Title, Body  string
}
