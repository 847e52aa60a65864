package config

import (
	"regexp"
	"strings"
)

// syntaxCauses lists what editors and web pages put in a line, and YAML's own errors do not name.
var syntaxCauses = []struct {
	line    *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`^ *\t\s*[^\s#]`), "this line is indented with a tab, which YAML does not allow. Indent with spaces"},
	{regexp.MustCompile(`^ *\x{a0}|^[^#]*:\x{a0}`), "this line has a no-break space, as text copied from a web page may. Replace it with an ordinary space"},
	{regexp.MustCompile("^```"), "this line is a Markdown code fence. Remove it, and its twin"},
}

// syntaxCause looks beside the line at which the parser failed for one that explains it.
func syntaxCause(text string, failedAt int) (line int, message string) {
	lines := strings.Split(text, "\n")
	for line := max(failedAt-1, 1); line <= min(failedAt+1, len(lines)); line++ {
		for _, cause := range syntaxCauses {
			if cause.line.MatchString(lines[line-1]) {
				return line, cause.message
			}
		}
	}
	return 0, ""
}
