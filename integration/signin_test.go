package integration

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

type settings = map[string]any

// newcomer is a scenario whose topicsync has yet to be told how to sign in.
type newcomer struct {
	*scenario.Scenario
	t      *testing.T
	broker *servers.SignInKafka
}

func arrive(t *testing.T) newcomer {
	s, broker := scenario.NewSigningIn(t)
	return newcomer{s, t, broker}
}

// connect replaces the cluster's kafka section.
func (n newcomer) connect(address string, kafka settings) {
	if kafka["clientId"] = n.ID; address != "" {
		kafka["brokers"] = address
	}
	kafka["timeout"] = scenario.Timeout
	n.ConfigureCluster("kafka", kafka)
}

func (n newcomer) trust() settings { return settings{"caFile": n.broker.CAFile} }

func (n newcomer) overTLS(sasl settings) {
	n.connect(n.broker.SASLOverTLS, settings{"tls": n.trust(), "sasl": sasl})
}

// leastACLs are those that docs/reference/security.md lists for topics.
func (n newcomer) leastACLs() []string {
	entries := []string{"allow describe cluster"}
	for _, operation := range []string{"create", "alter", "alterConfigs"} {
		entries = append(entries, "allow "+operation+" prefixed topic "+n.ID+"-")
	}
	return entries
}

func (n newcomer) user() *scenario.User {
	user := n.User("topicsync")
	user.Grant(n.leastACLs()...)
	return user
}

func (n newcomer) setPassword(user *scenario.User, mechanism kadm.ScramMechanism, password string) {
	altered, err := n.Admin().AlterUserSCRAMs(n.t.Context(), nil, []kadm.UpsertSCRAM{{User: user.Login, Mechanism: mechanism, Iterations: 4096, Password: password}})
	n.Must(cmp.Or(err, altered.Error()))
	// The broker learns of changes in order, so once it shows an ACL it has the password.
	n.User("after").Grant("allow read group " + password)
}

func (n newcomer) certified(name string) (servers.Identity, *scenario.User) {
	user := n.User(name)
	identity, err := n.broker.Authority.Issue(user.Login)
	n.Must(err)
	user.Name = "User:CN=" + user.Login + ",O=test"
	user.Grant(n.leastACLs()...)
	return identity, user
}

func (n newcomer) keytab() (principal, file string) {
	principal = n.user().Login + "@" + servers.Realm
	file, err := n.broker.KDC.Keytab(n.t.Context(), principal)
	n.Must(err)
	return principal, file
}

func (n newcomer) expectDeploy() {
	n.t.Helper()
	orders := n.Topic("orders")
	n.Deploy(orders.Definition("partitions: 2\n"))
	orders.ExpectPartitions(2)
}

func TestSignIn(t *testing.T) {
	t.Parallel()
	for name, configure := range map[string]func(newcomer){
		"private authority": func(n newcomer) {
			n.connect(n.broker.TLS, settings{"tls": settings{"caFile": n.broker.CAFile, "serverName": servers.BrokerName}})
		},
		"plain": func(n newcomer) {
			n.overTLS(settings{"mechanism": "PLAIN", "username": servers.PlainUser, "password": servers.PlainPassword})
		},
		"scram-sha-256": func(n newcomer) {
			user := n.user()
			n.setPassword(user, kadm.ScramSha256, "first-password")
			n.overTLS(settings{"mechanism": "SCRAM-SHA-256", "username": user.Login, "password": "first-password"})
		},
		"oauthbearer": func(n newcomer) {
			grant := settings{"issuerUrl": n.broker.Issuer.URL, "clientId": n.user().Login, "clientSecret": servers.IssuerSecret}
			n.overTLS(settings{"mechanism": "oauthbearer", "oauth2": grant, "extensions": "logicalCluster=one"})
		},
		"kerberos": func(n newcomer) {
			principal, keytab := n.keytab()
			n.overTLS(settings{"mechanism": "gssapi", "kerberos": settings{"principal": principal, "keytabFile": keytab, "configFile": n.broker.KDC.ConfigFile}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := arrive(t)
			configure(n)
			n.expectDeploy()
		})
	}
}

func (n newcomer) keytool(args ...string) {
	if out, err := exec.CommandContext(n.t.Context(), "keytool", append(args, "-noprompt", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC")...).CombinedOutput(); err != nil {
		n.t.Fatalf("keytool: %v\n%s", err, out)
	}
}

// stores has Java's keytool write a key store and a trust store, and returns the properties for both.
func (n newcomer) stores(format, keyPassword string) string {
	identity, _ := n.certified("topicsync")
	store, err := pkcs12.Modern.Encode(identity.Key, identity.Certificate, nil, "store-password")
	n.Must(err)
	source := n.Save("source.p12", string(store))
	keys, trust := source+".keys", source+".trust"
	n.keytool("-importkeystore", "-srckeystore", source, "-srcstorepass", "store-password", "-srcalias", "1",
		"-destkeystore", keys, "-deststoretype", format, "-deststorepass", "store-password", "-destkeypass", keyPassword)
	n.keytool("-importcert", "-file", n.broker.CAFile, "-keystore", trust, "-storetype", format, "-storepass", "trust-password")
	return fmt.Sprintf("bootstrap.servers=%s\nsecurity.protocol=SSL\nssl.keystore.location=%s\nssl.keystore.password=store-password\n"+
		"ssl.key.password=%s\nssl.truststore.location=%s\nssl.truststore.password=trust-password\n", n.broker.MTLS, keys, keyPassword, trust)
}

func (n newcomer) jaas(mechanism, login string) string {
	return fmt.Sprintf("bootstrap.servers=%s\nsecurity.protocol=SASL_SSL\nssl.truststore.type=PEM\nssl.truststore.location=%s\n"+
		"sasl.mechanism=%s\nsasl.jaas.config=a.LoginModule required \\\n  %s;\n", n.broker.SASLOverTLS, n.broker.CAFile, mechanism, login)
}

func TestSignInByPropertiesFile(t *testing.T) {
	t.Parallel()
	for name, properties := range map[string]func(newcomer) string{
		"JKS":    func(n newcomer) string { return n.stores("JKS", "key-password") },
		"PKCS12": func(n newcomer) string { return n.stores("PKCS12", "store-password") },
		"PEM in the file, with an encrypted key": func(n newcomer) string {
			identity, _ := n.certified("topicsync")
			key, err := pkcs8.MarshalPrivateKey(identity.Key, []byte("key-password"), nil)
			n.Must(err)
			encrypted := pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: key})
			fold := strings.NewReplacer("\n", " \\\n  ").Replace
			return fmt.Sprintf("bootstrap.servers=%s\nsecurity.protocol=SSL\nssl.key.password=key-password\nssl.keystore.key=%s\n"+
				"ssl.keystore.certificate.chain=%s\nssl.truststore.certificates=%s\n", n.broker.MTLS,
				fold(string(encrypted)), fold(identity.CertificatePEM), fold(n.broker.Authority.CertificatePEM))
		},
		"plain": func(n newcomer) string { return n.jaas("PLAIN", `username="plain" password="pl\\"ain pass;word"`) },
		"oauthbearer": func(n newcomer) string {
			return n.jaas("OAUTHBEARER", fmt.Sprintf("clientId=%q clientSecret=%q", n.user().Login, servers.IssuerSecret)) +
				"sasl.oauthbearer.token.endpoint.url=" + n.broker.Issuer.URL + "/token"
		},
		"kerberos": func(n newcomer) string {
			principal, keytab := n.keytab()
			n.Setenv("KRB5_CONFIG", n.broker.KDC.ConfigFile)
			return n.jaas("GSSAPI", fmt.Sprintf("useKeyTab=true keyTab=%q principal=%q", keytab, principal))
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := arrive(t)
			n.Save("client.properties", "\ufeff"+strings.ReplaceAll(properties(n), "\n", "\r\n"))
			n.connect("", settings{"propertiesFile": "client.properties"})
			n.expectDeploy()
		})
	}
}

// expectRotation changes a topic under one run, before and after the old credentials stop working.
func (n newcomer) expectRotation(rotate func()) {
	orders := n.Topic("orders")
	n.Repo.Commit(orders.Definition(retaining("3d")))
	run := n.Run()
	awaitRetention(n.t, run, orders, days3)
	rotate()
	n.Repo.Commit(orders.Definition(weekly))
	awaitRetention(n.t, run, orders, days7)
	run.Stop()
}

func TestSignInFollowsARotatedPassword(t *testing.T) {
	n := arrive(t)
	user := n.user()
	use := func(password string) {
		n.setPassword(user, kadm.ScramSha512, password)
		n.Save("password", password+"\n")
	}
	use("first-password")
	n.overTLS(settings{"mechanism": "scram-sha-512", "username": user.Login, "passwordFile": "password"})
	n.expectRotation(func() { use("second-password") })
}

func TestSignInFollowsARotatedCertificate(t *testing.T) {
	n := arrive(t)
	use := func(name string) *scenario.User {
		identity, user := n.certified(name)
		n.Save("client.key", identity.KeyPEM)
		n.Save("client.pem", identity.CertificatePEM)
		return user
	}
	first := use("first")
	n.connect(n.broker.MTLS, settings{"tls": settings{"caFile": n.broker.CAFile, "certFile": "client.pem", "keyFile": "client.key"}})
	n.expectRotation(func() {
		use("second")
		first.Revoke(n.leastACLs()...)
	})
}

func TestSignInWithTheLeastPrivileges(t *testing.T) {
	n := arrive(t)
	self := n.SignIn(n.leastACLs()...)
	orders := n.Topic("orders")
	n.Deploy(orders.Definition("partitions: 1\nconfig: {retention.ms: 3d}\n"))
	n.Repo.Commit(orders.Definition("partitions: 2\nonRemove: delete\nconfig: {retention.ms: 7d}\n"), n.Topic("other").Definition(""))
	n.Sync().Expect(orders, "in-sync", "update")
	orders.Set("retention.ms", days30)
	n.Sync().Expect(orders, "drifted", "none")
	orders.Set("retention.ms", days7)
	n.Sync()

	n.Repo.Remove(orders)
	examine(t, n.Scenario, 1).expect("topic permissions", "failed", "Delete on topic "+orders.Name)
	self.Grant("allow delete prefixed topic " + n.ID + "-")
	n.Sync()
	orders.ExpectAbsent()

	self.Grant("allow alter cluster", "allow alterConfigs cluster")
	billing := n.User("billing")
	n.Repo.Commit(billing.Definition("acls: [{topic: " + orders.Name + ", operations: [read]}]\nquotas: {producer_byte_rate: 1Mi}\n"))
	n.Sync()
	billing.AwaitHoldings(2)
	examine(t, n.Scenario, 0).expect("cluster permissions", "ok", self.Name+" has all that is needed")
}

func TestSignInWithOnlyTheRightToRead(t *testing.T) {
	n := arrive(t)
	orders := n.Topic("orders")
	n.Deploy(orders.Definition(weekly))
	orders.Set("retention.ms", days30)
	n.SignIn("allow describe cluster", "allow describe prefixed topic "+n.ID+"-", "allow describeConfigs prefixed topic "+n.ID+"-")
	n.Report(0, "plan").Expect(orders, "drifted", "none")
	n.Report(0, "status").ExpectField(orders, "config.retention.ms", days7, days30)
}
