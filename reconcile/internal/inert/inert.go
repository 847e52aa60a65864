// Package inert keeps text from a broker or a file from coming alive on a forge
// as a mention, a closing keyword, a quick action or markup.
package inert

import (
	"fmt"
	"strings"
	"unicode"

	"topicsync/reconcile/resource"
)

const longest = 300

// An invisible break after these stops a forge from acting on them. Code spans
// are not enough: titles and commit messages have none.
var defuse = strings.NewReplacer(
	"@", "@\u200b", "#", "#\u200b", "!", "!\u200b", "[", "[\u200b", "GH-", "GH\u200b-", "gh-", "gh\u200b-",
	"http:", "http\u200b:", "https:", "https\u200b:",
)

// Line makes text safe for a title or a commit message.
func Line(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, text)
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return defuse.Replace(text)
}

// Code makes text a Markdown code span that it cannot break out of.
func Code(text string) string {
	text = Line(text)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 || strings.TrimSpace(text) == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Cell is Code for a table cell, where even a code span ends at a bar.
func Cell(text string) string { return Code(strings.ReplaceAll(text, "|", "¦")) }

// Word makes a name safe in a suggested command.
func Word(name string) string { return resource.ShellWord(name) }

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
