package properties

import (
	"slices"
	"strings"

	"topicsync/provider/kafka"
	"topicsync/reconcile/resource"
)

func (f *file) tls() *kafka.TLS {
	for _, key := range []string{"ssl.truststore.type", "ssl.keystore.type"} {
		if !slices.Contains([]string{"", "PEM", "PKCS12", "JKS"}, strings.ToUpper(f.get(key))) {
			f.refuse(key, "is not supported. Use PEM, PKCS12 or JKS")
		}
	}
	t := &kafka.TLS{
		CAFile: f.path("ssl.truststore.location"), CAText: f.secret("ssl.truststore.certificates"), CAPassword: f.secret("ssl.truststore.password"),
		KeyFile: f.path("ssl.keystore.location"), StorePassword: f.secret("ssl.keystore.password"), KeyPassword: f.secret("ssl.key.password"),
		KeyText: f.secret("ssl.keystore.key"), CertText: f.secret("ssl.keystore.certificate.chain"),
		OnlyCA: true,
	}
	const identification = "ssl.endpoint.identification.algorithm"
	if _, written := f.entries[identification]; written && f.get(identification) == "" {
		t.AnyServerName = true
		f.report(resource.Warning, identification, "is empty, so any certificate from a trusted authority passes for a broker's. Remove the line if you can")
	}
	return t
}
