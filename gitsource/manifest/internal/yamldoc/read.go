package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

// The limits on what is read.
const (
	maxDocuments = 250_000   // in one file
	maxNodes     = 200_000   // keys and values written in one document
	maxAliased   = 2_000_000 // keys and values that the aliases of one file stand for
	maxDepth     = 64
)

var (
	errTooMany  = fmt.Errorf("this file has more than %d documents, which is the limit. Split it", maxDocuments)
	errTooDeep  = fmt.Errorf("this is nested more than %d levels deep, which is the limit. Flatten it, or move the file out of the definitions' path", maxDepth)
	errTooLarge = fmt.Errorf("this document is over the limit of about %d keys and values. Split it with --- lines, or move the file out of the definitions' path", maxNodes)
)

// Error is a fault in a file's text. Line is 0 if the fault has no one place.
type Error struct {
	Line    int
	Message string
	Cause   Cause
}

// Cause tells some errors apart, for a caller that words them otherwise.
type Cause uint8

// The causes.
const (
	Other Cause = iota
	// Unexplained is an error of the parser's whose cause could not be told.
	Unexplained
	CodeFence
	Template
	Alias
	Merge
)

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Document is one document of a file.
type Document struct {
	Root *Node
	// Line is that of its --- marker, or of its first content if it has none.
	Line int
	// Faults lists what leaves the tree readable but not trustworthy, such as a repeated key.
	Faults []Error
	// Lost is the first fault that the tree does not show: a value that << could not merge.
	Lost *Error
}

// Read calls visit with each document in turn, empty ones too, and holds only one in memory at a time.
func Read(text string, visit func(Document)) *Error {
	text = forParser(text)
	if line := excessMarker(text); line > 0 {
		return &Error{Line: line, Message: errTooMany.Error()}
	}
	return read(text, limits{maxDocuments, maxNodes, depthLimit}, visit)
}

// ReadTrusted is Read for a file that the user has named, in which only aliases have a limit of ours.
func ReadTrusted(text string, visit func(Document)) *Error {
	return read(forParser(text), limits{math.MaxInt, math.MaxInt, yaml.Options()}, visit)
}

type limits struct {
	documents, nodes int
	depth            yaml.Option
}

func read(text string, limit limits, visit func(Document)) *Error {
	source := &meteredReader{rest: text, limit: limit.nodes}
	loader, err := yaml.NewLoader(source, limit.depth)
	if err != nil {
		return &Error{Message: err.Error()}
	}
	var nodes builder
	for count := 0; ; count++ {
		var raw yaml.Node
		source.nodes = 0
		switch err := loader.Load(&raw); {
		case source.nodes > limit.nodes:
			return &Error{Line: 1 + strings.Count(text[:len(text)-len(source.rest)], "\n"), Message: errTooLarge.Error()}
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return explain(err, text)
		case count == limit.documents:
			return &Error{Line: raw.Line, Message: errTooMany.Error()}
		}
		document, failure := nodes.document(&raw)
		if failure != nil {
			return failure
		}
		visit(document)
	}
}

// excessMarker returns the line of the first --- past the limit, or 0. It spares
// the seconds that parsing up to there would take.
func excessMarker(text string) int {
	number, markers := 0, 0
	for line := range strings.Lines(text) {
		number++
		if rest, found := strings.CutPrefix(line, "---"); found && (rest == "" || rest[0] <= ' ') {
			if markers++; markers > maxDocuments {
				return number
			}
		}
	}
	return 0
}

var depthLimit = yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
	if depth > maxDepth {
		return errTooDeep
	}
	return nil
})))

// meteredReader stops the parser before a document fills memory. The parser has
// no limit on nodes, so this counts the punctuation that can start one.
type meteredReader struct {
	rest         string
	nodes, limit int
	paired       bool // a colon has counted the entry that the next comma ends
}

func (r *meteredReader) Read(p []byte) (int, error) {
	if r.rest == "" {
		return 0, io.EOF
	}
	n := copy(p, r.rest)
	for i := range n {
		switch r.rest[i] {
		case ':', '?':
			r.nodes, r.paired = r.nodes+2, true
		case ',':
			if !r.paired {
				r.nodes += 2 // in {a, b} each key has an empty value
			}
			r.paired = false
		case '[', '{':
			r.nodes++
		case '-':
			if i+1 < len(r.rest) && r.rest[i+1] <= ' ' {
				r.nodes++
			}
		}
	}
	r.rest = r.rest[n:]
	if r.nodes > r.limit {
		return 0, errTooLarge
	}
	return n, nil
}
