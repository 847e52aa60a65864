package yamldoc

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const blanks = " \t\r\n"

// source finds nodes in their text. The parser gives only where each starts, by line and character.
type source struct {
	text  string
	lines []int // the offset of each line
}

func newSource(text string) source {
	lines := []int{0}
	for i, r := range text {
		switch r {
		case '\n', '\u0085', '\u2028', '\u2029': // the parser counts all of these as line breaks
			lines = append(lines, i+utf8.RuneLen(r))
		case '\r':
			if !strings.HasPrefix(text[i:], "\r\n") {
				lines = append(lines, i+1)
			}
		}
	}
	return source{text, lines}
}

// Lines splits a text as the parser counts lines, and keeps their ends. The last has none, and may be empty.
func Lines(text string) []string {
	s := newSource(text)
	lines := make([]string, len(s.lines))
	for i := range lines {
		lines[i] = text[s.lineOffset(i+1):s.lineOffset(i+2)]
	}
	return lines
}

// lineOffset returns where a line starts, or the end of the text if there is no such line.
func (s source) lineOffset(line int) int {
	if line < 1 || line > len(s.lines) {
		return len(s.text)
	}
	return s.lines[line-1]
}

// start returns where a node starts, its anchor and tag included.
func (s source) start(n *Node) int {
	at := len(s.text) - len(strings.TrimPrefix(s.text[s.lineOffset(n.Line):], byteOrderMark))
	for range n.column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[at:])
		at += size
	}
	return at
}

// content returns where a scalar, an alias or a flow collection starts, past its anchor and tag.
func (s source) content(n *Node) int {
	at := s.start(n)
	for s.at(at) == '&' || s.at(at) == '!' {
		at = s.skip(s.until(at, blanks), blanks)
	}
	return at
}

// end returns the offset just past a node.
func (s source) end(n *Node) int {
	children := n.children()
	switch {
	case n.alias != "":
		return min(s.start(n)+len("*")+len(n.alias), len(s.text))
	case n.Missing():
		return s.start(n)
	case n.Quoted():
		return s.closingQuote(s.content(n))
	case n.isBlockScalar():
		return s.matchText(s.lineEnd(s.content(n)), n.Text)
	case n.Kind == Scalar:
		return s.matchText(s.content(n), n.Text)
	case len(children) == 0:
		return min(s.skip(s.content(n)+1, blanks)+1, len(s.text))
	}
	last := s.entryEnd(children[len(children)-1])
	if n.flow() {
		return min(s.skip(last, blanks+",")+1, len(s.text))
	}
	return last
}

func (s source) entryStart(e Entry) int {
	if e.Key == nil {
		return s.start(e.Value)
	}
	return s.start(e.Key)
}

func (s source) entryEnd(e Entry) int {
	if e.Key != nil && e.Value.Missing() && e.Value.alias == "" {
		return s.afterColon(e.Key)
	}
	return s.end(e.Value)
}

func (s source) afterColon(key *Node) int {
	end := s.end(key)
	if colon := s.skip(end, blanks); s.at(colon) == ':' {
		return colon + 1
	}
	return end
}

// children returns what the source holds inside a map or a list; items have no key.
func (n *Node) children() []Entry {
	if n.Kind != List {
		return n.written
	}
	items := make([]Entry, len(n.Items))
	for i, item := range n.Items {
		items[i].Value = item
	}
	return items
}

func (n *Node) isBlockScalar() bool { return n.style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func (s source) closingQuote(open int) int {
	quote := s.at(open)
	for at := open + 1; at < len(s.text); at++ {
		switch c := s.text[at]; {
		case quote == '"' && c == '\\', quote == '\'' && c == '\'' && s.at(at+1) == '\'':
			at++
		case c == quote:
			return at + 1
		}
	}
	return len(s.text)
}

// matchText steps over an unquoted scalar, whose source differs from its text only in white space.
func (s source) matchText(at int, text string) int {
	for _, word := range strings.Fields(text) {
		rest := strings.TrimLeftFunc(s.text[at:], unicode.IsSpace)
		at = len(s.text) - len(strings.TrimPrefix(rest, word))
	}
	return at
}

func (s source) at(offset int) byte {
	if offset >= len(s.text) {
		return 0
	}
	return s.text[offset]
}

// skip steps over the given characters and over comments.
func (s source) skip(at int, chars string) int {
	for at < len(s.text) {
		switch {
		case s.text[at] == '#':
			at = s.lineEnd(at)
		case strings.IndexByte(chars, s.text[at]) >= 0:
			at++
		default:
			return at
		}
	}
	return len(s.text)
}

func (s source) until(at int, chars string) int {
	if i := strings.IndexAny(s.text[at:], chars); i >= 0 {
		return at + i
	}
	return len(s.text)
}

func (s source) lineStart(at int) int { return strings.LastIndexAny(s.text[:at], "\r\n") + 1 }

// lineEnd returns where the line's ending starts.
func (s source) lineEnd(at int) int { return s.until(at, "\r\n") }

// lineEnding returns the ending of the line at an offset, or else of the one before.
func (s source) lineEnding(at int) string {
	end := s.lineEnd(at)
	if end == len(s.text) {
		end = s.lineStart(end) - 1
	}
	switch {
	case end < 0:
		return "\n"
	case strings.HasPrefix(s.text[end:], "\r\n") || strings.HasSuffix(s.text[:end+1], "\r\n"):
		return "\r\n"
	}
	return s.text[end : end+1]
}

// before returns the part of the line that comes before an offset.
func (s source) before(at int) string { return s.text[s.lineStart(at):at] }

func (s source) startsLine(at int) bool { return strings.Trim(s.before(at), blanks) == "" }

// endsLine reports whether at most a comma and a comment follow an offset on its line.
func (s source) endsLine(at int) bool { return s.skip(at, " \t,") == s.lineEnd(at) }
