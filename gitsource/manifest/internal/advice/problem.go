// Package advice words what is wrong in a definition file, and guesses what a mistyped word was meant to be.
package advice

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"topicsync/reconcile/resource"
)

const maxMessage = 1000

// Problem makes a sentence of bounded length. It names no file.
func Problem(severity resource.Severity, line int, format string, args ...any) resource.Problem {
	message := fmt.Sprintf(format, args...)
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage/2]+"…"+message[len(message)-maxMessage/2:], "")
	}
	if !strings.HasSuffix(message, "?") {
		message += "."
	}
	return resource.Problem{Severity: severity, Line: line, Message: message}
}

// Shown spells a user's word for a message, in quotes if it would not stand out as one word.
func Shown(word string) string {
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return strconv.Quote(word)
	}
	return word
}

// ShownKey spells a resource for a message.
func ShownKey(key resource.Key) string {
	if kind := resource.KindNamed(key.Kind); kind != nil && kind.Singleton {
		return key.Kind
	}
	return key.Kind + " " + Shown(key.Name)
}
