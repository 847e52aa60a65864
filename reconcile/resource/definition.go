package resource

import (
	"fmt"
	"strings"
)

// OnDrift says what to do about a change made outside Git.
type OnDrift string

// The drift policies.
const (
	Propose OnDrift = "propose"
	Revert  OnDrift = "revert"
	Ignore  OnDrift = "ignore"
)

// Definition is what Git says about one resource on one cluster, with its
// profile and overrides resolved. Its maps must not be modified.
type Definition struct {
	Key
	File string
	Line int
	// Fields holds canonical values, as Field.Parse returns them.
	Fields Fields
	// Lines holds the line in File of each field that is written there.
	Lines map[string]int
	// Kept names the document of each field that is released, not reset, when that whole document is removed.
	Kept map[string]string

	OnDrift        OnDrift // empty: the cluster's default
	Adopt          *bool   // nil: the cluster's default
	DeleteOnRemove bool
	Unmanaged      bool
	IgnoreFields   []string
}

// Severity says whether a problem fails the command.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is something that a user should know or fix, with its place if it has one.
type Problem struct {
	Severity Severity `json:"severity"`
	Cluster  string   `json:"cluster,omitempty"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Message  string   `json:"message"`
}

func (p Problem) String() string {
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
	case p.File != "":
		return p.File + ": " + p.Message
	case p.Cluster != "":
		return p.Cluster + ": " + p.Message
	}
	return p.Message
}

// MatchAny reports whether the name matches one of the patterns, in which
// * stands for any run of characters and ? for any one byte.
func MatchAny(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if match(pattern, name) {
			return true
		}
	}
	return false
}

// IgnoresField reports whether ignoreFields patterns cover a field, by its full or its short name.
func IgnoresField(patterns []string, field string) bool {
	return MatchAny(patterns, field) || MatchAny(patterns, ShortName(field))
}

// match is not path.Match, whose * stops at the slashes in Pulsar's names.
func match(pattern, name string) bool {
	p, n, star, resume := 0, 0, -1, 0
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, n
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == name[n]):
			p++
			n++
		case star >= 0:
			resume++
			p, n = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
