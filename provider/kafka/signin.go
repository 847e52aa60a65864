package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"topicsync/reconcile/resource"
)

// SASL says how to sign in. The zero value does not.
type SASL struct {
	// Mechanism is plain, scram-sha-256 or scram-sha-512, in any case.
	Mechanism string
	Username  string
	// Password is called for each connection, so that a rotated one needs no restart.
	Password func() (string, error)
}

// signIn returns the client options that authenticate a connection.
func (c Config) signIn() ([]kgo.Opt, error) {
	if c.SASL.Mechanism == "" {
		return nil, nil
	}
	mechanism, err := c.SASL.mechanism()
	if err != nil {
		return nil, err
	}
	return []kgo.Opt{kgo.SASL(mechanism)}, nil
}

func (s SASL) mechanism() (sasl.Mechanism, error) {
	if s.Username == "" || s.Password == nil {
		return nil, errors.New("SASL needs a username and a password. Give both")
	}
	asScram := func(context.Context) (scram.Auth, error) {
		password, err := s.Password()
		return scram.Auth{User: s.Username, Pass: password}, err
	}
	switch strings.ToLower(s.Mechanism) {
	case "plain":
		return plain.Plain(func(context.Context) (plain.Auth, error) {
			password, err := s.Password()
			return plain.Auth{User: s.Username, Pass: password}, err
		}), nil
	case "scram-sha-256":
		return scram.Sha256(asScram), nil
	case "scram-sha-512":
		return scram.Sha512(asScram), nil
	}
	return nil, fmt.Errorf("%q is not a SASL mechanism that topicsync has. Use plain, scram-sha-256 or scram-sha-512", s.Mechanism)
}

// self returns the principal that the brokers take us for.
func (c Config) self() string {
	switch {
	case c.Principal != "":
		return c.Principal
	case c.SASL.Mechanism != "":
		return resource.UserType + c.SASL.Username
	}
	return resource.UserType + "ANONYMOUS"
}
