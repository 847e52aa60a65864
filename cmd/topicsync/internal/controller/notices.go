package controller

import (
	"context"
	"log/slog"
	"maps"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Notices logs a problem, or a blocked or failed resource, when it appears or
// changes rather than on every pass.
type Notices struct {
	Log  *slog.Logger
	seen map[notice]bool
}

// notice has no line, so that moving a definition within its file is no news.
type notice struct {
	level                            slog.Level
	what, cluster, resource, message string
}

// Report logs what is new in a pass's report.
func (n *Notices) Report(report reconcile.Report) {
	current := map[notice]bool{}
	note := func(it notice, file string, line int) {
		if !n.seen[it] && !current[it] {
			n.log(it, file, line)
		}
		current[it] = true
	}
	for _, p := range report.Problems {
		level := slog.LevelWarn
		if p.Severity == resource.Error {
			level = slog.LevelError
		}
		note(notice{level, "problem", p.Cluster, p.File, p.Message}, p.File, p.Line)
	}
	repeats := render.Repeats(report)
	for _, res := range report.Resources {
		if (res.Status == plan.Blocked || res.Status == plan.Failed) && !repeats(res) {
			note(notice{slog.LevelError, string(res.Status), res.Cluster, res.Key.String(), res.Message}, res.File, res.Line)
		}
	}
	switch {
	case report.Interrupted:
		// What this pass did not get to has not gone away. Earlier faults are not
		// kept, or an outage whose message varies would grow the set without end.
		maps.DeleteFunc(n.seen, func(it notice, _ bool) bool { return it.resource == "" || it.what == string(plan.Failed) })
		maps.Copy(current, n.seen)
	case hasErrors(n.seen) && !hasErrors(current):
		n.Log.Info("every error has cleared")
	}
	n.seen = current
}

func (n *Notices) log(it notice, file string, line int) {
	var attrs []any
	if it.cluster != "" {
		attrs = append(attrs, "cluster", it.cluster)
	}
	if it.resource != file {
		attrs = append(attrs, "resource", it.resource)
	}
	if file != "" {
		attrs = append(attrs, "file", file, "line", line)
	}
	n.Log.Log(context.Background(), it.level, it.what, append(attrs, "reason", it.message)...)
}

func hasErrors(notices map[notice]bool) bool {
	for it := range notices {
		if it.level == slog.LevelError {
			return true
		}
	}
	return false
}
