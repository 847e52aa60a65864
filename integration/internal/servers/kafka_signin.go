package servers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
)

// The one PLAIN user, who is a super user.
const (
	PlainUser     = "plain"
	PlainPassword = `pl"ain pass;word`
)

// SignInKafka is a secured broker with a listener for each way of signing in.
type SignInKafka struct {
	*Kafka
	// TLS takes anyone, and MTLS those with a certificate. SASLOverTLS has PLAIN, both
	// SCRAMs, OAUTHBEARER and GSSAPI. Astray advertises an address that hangs up.
	TLS, MTLS, SASLOverTLS, Astray string

	Authority *Authority
	CAFile    string
	Issuer    *Issuer
	KDC       *KDC

	dir     string
	deadEnd net.Listener
}

// StartSignInKafka starts the broker, and the servers that vouch for its clients.
func StartSignInKafka(ctx context.Context) (*SignInKafka, error) {
	dir, err := os.MkdirTemp("", "topicsync-signin-")
	if err != nil {
		return nil, err
	}
	k := &SignInKafka{dir: dir, CAFile: filepath.Join(dir, "ca.pem")}
	if err := k.start(ctx); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

func (k *SignInKafka) start(ctx context.Context) (err error) {
	for _, address := range []*string{&k.TLS, &k.MTLS, &k.SASLOverTLS, &k.Astray} {
		if *address, err = FreeAddress(); err != nil {
			return err
		}
	}
	if k.deadEnd, err = new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"); err != nil {
		return err
	}
	go hangUp(k.deadEnd)
	if k.Issuer, err = startIssuer(); err != nil {
		return err
	}
	if k.KDC, err = startKDC(ctx, k.dir); err != nil {
		return err
	}
	properties, err := k.saslProperties(ctx)
	if err != nil {
		return err
	}
	tls, err := k.tlsProperties()
	if err != nil {
		return err
	}
	maps.Copy(properties, tls)
	k.Kafka, err = StartKafka(ctx, KafkaOptions{Secured: true, RequestLog: true, Properties: properties, listen: k.listen, flags: []string{
		"-Djava.security.krb5.conf=" + k.KDC.ConfigFile, "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + k.Issuer.URL + "/jwks",
	}})
	return err
}

func hangUp(listener net.Listener) {
	for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
		_ = connection.Close() // nothing was written
	}
}

func (k *SignInKafka) listen(properties map[string]string) {
	properties["listeners"] += fmt.Sprintf(",TLS://%s,MTLS://%s,ALL://%s,ASTRAY://%s", k.TLS, k.MTLS, k.SASLOverTLS, k.Astray)
	properties["advertised.listeners"] = strings.Replace(properties["listeners"], k.Astray, k.deadEnd.Addr().String(), 1)
	properties["listener.security.protocol.map"] += ",TLS:SSL,MTLS:SSL,ALL:SASL_SSL,ASTRAY:PLAINTEXT"
	properties["super.users"] += ";User:" + PlainUser
}

func (k *SignInKafka) tlsProperties() (properties map[string]string, err error) {
	if k.Authority, err = NewAuthority(); err != nil {
		return nil, err
	}
	broker, err := k.Authority.Issue("broker")
	store := filepath.Join(k.dir, "broker.pem")
	return map[string]string{
		"ssl.keystore.type": "PEM", "ssl.keystore.location": store,
		"ssl.truststore.type": "PEM", "ssl.truststore.location": k.CAFile,
		"listener.name.mtls.ssl.client.auth": "required",
	}, errors.Join(err, writeFile(k.CAFile, k.Authority.CertificatePEM), writeFile(store, broker.KeyPEM+broker.CertificatePEM))
}

func (k *SignInKafka) saslProperties(ctx context.Context) (map[string]string, error) {
	const listener, security, service = "listener.name.all.", "org.apache.kafka.common.security.", "kafka/127.0.0.1@" + Realm
	keytab, err := k.KDC.Keytab(ctx, service)
	password := strings.ReplaceAll(PlainPassword, `"`, `\\"`)
	return map[string]string{
		listener + "sasl.enabled.mechanisms":        "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER,GSSAPI",
		listener + "plain.sasl.jaas.config":         security + `plain.PlainLoginModule required user_` + PlainUser + `="` + password + `";`,
		listener + "scram-sha-256.sasl.jaas.config": security + "scram.ScramLoginModule required;",
		listener + "scram-sha-512.sasl.jaas.config": security + "scram.ScramLoginModule required;",

		listener + "oauthbearer.sasl.jaas.config":                   security + "oauthbearer.OAuthBearerLoginModule required;",
		listener + "oauthbearer.sasl.server.callback.handler.class": security + "oauthbearer.OAuthBearerValidatorCallbackHandler",

		"sasl.oauthbearer.jwks.endpoint.url": k.Issuer.URL + "/jwks",
		"sasl.oauthbearer.expected.audience": "kafka",
		"sasl.oauthbearer.expected.issuer":   k.Issuer.URL,
		"sasl.kerberos.service.name":         "kafka",

		listener + "gssapi.sasl.jaas.config": fmt.Sprintf(
			"com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true keyTab=%q principal=%q;", keytab, service),
	}, err
}

// Close stops all that was started.
func (k *SignInKafka) Close() (err error) {
	if k.Kafka != nil {
		err = k.Kafka.Close()
	}
	if k.KDC != nil {
		k.KDC.daemon.kill()
	}
	if k.Issuer != nil {
		k.Issuer.Close()
	}
	if k.deadEnd != nil {
		err = errors.Join(err, k.deadEnd.Close())
	}
	return errors.Join(err, os.RemoveAll(k.dir))
}
