// Package redact is the last line of defence for secrets: it takes them out of
// text that another package, a library or a server put them in.
package redact

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	mask = "[redacted]"
	// Masking anything shorter would garble every message, and so spell the secret out.
	shortestSecret = 4
)

var credentials = regexp.MustCompile(`(?i)(https?://)[^\s/"]+@|(authorization: *(?:basic|bearer|token) +)[^\s"]+`)

// Secrets is a growing set of secrets. The zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu        sync.RWMutex
	spellings []string
}

// Add remembers a secret, also as URLs and quoted strings would spell it.
func (s *Secrets) Add(secret string) {
	if len(secret) < shortestSecret {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	quoted := strconv.Quote(secret)
	for _, spelling := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret), url.User(secret).String(), quoted[1 : len(quoted)-1]} {
		if !slices.Contains(s.spellings, spelling) {
			s.spellings = append(s.spellings, spelling)
		}
	}
	// Longest first, or a secret that holds another would be left half shown.
	slices.SortFunc(s.spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// Hide masks every known secret, and anything in the place of a URL's or a header's credentials.
func (s *Secrets) Hide(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, spelling := range s.spellings {
		text = strings.ReplaceAll(text, spelling, mask)
	}
	return credentials.ReplaceAllStringFunc(text, func(found string) string {
		parts := credentials.FindStringSubmatch(found)
		if parts[1] != "" {
			return parts[1] + mask + "@"
		}
		return parts[2] + mask
	})
}

// HideAttr is a slog ReplaceAttr function, which covers the message too.
func (s *Secrets) HideAttr(_ []string, attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); kind != slog.KindString && kind != slog.KindAny {
		return attr
	}
	value := attr.Value.Any()
	if raw, isBytes := value.([]byte); isBytes {
		value = string(raw)
	}
	text := fmt.Sprintf("%+v", value)
	if hidden := s.Hide(text); hidden != text {
		return slog.String(attr.Key, hidden)
	}
	return attr
}
