package manifest

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// content is what one file holds. It does not depend on the file's path.
type content struct {
	documents []*document
	skipped   []skippedDocument
	problems  []resource.Problem
	// broken says that an error may hide a definition.
	broken bool
	// words returns the words of a broken file. It is nil if the text is not known.
	words func() map[string]bool
}

// skippedDocument is one that is plainly not a definition.
type skippedDocument struct {
	line   int
	reason string
	names  []string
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
	first, claimed := len(c.documents), false
	switch root := source.Root; {
	case root.Null:
	case slices.ContainsFunc(root.Items, func(item *yamldoc.Node) bool { return formatOf(item) != nil }):
		for i, item := range root.Items {
			c.read(item, source.Line, yamldoc.Path{strconv.Itoa(i)})
		}
		claimed = true
	default:
		claimed = c.read(root, source.Line, nil)
	}
	if claimed {
		for _, fault := range source.Faults {
			c.failAll(first, fault)
		}
	}
}

// read reports whether a format claims the node.
func (c *content) read(node *yamldoc.Node, from int, within yamldoc.Path) bool {
	format := formatOf(node)
	if format == nil {
		c.skip(node)
		return false
	}
	r := &reader{}
	doc := format.read(r, node)
	c.problems = append(c.problems, r.problems...)
	if doc == nil {
		c.broken = true
		return true
	}
	doc.line, doc.format, doc.from, doc.within = node.Line, format, from, within
	c.documents = append(c.documents, doc)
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

func (c *content) skip(node *yamldoc.Node) {
	reason := "it has no kind"
	if kind := node.Get("kind"); kind != nil {
		reason = "topicsync does not read kind " + shown(kind.Text)
	}
	if version := node.Get("apiVersion"); version != nil {
		reason = "topicsync does not read apiVersion " + shown(version.Text)
		if kind := node.Get("kind"); kind != nil && isNativeKind(kind.Text) && node.Get("name") != nil {
			c.problems = append(c.problems, newProblem(resource.Warning, version.Line, "this document is skipped: %s. If it is a topicsync definition, remove apiVersion", reason))
		}
	}
	names := map[string]bool{}
	collectNames(node, names)
	skipped := skippedDocument{line: node.Line, reason: reason}
	for name := range names {
		skipped.names = append(skipped.names, name)
	}
	c.skipped = append(c.skipped, skipped)
}

// collectNames finds what any tool's document might call a resource: the value
// of a key such as name or topicName, and the keys or items under topics.
func collectNames(node *yamldoc.Node, names map[string]bool) {
	for _, item := range node.Items {
		collectNames(item, names)
	}
	for _, entry := range node.Entries {
		switch key := strings.ToLower(entry.Key.Text); {
		case strings.HasSuffix(key, "name") || key == "topic":
			names[entry.Value.Text] = true
		case key == "topics":
			for _, topic := range entry.Value.Entries {
				names[topic.Key.Text] = true
			}
			for _, topic := range entry.Value.Items {
				names[topic.Text] = true
			}
		}
		collectNames(entry.Value, names)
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
	for word := range strings.FieldsFuncSeq(name, separatesWords) {
		if !c.words()[word] {
			return false
		}
	}
	return true
}
