package kafka

import (
	"errors"
	"io"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"topicsync/provider/internal/signin"
	"topicsync/provider/kafka/internal/wire"
)

// credentialsError is a failure to get credentials from a server other than the broker. It has its own advice.
type credentialsError struct{ error }

// explain adds to a failed request's error how to mend it, and drops a token that may be the cause.
func (s *signIn) explain(err error) error {
	if errors.As(err, new(credentialsError)) {
		return err
	}
	if s.issuer != nil && refusedCredentials(err) {
		s.issuer.Forget()
	}
	return signin.Advised(err, s.advice(err))
}

func (s *signIn) advice(err error) string {
	if advice := signin.Advice(err, "kafka"); advice != "" {
		return advice
	}
	words := err.Error()
	switch {
	case errors.As(err, new(handshakeError)) && hungUp(err):
		return "That port does not seem to speak TLS. Use the TLS listener's port, or remove kafka.tls"
	case s.certificates == nil && strings.Contains(words, "tls alert"):
		return "That port speaks TLS. Set kafka.tls: true, or kafka.tls.caFile for a private authority"
	case errors.Is(err, kerr.IllegalSaslState):
		return "That listener does not use SASL. Use the SASL listener's port, or remove kafka.sasl"
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return "Set kafka.sasl.mechanism to one that the listener offers"
	case wire.TooManyConnects(err):
		return "The broker limits how fast all of its clients may sign in. Have the others reconnect less often, or use larger brokers"
	case s.mechanism != nil && refusedCredentials(err):
		return s.credentialsAdvice()
	case strings.Contains(words, "KDC_ERR_S_PRINCIPAL_UNKNOWN"):
		return "The KDC knows no such broker. Check kafka.sasl.kerberos.serviceName, and connect by the host name in the broker's principal"
	case s.mechanism != nil && s.mechanism.Name() == "AWS_MSK_IAM" && strings.Contains(words, "region"):
		return "Set AWS_REGION, since the broker's name does not give it"
	case hungUp(err):
		return s.hangUpAdvice(err)
	}
	return ""
}

func refusedCredentials(err error) bool {
	// A refused token comes back as a challenge, not as an error code.
	return errors.Is(err, kerr.SaslAuthenticationFailed) || strings.Contains(err.Error(), "oauth response")
}

func (s *signIn) credentialsAdvice() string {
	switch strings.ToLower(s.mechanism.Name()) {
	case OAuthBearer:
		return "The broker refused the token. Check that kafka.sasl.oauth2 asks for the issuer, audience and scopes that it expects"
	case GSSAPI:
		return "The broker refused the ticket. Check kafka.sasl.kerberos.serviceName and this machine's clock"
	case AWSMSKIAM:
		return "Check the AWS credentials, and that their policy allows kafka-cluster:Connect"
	}
	return "Check the user name and the password, and that the user has one for " + s.mechanism.Name()
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// hangUpAdvice guesses only about a connection that never worked: any may drop later.
func (s *signIn) hangUpAdvice(err error) string {
	if !errors.As(err, new(*kgo.ErrFirstReadEOF)) {
		return ""
	}
	var missing []string
	if s.mechanism == nil {
		missing = append(missing, "kafka.sasl")
	}
	if s.certificates == nil {
		missing = append(missing, "kafka.tls")
	} else if s.subject() == "" {
		missing = append(missing, "kafka.tls.certFile")
	}
	if len(missing) == 0 {
		return ""
	}
	return "If the broker is running, its listener may need " + strings.Join(missing, " or ")
}
