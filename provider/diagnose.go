package provider

import (
	"context"

	"topicsync/reconcile/resource"
)

// A Diagnoser is a Provider that can say what keeps it from working. It writes nothing.
type Diagnoser interface {
	// DiagnoseConnection tries every address that a pass would use.
	DiagnoseConnection(ctx context.Context) []Finding
	// DiagnosePermissions asks the broker whether the needs would be met.
	DiagnosePermissions(ctx context.Context, needs []Need) []Finding
}

// Need is a resource that a pass reads, and what else it may do to it.
type Need struct {
	resource.Key
	Write, Delete bool
}

// Finding is the outcome of one check.
type Finding struct {
	Check  string `json:"check"`
	Status Health `json:"status"`
	// Message says what was found and, unless all is well, what to do.
	Message string `json:"message"`
}

// Health is how a check ended.
type Health string

// The ends of a check.
const (
	Healthy Health = "ok"
	Warning Health = "warning"
	Failed  Health = "failed"
	// Skipped follows a failure that the check depends on.
	Skipped Health = "skipped"
)

// Found returns a failure if there is an error, and otherwise the good news.
func Found(check, news string, err error) Finding {
	if err != nil {
		return Finding{check, Failed, err.Error()}
	}
	return Finding{check, Healthy, news}
}
