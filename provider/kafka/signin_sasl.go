package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/golang-jwt/jwt/v5"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"topicsync/provider/internal/signin"
)

// The SASL mechanisms.
const (
	Plain       = "plain"
	ScramSHA256 = "scram-sha-256"
	ScramSHA512 = "scram-sha-512"
	OAuthBearer = "oauthbearer"
	GSSAPI      = "gssapi"
	AWSMSKIAM   = "aws_msk_iam"
)

// OAuth2 is a client-credentials grant.
type OAuth2 = signin.OAuth2

// SASL says how to sign in. The zero value does not.
type SASL struct {
	// Mechanism is one of the above, in any case. It picks the fields that count.
	Mechanism string

	Username string
	Password func() (string, error)

	OAuth2 OAuth2
	// Extensions are sent with the token.
	Extensions map[string]string

	Kerberos Kerberos
	AWS      AWS
}

func (s *signIn) newMechanism(settings SASL) (sasl.Mechanism, error) {
	switch name := strings.ToLower(settings.Mechanism); name {
	case Plain, ScramSHA256, ScramSHA512:
		s.user.Store(&settings.Username)
		return byPassword(name, settings.Username, settings.Password)
	case OAuthBearer:
		return s.byToken(settings.OAuth2, settings.Extensions)
	case GSSAPI:
		s.user.Store(new(settings.Kerberos.shortName()))
		return settings.Kerberos.mechanism(), nil
	case AWSMSKIAM:
		return settings.AWS.mechanism(), nil
	}
	return nil, fmt.Errorf("%q is not a SASL mechanism that topicsync has. Use plain, scram-sha-256, scram-sha-512, oauthbearer, gssapi or aws_msk_iam", settings.Mechanism)
}

func byPassword(mechanism, user string, password signin.Secret) (sasl.Mechanism, error) {
	asScram := func(context.Context) (scram.Auth, error) {
		secret, err := password()
		return scram.Auth{User: user, Pass: secret}, err
	}
	switch {
	case user == "" || password == nil:
		return nil, errors.New("SASL needs a username and a password. Give both")
	case mechanism == ScramSHA256:
		return scram.Sha256(asScram), nil
	case mechanism == ScramSHA512:
		return scram.Sha512(asScram), nil
	}
	return plain.Plain(func(context.Context) (plain.Auth, error) {
		secret, err := password()
		return plain.Auth{User: user, Pass: secret}, err
	}), nil
}

func (s *signIn) byToken(grant OAuth2, extensions map[string]string) (sasl.Mechanism, error) {
	if grant.ClientSecret == nil {
		return nil, errors.New("OAUTHBEARER needs a client ID and secret. Give both")
	}
	var trust TLS
	if s.certificates != nil {
		trust = s.certificates.TLS
	}
	s.issuer = signin.NewIssuer(grant, trust, "kafka.sasl.oauth2")
	s.user.Store(&grant.ClientID)
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		ctx, cancel := context.WithTimeout(ctx, s.timeout)
		defer cancel()
		token, err := s.issuer.AccessToken(ctx)
		// The broker verifies the token. Here it only tells whom the broker will take us for.
		var claims jwt.RegisteredClaims
		if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err == nil && claims.Subject != "" {
			s.user.Store(&claims.Subject)
		}
		if err != nil {
			err = credentialsError{err}
		}
		return oauth.Auth{Token: token, Extensions: extensions}, err
	}), nil
}
