package remote

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	flush     = "0000"
	delimiter = "0001"
)

// A request is built of packets: lines that follow their length.
type request struct{ bytes.Buffer }

func (r *request) line(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	fmt.Fprintf(r, "%04x%s\n", 4+len(text)+1, text)
}

// newCommand starts a request in version 2 of the protocol.
func newCommand(name string) *request {
	r := new(request)
	r.line("command=%s", name)
	r.WriteString(delimiter)
	return r
}

// A reply is read here, as go-git's scanner does not know version 2's delimiter.
type reply struct{ *bufio.Reader }

// line returns "" for a flush or a delimiter, and an error for the server's own.
func (r reply) line() (string, error) {
	var digits [4]byte
	if _, err := io.ReadFull(r, digits[:]); err != nil {
		return "", err
	}
	length, err := strconv.ParseUint(string(digits[:]), 16, 16)
	if err != nil {
		return "", fmt.Errorf("%q does not start a line of Git's protocol", digits)
	}
	text := make([]byte, max(length, 4)-4)
	if _, err := io.ReadFull(r, text); err != nil {
		return "", err
	}
	line := strings.TrimSuffix(string(text), "\n")
	if said, failed := strings.CutPrefix(line, "ERR "); failed {
		return "", errors.New(said)
	}
	return line, nil
}

// each reads lines up to a flush. Without that it fails, so a list that was cut is not a shorter list.
func (r reply) each(use func(line string) error) error {
	for {
		line, err := r.line()
		if err != nil || line == "" {
			return err
		}
		if err := use(line); err != nil {
			return err
		}
	}
}

// skipToPack passes over what comes before a pack in either version: the commits
// that the server shares with us, and where it has cut the history.
func (r reply) skipToPack() error {
	for {
		const lastBand = 3
		if next, _ := r.Peek(5); len(next) == 5 && (string(next[:4]) == "PACK" || next[4] <= lastBand) {
			return nil
		}
		if _, err := r.line(); err != nil {
			return err
		}
	}
}
