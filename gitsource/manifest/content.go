package manifest

import (
	"slices"
	"strings"
	"sync"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// content is what one file holds. It does not depend on the file's path.
type content struct {
	documents []*document
	rules     []resource.Rule
	skipped   []skippedDocument
	problems  []resource.Problem
	// broken says that an error may hide a definition.
	broken bool
	// unnamedPart says that it holds a part of some resource, and which cannot be told.
	unnamedPart bool
	// words returns the words of a broken file. It is nil if the text is not known.
	words func() map[string]bool
}

func unreadable(message string) *content {
	return &content{broken: true, problems: []resource.Problem{newProblem(resource.Error, 0, "%s", message)}}
}

func linkContent(path string) *content {
	const message = "this is a symbolic link or a submodule, which topicsync never follows. "
	if hasDefinitionExtension(path) {
		return unreadable(message + "Put the file itself here")
	}
	return &content{problems: []resource.Problem{newProblem(resource.Warning, 0, message+"If it leads to definitions, put them here")}}
}

// stateContent lists a Terraform state file without reading it.
var stateContent = &content{skipped: []skippedDocument{{line: 1, reason: terraformState}}}

func parseFile(data []byte) *content {
	text, _, err := yamldoc.Decode(data)
	if err != nil {
		return unreadable(err.Error())
	}
	c := &content{}
	finished := 0
	failure := yamldoc.Read(text, func(source yamldoc.Document) {
		for ; finished < len(c.documents); finished++ {
			c.documents[finished].next = source.Line
		}
		c.add(source)
	})
	if failure != nil {
		c.failAll(0, *failure)
	}
	if c.broken {
		c.words = sync.OnceValue(func() map[string]bool { return wordSet(text) })
	}
	return c
}

// add takes in one YAML document: a definition, a list of them, or something else.
func (c *content) add(source yamldoc.Document) {
	if source.Root.Null {
		return
	}
	first := len(c.documents)
	if c.read(newObject(source.Root, object{}, nil), source.Line) || hidesDefinition(source) {
		for _, fault := range source.Faults {
			c.failAll(first, fault)
		}
	}
}

// hidesDefinition reports whether a missing --- line has joined a definition to a document that is not one.
func hidesDefinition(source yamldoc.Document) bool {
	return len(source.Faults) > 0 && slices.ContainsFunc(source.Root.Entries, func(e yamldoc.Entry) bool {
		return e.Key.Text == "kind" && (isToolKind(e.Value.Text) || isNativeKind(e.Value.Text))
	})
}

// read reports whether a format claims the object, or an item of it.
func (c *content) read(o object, from int) bool {
	if items := o.items(); slices.ContainsFunc(items, func(item object) bool { return formatOf(item) != nil }) {
		for _, item := range items {
			c.read(item, from)
		}
		return true
	}
	format := formatOf(o)
	if format == nil {
		c.skip(o, whySkipped(o))
		return false
	}
	if format == native && isRule(o.Node) {
		c.addRule(o.Node)
		return true
	}
	r := &reader{}
	doc := format.read(r, o)
	c.problems = append(c.problems, r.problems...)
	switch {
	case doc == nil:
		c.broken, c.unnamedPart = true, c.unnamedPart || r.isPart
	case r.skipped != "":
		c.skip(o, r.skipped)
	default:
		for _, doc := range append([]*document{doc}, r.siblings...) {
			doc.line, doc.format, doc.from, doc.within, doc.isPart = o.Line, format, from, o.within, r.isPart
			c.documents = append(c.documents, doc)
		}
	}
	return true
}

// failAll records a fault in the text, after which the documents from first on cannot be trusted.
func (c *content) failAll(first int, fault yamldoc.Error) {
	problem := newProblem(resource.Error, fault.Line, "%s", fault.Message)
	c.problems, c.broken = append(c.problems, problem), true
	for _, doc := range c.documents[first:] {
		doc.base.failure = &problem
	}
}

func wordSet(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, separatesWords) {
		words[word] = true
	}
	return words
}

func separatesWords(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '.' && r != '_' && r != '-'
}

// mentions reports whether a broken file holds the name, other than as part of a longer one.
func (c *content) mentions(name string) bool {
	if c.words == nil {
		return false
	}
	for word := range strings.FieldsFuncSeq(withoutScheme(name), separatesWords) {
		if !c.words()[word] {
			return false
		}
	}
	return true
}
