package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509/pkix"
	"encoding/asn1"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"topicsync/provider/internal/signin"
	"topicsync/reconcile/resource"
)

// TLS says whom to trust and which certificate to show.
type TLS = signin.TLS

// signIn secures and authenticates connections. It reads secrets and files for
// each one, so that rotation needs no restart.
type signIn struct {
	timeout      time.Duration
	certificates *signin.Certificates // nil for plaintext
	mechanism    sasl.Mechanism       // nil without SASL
	issuer       *signin.Issuer       // for OAUTHBEARER

	user atomic.Pointer[string] // the SASL identity
	seen *tls.Config            // when rotated last looked
}

func newSignIn(config Config) (s *signIn, err error) {
	s = &signIn{timeout: min(10*time.Second, config.Timeout)}
	if config.TLS != nil {
		s.certificates = &signin.Certificates{TLS: *config.TLS}
	}
	if config.SASL.Mechanism != "" {
		s.mechanism, err = s.newMechanism(config.SASL)
	}
	return s, err
}

func (s *signIn) options() []kgo.Opt {
	options := []kgo.Opt{kgo.Dialer(s.dial)}
	if s.mechanism != nil {
		options = append(options, kgo.SASL(s.mechanism))
	}
	return options
}

// handshakeError is a failure to agree on TLS with a server that took the connection.
type handshakeError struct{ error }

func (e handshakeError) Error() string { return "TLS handshake: " + e.error.Error() }
func (e handshakeError) Unwrap() error { return e.error }

func (s *signIn) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if s.certificates == nil {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	config, err := s.certificates.Config()
	if err != nil {
		return nil, err
	}
	if config.ServerName == "" {
		config = config.Clone()
		config.ServerName, _, _ = net.SplitHostPort(address)
	}
	plain, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	secured := tls.Client(plain, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = plain.Close() // the handshake's failure says more
		return nil, handshakeError{err}
	}
	return secured, nil
}

// rotated reports a change of certificates, after which open connections speak for the old identity.
func (s *signIn) rotated() bool {
	if s.certificates == nil {
		return false
	}
	config, err := s.certificates.Config()
	if err != nil || config == s.seen {
		return false
	}
	s.seen = config
	return true
}

func (s *signIn) close() {
	if s.issuer != nil {
		s.issuer.Close()
	}
}

// self returns the principal that the brokers take us for, under Kafka's default mapping.
func (p *Provider) self() string {
	if p.config.Principal != "" {
		return p.config.Principal
	}
	if user := p.signIn.user.Load(); user != nil {
		return resource.UserType + *user
	}
	if subject := p.signIn.subject(); subject != "" {
		return resource.UserType + subject
	}
	return resource.UserType + "ANONYMOUS"
}

// subject returns the client certificate's distinguished name, in the certificate's own order.
func (s *signIn) subject() string {
	if s.certificates == nil {
		return ""
	}
	config, err := s.certificates.Config()
	if err != nil || len(config.Certificates) == 0 {
		return ""
	}
	var name pkix.RDNSequence
	if _, err := asn1.Unmarshal(config.Certificates[0].Leaf.RawSubject, &name); err != nil {
		return ""
	}
	return name.String()
}
