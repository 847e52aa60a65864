// Package web builds HTTP transports, and keeps credentials from other hosts
// and out of messages.
package web

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"
)

// NewTransport returns a transport that trusts the system's authorities and
// those in caFile, if it is given.
func NewTransport(caFile string) (*http.Transport, error) {
	transport := &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		ForceAttemptHTTP2: true,
		IdleConnTimeout:   90 * time.Second,
		// Without pings, a dead HTTP/2 connection is reused for every later request.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
	}
	if caFile == "" {
		return transport, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("reading caFile: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("caFile %s holds no PEM certificate", caFile)
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return transport, nil
}

// MayAuthorize says whether credentials meant for home may be sent to target:
// it is the same origin, or the same host upgraded to HTTPS.
func MayAuthorize(home, target *url.URL) bool {
	if !strings.EqualFold(home.Hostname(), target.Hostname()) {
		return false
	}
	from, to := schemeAndPort(home), schemeAndPort(target)
	return from == to || from == "http:80" && to == "https:443"
}

func schemeAndPort(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Scheme + ":" + u.Port()
	case u.Scheme == "https":
		return "https:443"
	}
	return u.Scheme + ":80"
}

// Quote makes a server's words fit for an error: one short line, without the secrets.
func Quote(text string, secrets ...string) string {
	const maxRunes = 400
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxRunes {
		return string(line[:maxRunes]) + "…"
	}
	return string(line)
}
