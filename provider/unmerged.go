package provider

import "context"

type unmergedKey struct{}

// WithUnmerged marks a context whose definitions nobody has reviewed: a pull request's, or a checkout's.
func WithUnmerged(ctx context.Context) context.Context {
	return context.WithValue(ctx, unmergedKey{}, true)
}

// Unmerged reports whether a context is so marked. A provider then reads no secret,
// and sends the definitions to nothing that could make a connection with them.
func Unmerged(ctx context.Context) bool { return ctx.Value(unmergedKey{}) != nil }
