package controller

import (
	"strings"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/provider/kafka"
)

// tlsOf and grantOf serve Pulsar too: the providers share these types.
func tlsOf(t config.TLS) kafka.TLS {
	return kafka.TLS{CAFile: t.CAFile, CertFile: t.CertFile, KeyFile: t.KeyFile, ServerName: t.ServerName}
}

func grantOf(cfg *config.Config, o config.OAuth2) kafka.OAuth2 {
	return kafka.OAuth2{
		IssuerURL: o.IssuerURL, TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: cfg.ClientSecret(o), Audience: o.Audience, Scopes: o.Scopes,
	}
}

func kafkaTLS(k config.Kafka) *kafka.TLS {
	if k.UsesTLS {
		return new(tlsOf(k.TLS))
	}
	return k.Properties.TLS
}

func kafkaSASL(cfg *config.Config, k config.Kafka) kafka.SASL {
	s := k.SASL
	if s.Mechanism == "" {
		return k.Properties.SASL
	}
	sasl := kafka.SASL{
		Mechanism: s.Mechanism, Username: s.Username, Password: cfg.KafkaPassword(s),
		OAuth2: grantOf(cfg, s.OAuth2), Extensions: map[string]string{},
		Kerberos: kafka.Kerberos(s.Kerberos), AWS: kafka.AWS{Profile: s.AWS.Profile, AccessKeyID: s.AWS.AccessKeyID},
	}
	sasl.AWS.SecretAccessKey, sasl.AWS.SessionToken = cfg.AWSSecrets(s.AWS)
	for _, pair := range s.Extensions {
		name, value, _ := strings.Cut(pair, "=")
		sasl.Extensions[name] = value
	}
	return sasl
}
