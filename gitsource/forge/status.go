package forge

import "context"

// Statuses is the marks that a forge shows beside commits, and that a branch's protection can require.
type Statuses interface {
	// GetStatus returns a commit's latest status of that name. Its State is empty if there is none.
	GetStatus(ctx context.Context, commit, name string) (Status, error)
	// SetStatus replaces the commit's status of that name, cutting the description to the forge's limit.
	SetStatus(ctx context.Context, commit string, status Status) error
}

// Status is one mark on a commit.
type Status struct {
	Name        string
	State       StatusState
	Description string
	// URL is where it links to, if anywhere.
	URL string
}

// StatusState is the colour of a status.
type StatusState string

// The states of a status.
const (
	Pending StatusState = "pending"
	Success StatusState = "success"
	Failure StatusState = "failure"
)

func orNil(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
