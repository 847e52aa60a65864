// Package admin holds what is particular to Pulsar about calling its admin API:
// how it words a failure, and which hosts are its brokers.
package admin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"topicsync/provider/internal/few"
	"topicsync/provider/internal/rest"
	"topicsync/provider/internal/signin"
)

// Config says how to reach a cluster.
type Config struct {
	URL string
	// Token returns the present bearer token. It is nil if there is none.
	Token  func() (string, error)
	OAuth2 *signin.OAuth2
	TLS    signin.TLS
	// RedirectHosts holds patterns for host:port that redirects may lead to,
	// beside the brokers that the cluster lists.
	RedirectHosts []string
	Timeout       time.Duration
}

// New returns a client for the paths below /admin/v2. It connects to nothing yet.
func New(cfg Config) (_ *rest.Client, err error) {
	own := &brokers{configured: cfg.RedirectHosts}
	own.api, err = rest.New(rest.Service{
		Name: "Pulsar", API: "Pulsar's admin API", Key: "pulsar",
		SignInAdvice: "Check pulsar.token, pulsar.oauth2 or pulsar.tls",
		TLSAdvice:    "Give the brokers a webServicePortTls",
		Reason:       reason,
		Owns:         own.include,
	}, rest.Config{
		URL: strings.TrimRight(cfg.URL, "/") + "/admin/v2",
		TLS: cfg.TLS, Token: cfg.Token, OAuth2: cfg.OAuth2, Timeout: cfg.Timeout, Connections: few.AtOnce,
	})
	if err != nil {
		return nil, fmt.Errorf("the admin API's %w", err)
	}
	return own.api, nil
}

// reason is in JSON, or for some bad requests in plain text. HTML is never Pulsar's own.
func reason(status int, answer []byte) string {
	var body struct{ Reason string }
	if json.Unmarshal(answer, &body) != nil && status == http.StatusBadRequest && !strings.Contains(string(answer), "<") {
		return string(answer)
	}
	return body.Reason
}

// Escape makes a name one part of a path.
func Escape(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

// IsMissing reports whether the resource or its parent does not exist.
func IsMissing(err error) bool { return rest.Said(err, http.StatusNotFound) }

// IsDenied reports whether the credentials are good, but lack the right.
func IsDenied(err error) bool { return rest.Said(err, http.StatusUnauthorized, http.StatusForbidden) }

// IsRefusal reports whether Pulsar considered a write and did not make it.
func IsRefusal(err error) bool {
	return IsDenied(err) || rest.Said(err, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusNotAcceptable, http.StatusConflict, http.StatusPreconditionFailed, http.StatusUnprocessableEntity)
}
