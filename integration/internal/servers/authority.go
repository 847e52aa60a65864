package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// BrokerName is the one DNS name in a certificate that an Authority issues, beside 127.0.0.1.
const BrokerName = "broker.test"

// An Authority is a private certificate authority.
type Authority struct{ Identity }

// An Identity is a certificate and its key.
type Identity struct {
	Certificate *x509.Certificate
	Key         *ecdsa.PrivateKey
	// CertificatePEM and KeyPEM are the same as text.
	CertificatePEM, KeyPEM string
}

// NewAuthority makes one that nobody trusts yet.
func NewAuthority() (*Authority, error) {
	root, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "test authority"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	return &Authority{root}, err
}

// Issue returns an identity for a client, or for a server on loopback. Its subject is CN=name,O=test.
func (a *Authority) Issue(name string) (Identity, error) {
	return issue(&x509.Certificate{
		Subject:  pkix.Name{CommonName: name, Organization: []string{"test"}},
		DNSNames: []string{BrokerName}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}, &a.Identity)
}

func issue(template *x509.Certificate, signer *Identity) (id Identity, err error) {
	if id.Key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return id, err
	}
	if signer == nil {
		signer = &Identity{Certificate: template, Key: id.Key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	certificate, err := x509.CreateCertificate(rand.Reader, template, signer.Certificate, id.Key.Public(), signer.Key)
	if err != nil {
		return id, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(id.Key)
	if err != nil {
		return id, err
	}
	id.CertificatePEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	id.KeyPEM = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	id.Certificate, err = x509.ParseCertificate(certificate)
	return id, err
}
