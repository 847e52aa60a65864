// Package failure carries a command's problems up to where they are shown.
package failure

import (
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile/resource"
)

// Problems is an error with several causes, each with its own place.
type Problems []resource.Problem

func (p Problems) Error() string { return render.Count(len(p), "problem") }
