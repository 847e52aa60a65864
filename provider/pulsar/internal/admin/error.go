package admin

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

// Error is an answer other than success.
type Error struct {
	Status int
	// Reason is in Pulsar's words. It is empty if the web server, or a proxy, answered instead.
	Reason string
}

func newError(status int, answer []byte, token string) *Error {
	const longest = 400
	var body struct{ Reason string }
	if json.Unmarshal(answer, &body) != nil && status == http.StatusBadRequest && !strings.Contains(string(answer), "<") {
		body.Reason = string(answer)
	}
	if token != "" {
		body.Reason = strings.ReplaceAll(body.Reason, token, "[redacted]")
	}
	words := strings.FieldsFunc(body.Reason, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " "))
	return &Error{Status: status, Reason: string(line[:min(len(line), longest)])}
}

func (e *Error) Error() string {
	switch {
	case e.Reason != "":
		return fmt.Sprintf("%s (HTTP %d)", e.Reason, e.Status)
	case e.Status == http.StatusUnauthorized:
		return "Pulsar did not accept the credentials (HTTP 401). Check pulsar.token, pulsar.oauth2 or pulsar.tls"
	case e.Status == http.StatusNotFound:
		return "that is not a path of Pulsar's admin API (HTTP 404). Check pulsar.url"
	}
	return fmt.Sprintf("Pulsar answered %s (HTTP %d)", http.StatusText(e.Status), e.Status)
}

// Said reports whether Pulsar itself answered with one of the statuses. A
// proxy's 404 must never pass for the absence of a resource.
func Said(err error, statuses ...int) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && answer.Reason != "" && slices.Contains(statuses, answer.Status)
}

// IsMissing reports whether the resource or its parent does not exist.
func IsMissing(err error) bool { return Said(err, http.StatusNotFound) }

// IsDenied reports whether the credentials are good, but lack the right.
func IsDenied(err error) bool { return Said(err, http.StatusUnauthorized, http.StatusForbidden) }

// IsRefusal reports whether Pulsar considered a write and did not make it.
func IsRefusal(err error) bool {
	return IsDenied(err) || Said(err, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusNotAcceptable, http.StatusConflict, http.StatusPreconditionFailed, http.StatusUnprocessableEntity)
}
