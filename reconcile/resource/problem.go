package resource

import "fmt"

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
