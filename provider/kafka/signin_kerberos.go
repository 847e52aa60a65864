package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"
)

// Kerberos signs in by keytab.
type Kerberos struct {
	// Principal is name@REALM, or a name in the default realm.
	Principal  string
	KeytabFile string
	// ServiceName is the first part of the brokers' principals. It defaults to kafka.
	ServiceName string
	// ConfigFile defaults to $KRB5_CONFIG, or else /etc/krb5.conf.
	ConfigFile string
}

// shortName is the principal without its host and realm.
func (k Kerberos) shortName() string {
	return k.Principal[:strings.IndexAny(k.Principal+"@", "/@")]
}

func (k Kerberos) mechanism() sasl.Mechanism {
	return kerberos.Kerberos(func(context.Context) (kerberos.Auth, error) {
		session, err := k.login()
		if err != nil {
			err = credentialsError{err}
		}
		return kerberos.Auth{Client: session, Service: cmp.Or(k.ServiceName, "kafka")}, err
	})
}

func (k Kerberos) login() (*client.Client, error) {
	file := cmp.Or(k.ConfigFile, os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	realms, err := config.Load(file)
	if err != nil && !errors.As(err, new(config.UnsupportedDirective)) {
		return nil, fmt.Errorf("cannot read the Kerberos configuration: %w. Check kafka.sasl.kerberos.configFile", err)
	}
	content, err := os.ReadFile(k.KeytabFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the keytab: %w", err)
	}
	keys := keytab.New()
	if keys.Unmarshal(content) != nil {
		// The library's own words quote the keys.
		return nil, fmt.Errorf("%s is not a keytab. Export one with kadmin's ktadd", k.KeytabFile)
	}
	name, realm, _ := strings.Cut(k.Principal, "@")
	session := client.NewWithKeytab(name, cmp.Or(realm, realms.LibDefaults.DefaultRealm), keys, realms, client.DisablePAFXFAST(true))
	if err := session.Login(); err != nil {
		return nil, fmt.Errorf("cannot get a Kerberos ticket for %s: %w. Check the principal, its keytab, the KDC in %s, and this machine's clock", k.Principal, err, file)
	}
	return session, nil
}
