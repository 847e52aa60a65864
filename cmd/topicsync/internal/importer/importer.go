// Package importer converts other tools' files to native definitions.
//
// A source, which has a file here and a row in sources, turns its tool's files
// into drafts of text and lists what it leaves out. The reader of definitions
// then validates the drafts, so a value means here what it means in a pass.
package importer

import (
	"cmp"
	"fmt"
	"slices"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

// Result is what some files convert to.
type Result struct {
	// Files holds a native file for each of Definitions, and each schema's text, by name.
	Files       map[string][]byte
	Definitions []manifest.Resolved
	// NotCarriedOver and Problems are sorted by file and line. What has an error is not in Files.
	NotCarriedOver []Omission
	Problems       []resource.Problem
}

// Omission is something that the files say and the definitions do not.
type Omission struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	What   string `json:"what"`
	Reason string `json:"reason"`
}

func (o Omission) String() string {
	return resource.Problem{File: o.File, Line: o.Line, Message: o.What + ": " + o.Reason}.String()
}

// Checker reads files in the formats that a pass reads in place, as validate does.
type Checker func(paths []string) (*manifest.Report, error)

// source is one tool's YAML or JSON format.
type source struct {
	claims func(root *node) bool
	// read gets all of the source's documents at once, since one may refer to another.
	read func(c *conversion, roots []*node)
}

var sources = []source{
	{isTerraformJSON, readTerraformJSON},
	{isAnsible, readAnsible},
	{isJulie, readJulie},
	{isKafkaGitops, readKafkaGitops},
}

// objectSources claim documents whatever their apiVersion, and the items of lists.
var objectSources = []source{{isConnector, readConnectors}, {isSubject, readSubjects}}

// conversion gathers what the sources find.
type conversion struct {
	Result
	drafts     []*draft
	found      []candidate
	principals map[string]*principalSet
	// clusters holds the first that each scope names.
	clusters map[string]string
	// grants holds those of Pulsar's provider that stand apart from their resource, which is in grantable.
	grants    []terraformResource
	grantable map[grantTarget]*draft
	// drawn holds the identity of each file that a schema was read from.
	drawn map[string]bool
}

// Convert reads files and folders, and writes nothing.
func Convert(paths []string, check Checker) (*Result, error) {
	c := &conversion{principals: map[string]*principalSet{}, clusters: map[string]string{}, grantable: map[grantTarget]*draft{}, drawn: map[string]bool{}}
	in := c.sortInputs(c.listFiles(paths))
	readTerraformCode(c, in.code)
	for i, source := range slices.Concat(sources, objectSources) {
		source.read(c, in.claimed[i])
	}
	c.joinGrants()
	if err := c.readInPlace(in, check); err != nil {
		return nil, err
	}
	for _, d := range c.drafts {
		if err := c.validate(d); err != nil {
			return nil, err
		}
	}
	c.Definitions = c.distinct()
	if err := c.render(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(c.Problems, func(a, b resource.Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	slices.SortStableFunc(c.NotCarriedOver, func(a, b Omission) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	c.Problems, c.NotCarriedOver = slices.Compact(c.Problems), slices.Compact(c.NotCarriedOver)
	return &c.Result, nil
}

// place is a line of a file that is being imported. Line 0 is the whole file.
type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

func (c *conversion) report(severity resource.Severity, at place, message string) {
	c.Problems = append(c.Problems, resource.Problem{Severity: severity, File: at.file, Line: at.line, Message: message})
}

func (c *conversion) fail(at place, format string, args ...any) {
	c.report(resource.Error, at, fmt.Sprintf(format, args...))
}

func (c *conversion) omit(at place, what, reason string) {
	c.NotCarriedOver = append(c.NotCarriedOver, Omission{File: at.file, Line: at.line, What: what, Reason: reason})
}

// noteCluster lists what is for another cluster than the first thing in its scope was.
func (c *conversion) noteCluster(scope, cluster string, at place, what string) {
	if c.clusters[scope] = cmp.Or(c.clusters[scope], cluster); cluster != "" && cluster != c.clusters[scope] {
		c.omit(at, "the cluster of "+what, otherProvider)
	}
}

// The reasons that several sources give.
const (
	noAccessControl = "import does not convert JulieOps ACLs or quotas. Write them from the cluster with topicsync export"
	noCounterpart   = "topicsync has nothing like it"
)
