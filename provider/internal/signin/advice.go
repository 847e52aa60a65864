package signin

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
)

// Advice says how to mend a failure to connect, or returns "". The key is the
// configuration's name for the broker, such as kafka.
func Advice(err error, key string) string {
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		return fmt.Sprintf("The certificate is not for %s. Connect by a name that it lists, or set %s.tls.serverName to one", mismatch.Host, key)
	}
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Sprintf("Set %s.tls.caFile to the certificate of the authority that signed the server's", key)
	case errors.As(err, new(x509.CertificateInvalidError)):
		return "Check this machine's clock, or have the server's certificate renewed"
	case errors.As(err, new(tls.RecordHeaderError)):
		return "That port does not speak TLS. Use the TLS port, or connect without TLS"
	case errors.As(err, new(*net.DNSError)):
		return "Check the host's name, and that this machine can resolve it"
	case network != nil && network.Op == "dial":
		return "Check the address, that the server runs, and that no firewall is in the way"
	case strings.Contains(err.Error(), "remote error: tls") && strings.Contains(err.Error(), "certificate"):
		return fmt.Sprintf("The server wants a client certificate from an authority that it trusts. Check %s.tls.certFile and keyFile", key)
	}
	return ""
}

// Advised adds advice, if there is any, to an error.
func Advised(err error, advice string) error {
	if advice == "" {
		return err
	}
	// A library's message may end its own sentence.
	if words := err.Error(); strings.HasSuffix(words, ".") || strings.HasSuffix(words, "?") {
		return fmt.Errorf("%w %s", err, advice)
	}
	return fmt.Errorf("%w. %s", err, advice)
}
