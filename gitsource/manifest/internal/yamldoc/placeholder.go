package yamldoc

import (
	"regexp"
	"strings"
)

// Names such as $Default, Outer$Inner, HOST$@REALM and User:<default> are real, and match neither.
var (
	variable = regexp.MustCompile(`\$\{[^}]*\}?|\$\([\w.-]+\)|\$[A-Z_][A-Z0-9_]+\b|\{[{%].*[%}]\}|<%.*%>|[%#]\{[^}]*\}|<path:[^>]*>|%[A-Z_]{3}[A-Z0-9_]*%|@[A-Z_][A-Z0-9_]+@`)
	// blank is a placeholder only in a name, since a setting's regular expression may look the same.
	blank = regexp.MustCompile(`\B\$[a-z]\w*|<[A-Za-z][\w .-]*>|\{[A-Za-z_]+\}|\(\([\w./-]+\)\)|@[a-z][\w.]+@`)
)

// Variable returns the first part of a value that some tool has yet to fill in, or "".
func Variable(text string) string {
	if !strings.ContainsAny(text, "${%@<") {
		return ""
	}
	return variable.FindString(text)
}

// Placeholder is Variable for a name, in which what a person has yet to fill in counts too.
func Placeholder(name string) string {
	if found := Variable(name); found != "" || !strings.ContainsAny(name, "$<{(@") {
		return found
	}
	return blank.FindString(strings.ReplaceAll(name, "<default>", ""))
}
