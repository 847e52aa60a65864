package config

import (
	"cmp"
	"fmt"
	"strings"

	"topicsync/reconcile/resource"
)

func (r *reader) report(severity resource.Severity, line int, format string, args ...any) {
	r.problems = append(r.problems, resource.Problem{Severity: severity, File: r.file, Line: line, Message: fmt.Sprintf(format, args...)})
}

// refuse reports an error that reads on from the key's name, unless the key or one above it has one.
func (r *reader) refuse(key, format string, args ...any) {
	for above := key; ; above = parent(above) {
		if r.refused[above] || r.misspelt[above] && !r.written(above) {
			return
		}
		if above == "" {
			break
		}
	}
	r.refused[key] = true
	r.report(resource.Error, r.line(key), "%s%s", cmp.Or(key, "the configuration"), fmt.Sprintf(format, args...))
}

func (r *reader) warn(key, format string, args ...any) {
	r.report(resource.Warning, r.line(key), "%s%s", key, fmt.Sprintf(format, args...))
}

// line is where a key is written or, if it is not, the nearest key above it.
func (r *reader) line(key string) int {
	for key != "" && !r.written(key) {
		key = parent(key)
	}
	return max(r.lines[key], 1)
}

func (r *reader) written(key string) bool { return r.lines[key] > 0 }

func parent(key string) string { return key[:max(strings.LastIndex(key, "."), 0)] }

func child(key, name string) string { return strings.TrimPrefix(key+"."+name, ".") }
