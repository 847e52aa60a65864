package format

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
)

// A file that does not parse may hide a definition. This file finds those that surely do not.

var (
	speaksOfDefinitions = regexp.MustCompile(`(?im)\bkind["']?:.*(topic|kafkauser|principal|pulsar)|topicsync/|\bonRemove\b`)
	definitionKey       = regexp.MustCompile(`(?i)\b(kind|apiVersion|partitions|replicationFactor|retentionMinutes|acls|topics|terraform_version)"\s*:`)
	namingKey           = regexp.MustCompile(`(?i)(?:name|\btopic)["']?:[ \t]*["']?([\w.:/=-]+)`)
)

// unrelated returns the content of a file that does not parse and defines nothing, or else nil.
func unrelated(text string) *document.Content {
	skipped := document.Skipped{Line: 1}
	switch {
	case isLooseJSON(text) && !definitionKey.MatchString(text):
		skipped.Reason = "it is JSON with no kind"
	case strings.ContainsAny(text, "{<") && action.MatchString(text) && !slices.ContainsFunc(documentMarker.Split(withoutActions(text), -1), templateMayDefine):
		skipped.Reason = "it is a template of something else"
	}
	if skipped.Reason == "" || speaksOfDefinitions.MatchString(text) {
		return nil
	}
	for _, match := range namingKey.FindAllStringSubmatch(text, -1) {
		skipped.Names = append(skipped.Names, strings.Clone(document.WithoutScheme(match[1])))
	}
	return &document.Content{Skipped: []document.Skipped{skipped}}
}

const quoted = `"(?:[^"\\\n]|\\.)*"`

var (
	jsonComment   = regexp.MustCompile(`(` + quoted + `)|//.*|/\*(?s:.*?)\*/`)
	trailingComma = regexp.MustCompile(`(` + quoted + `)|,\s*([}\]])`)
)

// isLooseJSON holds for one or more JSON values, of any size, even with comments and trailing commas.
func isLooseJSON(text string) bool {
	if start := strings.TrimSpace(text); start == "" || !strings.Contains("{[/", start[:1]) {
		return false
	}
	values := json.NewDecoder(strings.NewReader(trailingComma.ReplaceAllString(jsonComment.ReplaceAllString(text, "$1"), "$1$2")))
	for count := 0; ; count++ {
		if err := values.Decode(&json.RawMessage{}); err != nil {
			return errors.Is(err, io.EOF) && count > 0
		}
	}
}

const (
	// filled stands for an action that gives a value, and filledLines for one that gives whole lines.
	filled      = "TEMPLATED"
	filledLines = "#" + filled

	anyAction = `\{\{(?:` + quoted + "|`[^`]*`" + `|(?s:.))*?\}\}|\{%(?s:.*?)%\}|\{#(?s:.*?)#\}|<%(?s:.*?)%>`
)

var (
	action         = regexp.MustCompile(anyAction)
	silentAction   = regexp.MustCompile(`^(\{\{-?\s*((if|else|end|range|with|define|fail)\b|/\*|\$\w+\s*:?=)|\{#|<%[^=]|\{%[-+]?\s*(if|el|end|for|set|macro|raw))`)
	indentsLines   = regexp.MustCompile(`indent[ (]+[1-9]`)
	filledLine     = regexp.MustCompile(`(?m)^([ \t]*)(?:` + filled + `[ \t]*)+\r?$`)
	documentMarker = regexp.MustCompile(`(?m)^---`)
	indentedLine   = regexp.MustCompile(`(?m)^[ \t-].*$`)
)

// withoutActions leaves the text that a template would give whatever its values.
func withoutActions(text string) string {
	text = action.ReplaceAllStringFunc(text, func(written string) string {
		switch {
		case silentAction.MatchString(written):
			return ""
		case indentsLines.MatchString(written):
			return " " + filledLines
		}
		return filled
	})
	return filledLine.ReplaceAllString(text, "$1"+filledLines)
}

// templateMayDefine judges one document of a template, without its actions.
func templateMayDefine(text string) bool {
	source, parses := readOne(text)
	if !parses {
		// Branches need not fit together, but the top of a Kubernetes document says what it is.
		if source, parses = readOne(indentedLine.ReplaceAllString(text, "")); !parses || source.Root.Get("apiVersion") == nil {
			return true
		}
	}
	switch o := document.NewObject(source.Root, document.Object{}, nil); {
	case o.Null:
		return strings.Contains(text, filled)
	case o.Kind == yamldoc.Scalar, strings.HasSuffix(o.KindName, "List"):
		return true
	case o.KindName == "" && strings.Contains("\n"+text, "\n"+filledLines):
		return true
	case strings.Contains(o.KindName, filled):
		return o.APIVersion == "" || strings.Contains(o.APIVersion, filled) || apiOf(o.APIVersion) != nil
	}
	c := &document.Content{}
	addDocument(c, source)
	return len(c.Documents)+len(c.Rules)+len(c.Problems) > 0
}

func readOne(text string) (source yamldoc.Document, parses bool) {
	source.Root = &yamldoc.Node{Null: true}
	failure := yamldoc.Read(text, func(d yamldoc.Document) { source = d })
	return source, failure == nil
}
