package document

import (
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/reconcile/resource"
)

// Content is what one file holds. It does not depend on the file's path.
type Content struct {
	Documents []*Document
	Rules     []resource.Rule
	Teams     []resource.Team
	Skipped   []Skipped
	Problems  []resource.Problem
	// Broken says that an error may hide a definition.
	Broken bool
	// UnnamedPart says that it holds a part of some resource, and which cannot be told.
	UnnamedPart bool
	// HidesRule says that a broken file seems to hold a rule or a team.
	HidesRule bool
	// Words returns the words of a broken file. It is nil if the text is not known.
	Words func() map[string]bool
}

// Skipped is a document that is not a definition.
type Skipped struct {
	Line   int
	Reason string
	// Names lists what it may call a resource.
	Names []string
}

// Unreadable is the content of a file whose text is not known.
func Unreadable(message string) *Content {
	return &Content{Broken: true, Problems: []resource.Problem{advice.Problem(resource.Error, 0, "%s", message)}}
}

// HoldsOne reports whether the file surely holds one document and nothing else.
func (c *Content) HoldsOne() bool {
	return c.Len() == 1 && !c.Broken
}

// Len counts the documents of every sort.
func (c *Content) Len() int { return len(c.Documents) + len(c.Rules) + len(c.Teams) + len(c.Skipped) }

// WordSet returns the words of a text, for Content.Words.
func WordSet(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, SeparatesWords) {
		words[word] = true
	}
	return words
}

// SeparatesWords holds for the characters that a Kafka topic's name cannot have.
func SeparatesWords(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '.' && r != '_' && r != '-'
}

// Mentions reports whether a broken file holds the name, other than as part of a longer one.
func (c *Content) Mentions(name string) bool {
	if c.Words == nil {
		return false
	}
	for word := range strings.FieldsFuncSeq(WithoutScheme(name), SeparatesWords) {
		if !c.Words()[word] {
			return false
		}
	}
	return true
}

// WithoutScheme drops the part of a Pulsar topic's name that files may leave out.
func WithoutScheme(name string) string {
	if _, rest, found := strings.Cut(name, "://"); found {
		return rest
	}
	return name
}
