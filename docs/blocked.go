// Package docs is the part of the manual that the status page shows.
package docs

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"
)

//go:embed blocked.md
var blocked string

// Entry is a section of "When it says blocked".
type Entry struct {
	Title    string
	Messages []string
	// Advice holds its paragraphs, with no mark but the backticks around code.
	Advice []string
}

var marks = regexp.MustCompile(`\*\*|\[|\]\([^)]*\)`)

// Blocked returns the entries, by their anchors. They are shared, and must not be modified.
func Blocked() map[string]Entry { return parsed() }

var parsed = sync.OnceValue(parse)

func parse() map[string]Entry {
	entries := map[string]Entry{}
	for _, section := range strings.Split(strings.ReplaceAll(blocked, "\r", ""), "\n## ")[1:] {
		blocks := strings.Split(strings.TrimSpace(section), "\n\n")
		entry := Entry{Title: blocks[0]}
		for _, block := range blocks[1:] {
			if strings.HasPrefix(block, "```") {
				entry.Messages = strings.Split(strings.Trim(block, "`\n"), "\n")
			} else {
				entry.Advice = append(entry.Advice, marks.ReplaceAllString(strings.ReplaceAll(block, "\n", " "), ""))
			}
		}
		entries[strings.ToLower(strings.ReplaceAll(entry.Title, " ", "-"))] = entry
	}
	return entries
}
