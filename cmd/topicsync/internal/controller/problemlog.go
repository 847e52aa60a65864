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

// ProblemLog logs a problem, or a blocked or failed resource, when it appears or
// changes rather than on every pass.
type ProblemLog struct {
	Log  *slog.Logger
	seen map[logLine]bool
}

// logLine has no line number, so that moving a definition within its file is no news.
type logLine struct {
	level                            slog.Level
	what, cluster, resource, message string
}

// Report logs what is new in a pass's report.
func (l *ProblemLog) Report(report reconcile.Report) {
	current := map[logLine]bool{}
	note := func(it logLine, file string, line int) {
		if !l.seen[it] && !current[it] {
			l.log(it, file, line)
		}
		current[it] = true
	}
	for _, p := range report.Problems {
		level := slog.LevelWarn
		if p.Severity == resource.Error {
			level = slog.LevelError
		}
		note(logLine{level, "problem", p.Cluster, p.File, p.Message}, p.File, p.Line)
	}
	repeats := render.Repeats(report)
	for _, res := range report.Resources {
		if (res.Status == plan.Blocked || res.Status == plan.Failed) && !repeats(res) {
			note(logLine{slog.LevelError, string(res.Status), res.Cluster, res.Key.String(), res.Message}, res.File, res.Line)
		}
	}
	switch {
	case report.Interrupted:
		// What this pass did not get to has not gone away. Earlier faults are not
		// kept, or an outage whose message varies would grow the set without end.
		maps.DeleteFunc(l.seen, func(it logLine, _ bool) bool { return it.resource == "" || it.what == string(plan.Failed) })
		maps.Copy(current, l.seen)
	case hasErrors(l.seen) && !hasErrors(current):
		l.Log.Info("every error has cleared")
	}
	l.seen = current
}

func (l *ProblemLog) log(it logLine, file string, line int) {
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
	l.Log.Log(context.Background(), it.level, it.what, append(attrs, "reason", it.message)...)
}

func hasErrors(lines map[logLine]bool) bool {
	for it := range lines {
		if it.level == slog.LevelError {
			return true
		}
	}
	return false
}
