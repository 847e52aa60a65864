// Package signin holds what every provider needs to connect securely: TLS
// from files that may be rotated, OAuth2 tokens, and advice when either fails.
package signin

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"sync"
)

// Secret returns a secret's present value. It is nil where there is none.
type Secret = func() (string, error)

// TLS says whom to trust and which certificate to show. The zero value trusts the system's authorities.
type TLS struct {
	// CAFile and KeyFile are PEM, PKCS12 or JKS. CertFile is PEM, and is
	// needed only if KeyFile does not hold the certificate too.
	CAFile, CertFile, KeyFile string
	// CAText, CertText and KeyText give PEM in place of the files.
	CAText, CertText, KeyText Secret
	// CAPassword and StorePassword open the stores, and KeyPassword the key.
	CAPassword, StorePassword, KeyPassword Secret
	// OnlyCA distrusts the system's authorities.
	OnlyCA bool
	// ServerName is expected in the server's certificate in place of its host. With AnyServerName, no name is.
	ServerName    string
	AnyServerName bool
}

// Certificates reads its files at each use, so that rotation needs no restart.
type Certificates struct {
	TLS

	mu       sync.Mutex
	material material
	config   *tls.Config
}

// material is what the files and secrets held at one moment.
type material struct{ ca, cert, key, caPassword, storePassword, keyPassword []byte }

func (m material) parts() [][]byte {
	return [][]byte{m.ca, m.cert, m.key, m.caPassword, m.storePassword, m.keyPassword}
}

// Config returns the same configuration for as long as no file changes.
func (c *Certificates) Config() (*tls.Config, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, err := c.read()
	if err != nil {
		return nil, err
	}
	if c.config == nil || !slices.EqualFunc(now.parts(), c.material.parts(), bytes.Equal) {
		config, err := c.parse(now)
		if err != nil {
			return nil, err
		}
		c.material, c.config = now, config
	}
	return c.config, nil
}

func (t TLS) read() (m material, err error) {
	read := func(file string, text Secret) (content []byte) {
		switch {
		case err != nil:
		case text != nil:
			var value string
			value, err = text()
			content = []byte(value)
		case file != "":
			content, err = os.ReadFile(file)
		}
		return content
	}
	m = material{
		ca: read(t.CAFile, t.CAText), cert: read(t.CertFile, t.CertText), key: read(t.KeyFile, t.KeyText),
		caPassword: read("", t.CAPassword), storePassword: read("", t.StorePassword), keyPassword: read("", t.KeyPassword),
	}
	return m, err
}

func (t TLS) parse(m material) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: t.ServerName}
	if t.CAFile != "" || t.CAText != nil {
		authorities, err := readAuthorities(m.ca, string(m.caPassword))
		if err != nil {
			return nil, fmt.Errorf("cannot use the authorities%s: %w", in(t.CAFile), err)
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil || t.OnlyCA {
			config.RootCAs = x509.NewCertPool()
		}
		for _, authority := range authorities {
			config.RootCAs.AddCert(authority)
		}
	}
	if t.KeyFile != "" || t.KeyText != nil {
		identity, err := readIdentity(m)
		if err != nil {
			return nil, fmt.Errorf("cannot use the client certificate and its key%s: %w", in(t.KeyFile), err)
		}
		config.Certificates = []tls.Certificate{identity}
	}
	if t.AnyServerName {
		config.InsecureSkipVerify, config.VerifyConnection = true, verifyChain(config.RootCAs)
	}
	return config, nil
}

func in(file string) string {
	if file == "" {
		return ""
	}
	return " in " + file
}

// verifyChain checks all that TLS would, but for the server's name.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}
