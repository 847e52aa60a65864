package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"

	"topicsync/cmd/topicsync/internal/config"
)

// guard lets through a request that bears the token. Where there is none, loopback
// is the only protection, and a web page could get around it by pointing its own
// name at 127.0.0.1; so the request must be for a loopback name too.
func (s *Server) guard(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token := s.Site().Token
		switch {
		case token == nil && s.loopback && !isLoopback(r.Host):
			http.Error(w, "Use localhost as the host's name, or set http.token to serve other names.", http.StatusForbidden)
		case token == nil || s.authorize(w, r, token):
			next(w, r)
		}
	}
}

// authorize answers the request itself if it returns false.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request, token func() (string, error)) bool {
	want, err := token()
	if err != nil {
		s.Log.Error("refused a request", "reason", err)
		http.Error(w, "The token cannot be read. See topicsync's log.", http.StatusServiceUnavailable)
		return false
	}
	given := presented(r)
	// Digests are of one length, so the comparison tells nothing of the token's.
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(strings.TrimSpace(want)))
	if given != "" && subtle.ConstantTimeCompare(a[:], b[:]) == 1 {
		return true
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="topicsync", charset="UTF-8"`)
	http.Error(w, "Give http.token as the password, with any user name, or as a bearer token.", http.StatusUnauthorized)
	return false
}

func presented(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return strings.TrimSpace(password)
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

func isLoopback(address string) bool {
	return config.IsLoopback(strings.TrimSuffix((&url.URL{Host: address}).Hostname(), "."))
}
