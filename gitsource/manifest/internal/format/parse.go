// Package format tells whose format each document of a file is in, and describes other tools' formats.
//
// A tool has a file here, which is mostly a table of where it keeps each thing, and a row in detect.go.
package format

import (
	"slices"
	"strings"
	"sync"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/native"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Parse reads a file. What is wrong with it is in the content.
func Parse(data []byte) *document.Content {
	text, _, err := yamldoc.Decode(data)
	if err != nil {
		return document.Unreadable(err.Error())
	}
	c := &document.Content{}
	finished := 0
	failure := yamldoc.Read(text, func(source yamldoc.Document) {
		for ; finished < len(c.Documents); finished++ {
			c.Documents[finished].Next = source.Line
		}
		addDocument(c, source)
	})
	if failure != nil {
		if other := unrelated(text); other != nil && len(c.Documents)+len(c.Rules)+len(c.Teams)+len(c.Problems) == 0 {
			return other
		}
		failAll(c, 0, *failure)
	}
	if c.Broken {
		c.Words = sync.OnceValue(func() map[string]bool { return document.WordSet(text) })
		// The search comes first, since the words of a huge file take long to gather.
		has := func(word string) bool { return strings.Contains(text, word) && c.Mentions(word) }
		c.HidesRule = has("require") && (has(resource.RuleKind) || has("match") || has("message")) || has(resource.TeamKind) && has("owns")
	}
	return c
}

// addDocument takes in one YAML document: a definition, a list of them, or something else.
func addDocument(c *document.Content, source yamldoc.Document) {
	if source.Root.Null {
		return
	}
	first := len(c.Documents)
	if addObject(c, document.NewObject(source.Root, document.Object{}, nil), source.Line) || hidesDefinition(source) {
		for _, fault := range source.Faults {
			failAll(c, first, fault)
		}
	}
}

// hidesDefinition reports whether a missing --- line has joined a definition to a document that is not one.
func hidesDefinition(source yamldoc.Document) bool {
	return len(source.Faults) > 0 && slices.ContainsFunc(source.Root.Entries, func(e yamldoc.Entry) bool {
		return e.Key.Text == "kind" && (IsToolKind(e.Value.Text) || native.IsKind(e.Value.Text))
	})
}

// addObject reports whether a format claims the object, or an item of it.
func addObject(c *document.Content, o document.Object, from int) bool {
	if items := o.Members(); slices.ContainsFunc(items, func(item document.Object) bool { return formatOf(item) != nil }) {
		for _, item := range items {
			addObject(c, item, from)
		}
		return true
	}
	format := formatOf(o)
	if format == nil {
		skipForeign(c, o)
		return false
	}
	r := &document.Reader{}
	doc := format.Read(r, o)
	c.Problems = append(c.Problems, r.Problems...)
	switch {
	case r.Rule != nil:
		c.Rules = append(c.Rules, *r.Rule)
	case r.Team != nil:
		// Without its folder, nothing says which files it was to confine.
		c.Teams, c.Broken = append(c.Teams, *r.Team), c.Broken || r.Team.Path == ""
	case doc == nil:
		c.Broken, c.UnnamedPart = true, c.UnnamedPart || r.IsPart
	case r.Skipped != "":
		skip(c, o, r.Skipped)
	default:
		for _, doc := range append([]*document.Document{doc}, r.Siblings...) {
			doc.Line, doc.Format, doc.From, doc.Within, doc.IsPart = o.Line, format, from, o.Within, r.IsPart
			doc.Identity, c.Documents = o.Identity(), append(c.Documents, doc)
		}
	}
	return true
}

// failAll records a fault in the text, after which the documents from first on cannot be trusted.
func failAll(c *document.Content, first int, fault yamldoc.Error) {
	problem := advice.Problem(resource.Error, fault.Line, "%s", fault.Message)
	c.Problems, c.Broken = append(c.Problems, problem), true
	for _, doc := range c.Documents[first:] {
		doc.Base.Failure = &problem
	}
}
