package admin

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"
)

// TLS names PEM files, each of which may be empty. They are read at each use.
type TLS struct {
	CAFile, CertFile, KeyFile string
}

// transport starts afresh when a TLS file changes, so that rotation needs no restart.
type transport struct {
	files TLS

	mu       sync.Mutex
	contents [][]byte
	current  *http.Transport
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	current, err := t.refreshed()
	if err != nil {
		return nil, err
	}
	return current.RoundTrip(request)
}

func (t *transport) refreshed() (*http.Transport, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	contents := make([][]byte, 3)
	for i, file := range []string{t.files.CAFile, t.files.CertFile, t.files.KeyFile} {
		if file != "" {
			var err error
			if contents[i], err = os.ReadFile(file); err != nil {
				return nil, err
			}
		}
	}
	if t.current != nil && slices.EqualFunc(contents, t.contents, bytes.Equal) {
		return t.current, nil
	}
	config, err := t.files.parse(contents[0], contents[1], contents[2])
	if err != nil {
		return nil, err
	}
	if t.current != nil {
		t.current.CloseIdleConnections()
	}
	t.contents, t.current = contents, &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, TLSHandshakeTimeout: time.Minute,
		MaxIdleConnsPerHost: Concurrency,
		IdleConnTimeout:     20 * time.Second, // Pulsar's web server hangs up after 30
	}
	return t.current, nil
}

func (f TLS) parse(authorities, certificate, key []byte) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.CAFile != "" {
		var err error
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("tls.caFile (%s) holds no PEM certificate", f.CAFile)
		}
	}
	if f.CertFile != "" {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("tls.certFile and tls.keyFile are not a PEM certificate and its unencrypted key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (t *transport) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current != nil {
		t.current.CloseIdleConnections()
	}
}
