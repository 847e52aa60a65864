package forge

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// GitHub counts these in characters, and Gitea's database may count bytes. Bytes suit both.
const (
	maxTitleBytes       = 255
	maxBodyBytes        = 65_000
	maxDescriptionBytes = 100
)

const labelColor = "d93f0b"

// markerOf returns what starts a subject's comment. The subject is hashed so that it cannot end the marker.
func markerOf(subject string) string {
	sum := sha256.Sum256([]byte(subject))
	return fmt.Sprintf("<!-- topicsync:%x -->", sum[:8])
}

func fitTitle(title string) string { return cut(title, maxTitleBytes) }

// fitBody keeps whole lines only, since half a code span would let the text in it come alive.
func fitBody(body string) string {
	const notice = "\n… The rest did not fit."
	if len(body) <= maxBodyBytes {
		return body
	}
	return body[:strings.LastIndexByte(body[:maxBodyBytes-len(notice)], '\n')+1] + notice
}

func cut(text string, limit int) string {
	const ellipsis = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

const datedStart, datedEnd = "<!-- dated -->", "<!-- /dated -->"

var dated = regexp.MustCompile(`(?s)` + datedStart + `.*?` + datedEnd)

// Dated marks a part of a comment that says when it was true. A comment that differs only in such parts is not written again.
func Dated(text string) string { return datedStart + text + datedEnd }

// sameText ignores what is dated, and what a forge or JSON may change in a text.
func sameText(a, b string) bool {
	normal := func(s string) string {
		return strings.TrimSpace(strings.ReplaceAll(dated.ReplaceAllString(string([]rune(s)), ""), "\r\n", "\n"))
	}
	return normal(a) == normal(b)
}

// Fit returns the status as GetStatus will give it back: its description on one line, and cut to suit every forge.
func (s Status) Fit() Status {
	const maxBytes = 140
	line := strings.Map(func(r rune) rune {
		if r > 0xFFFF { // GitHub refuses these
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(strings.FieldsFunc(s.Description, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "))
	s.Description = cut(line, maxBytes)
	return s
}
