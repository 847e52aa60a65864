package signin

import (
	"crypto/tls"
	"net/http"
	"sync"
	"time"
)

// Transport is an http.RoundTripper that starts afresh when a TLS file changes.
type Transport struct {
	certificates Certificates
	idle         int

	mu      sync.Mutex
	config  *tls.Config
	current *http.Transport
}

// NewTransport keeps up to idle connections to each host.
func NewTransport(settings TLS, idle int) *Transport {
	return &Transport{certificates: Certificates{TLS: settings}, idle: idle}
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	current, err := t.refreshed()
	if err != nil {
		return nil, err
	}
	return current.RoundTrip(request)
}

func (t *Transport) refreshed() (*http.Transport, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	config, err := t.certificates.Config()
	if err != nil || config == t.config {
		return t.current, err
	}
	if t.current != nil {
		t.current.CloseIdleConnections()
	}
	t.config, t.current = config, &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, TLSHandshakeTimeout: time.Minute,
		MaxIdleConnsPerHost: t.idle,
		IdleConnTimeout:     20 * time.Second, // Pulsar's web server hangs up after 30
	}
	return t.current, nil
}

// Close releases the connections.
func (t *Transport) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current != nil {
		t.current.CloseIdleConnections()
	}
}
