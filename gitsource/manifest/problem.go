package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"topicsync/reconcile/resource"
)

const maxMessage = 1000

func newProblem(severity resource.Severity, line int, format string, args ...any) resource.Problem {
	message := fmt.Sprintf(format, args...)
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage/2]+"…"+message[len(message)-maxMessage/2:], "")
	}
	if !strings.HasSuffix(message, "?") {
		message += "."
	}
	return resource.Problem{Severity: severity, Line: line, Message: message}
}

func warning(line int, format string, args ...any) resource.Problem {
	return newProblem(resource.Warning, line, format, args...)
}

// shown spells a user's word for a message, in quotes if it would not stand out as one word.
func shown(word string) string {
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return strconv.Quote(word)
	}
	return word
}

func shownKey(key resource.Key) string {
	if isSingleton(key.Kind) {
		return key.Kind
	}
	return key.Kind + " " + shown(key.Name)
}

func (p placed) String() string { return p.file.Path + ":" + strconv.Itoa(p.line) }

func sortProblems(problems []resource.Problem) []resource.Problem {
	slices.SortFunc(problems, func(a, b resource.Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}
