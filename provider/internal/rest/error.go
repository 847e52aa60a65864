package rest

import (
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
	// Reason is in the service's words. It is empty if the web server, or a proxy, answered instead.
	Reason string
	// RetryAfter is that header, if the answer has it.
	RetryAfter string

	service *Service
}

func (c *Client) newError(status int, answer []byte, token string) *Error {
	const longest = 400
	reason := c.service.Reason(status, answer)
	if token != "" {
		reason = strings.ReplaceAll(reason, token, "[redacted]")
	}
	words := strings.FieldsFunc(reason, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " "))
	return &Error{Status: status, Reason: string(line[:min(len(line), longest)]), service: &c.service}
}

func (e *Error) Error() string {
	switch {
	case e.Reason != "":
		return fmt.Sprintf("%s (HTTP %d)", e.Reason, e.Status)
	case e.Status == http.StatusUnauthorized:
		return fmt.Sprintf("%s did not accept the credentials (HTTP 401). %s", e.service.Name, e.service.SignInAdvice)
	case e.Status == http.StatusNotFound:
		return fmt.Sprintf("that is not a path of %s (HTTP 404). Check %s.url", e.service.API, e.service.Key)
	}
	return fmt.Sprintf("%s answered %s (HTTP %d)", e.service.Name, http.StatusText(e.Status), e.Status)
}

// Said reports whether the service itself answered with one of the statuses. A
// proxy's 404 must never pass for the absence of a resource.
func Said(err error, statuses ...int) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && answer.Reason != "" && slices.Contains(statuses, answer.Status)
}

// StatusOf returns 0 unless the error is an answer, whoever gave it.
func StatusOf(err error) int {
	if answer, ok := errors.AsType[*Error](err); ok {
		return answer.Status
	}
	return 0
}
