package config

import (
	"net"
	"slices"
	"strings"

	"topicsync/cmd/topicsync/internal/properties"
	"topicsync/provider/kafka"
	"topicsync/reconcile/resource"
)

// SASL is how topicsync signs in to Kafka.
type SASL struct {
	Mechanism    string   `yaml:"mechanism" enum:"plain,scram-sha-256,scram-sha-512,oauthbearer,gssapi,aws_msk_iam" doc:"The SASL mechanism, in any case."`
	Username     string   `yaml:"username" doc:"For plain and scram: the user to sign in as."`
	Password     string   `yaml:"password" is:"secret" doc:"That user's password."`
	PasswordFile string   `yaml:"passwordFile" is:"file" doc:"File that holds the password."`
	OAuth2       OAuth2   `yaml:"oauth2" doc:"For oauthbearer: a client-credentials grant."`
	Extensions   []string `yaml:"extensions" doc:"For oauthbearer: SASL extensions, each as name=value."`
	Kerberos     Kerberos `yaml:"kerberos" doc:"For gssapi: a principal and its keytab."`
	AWS          AWS      `yaml:"aws" doc:"For aws_msk_iam. Default: the AWS SDK's usual search for credentials."`
}

// Kerberos is a principal with a keytab.
type Kerberos struct {
	Principal   string `yaml:"principal" doc:"As name@REALM, or a name in the default realm."`
	KeytabFile  string `yaml:"keytabFile" is:"file" doc:"Its keytab."`
	ServiceName string `yaml:"serviceName" doc:"First part of the brokers' principals. Default: kafka."`
	ConfigFile  string `yaml:"configFile" is:"file" doc:"The krb5.conf. Default: $KRB5_CONFIG, or else /etc/krb5.conf."`
}

// AWS is a profile, or static keys.
type AWS struct {
	Profile             string `yaml:"profile" doc:"A profile in the AWS configuration files, which may assume a role."`
	AccessKeyID         string `yaml:"accessKeyId" doc:"A static key's ID, in place of a profile."`
	SecretAccessKey     string `yaml:"secretAccessKey" is:"secret" doc:"Its secret."`
	SecretAccessKeyFile string `yaml:"secretAccessKeyFile" is:"file" doc:"File that holds the secret."`
	SessionToken        string `yaml:"sessionToken" is:"secret" doc:"Its session token, if it is temporary."`
	SessionTokenFile    string `yaml:"sessionTokenFile" is:"file" doc:"File that holds the session token."`
}

// KafkaPassword is the password for plain and scram.
func (c *Config) KafkaPassword(s SASL) Secret {
	return c.secret("kafka.sasl.passwordFile", s.Password, s.PasswordFile)
}

// AWSSecrets are the secret parts of static keys.
func (c *Config) AWSSecrets(a AWS) (secretAccessKey, sessionToken Secret) {
	return c.secret("kafka.sasl.aws.secretAccessKeyFile", a.SecretAccessKey, a.SecretAccessKeyFile),
		c.secret("kafka.sasl.aws.sessionTokenFile", a.SessionToken, a.SessionTokenFile)
}

// readProperties reads only the parts of the file that the configuration does not give itself.
func (r *reader) readProperties(key string, k *Kafka) {
	if k.PropertiesFile == "" {
		return
	}
	source := properties.Source{
		File: k.PropertiesFile, Read: readText, Hide: r.secrets.Add,
		SkipTLS: r.written(key + ".tls"), SkipSASL: r.written(key + ".sasl"),
	}
	var problems []resource.Problem
	k.Properties, problems = source.Load()
	r.problems = append(r.problems, problems...)
	r.refused[key+".propertiesFile"] = slices.ContainsFunc(problems, func(p resource.Problem) bool { return p.Severity == resource.Error })
	if len(k.Brokers) == 0 {
		k.Brokers = k.Properties.Brokers
	}
}

func (r *reader) resolveSignIn(key string, k *Kafka) {
	if k.Principal != "" {
		if err := resource.Principal.CheckName(k.Principal); err != nil {
			r.refuse(key+".principal", ": %v", err)
		}
	}
	k.UsesTLS = r.written(key + ".tls")
	r.resolveTLS(key + ".tls")
	if r.written(key + ".sasl") {
		r.resolveSASL(key+".sasl", k.SASL)
	}
	revealing := k.SASL.Mechanism == kafka.Plain || k.SASL.Mechanism == kafka.OAuthBearer
	if revealing && !k.UsesTLS && k.Properties.TLS == nil && slices.ContainsFunc(k.Brokers, isRemote) {
		r.warn(key+".sasl.mechanism", " is %s without tls, so anyone on the network can read the credentials. Set tls", k.SASL.Mechanism)
	}
}

func isRemote(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return !IsLoopback(host)
}

func (r *reader) resolveSASL(key string, s SASL) {
	var used []string
	switch s.Mechanism {
	case "":
		r.refuse(key+".mechanism", " is missing. Use plain, scram-sha-256, scram-sha-512, oauthbearer, gssapi or aws_msk_iam")
		return
	case kafka.OAuthBearer:
		used = []string{"oauth2", "extensions"}
		r.resolveOAuth2(key+".oauth2", s.OAuth2)
		if slices.ContainsFunc(s.Extensions, func(pair string) bool { return strings.Index(pair, "=") < 1 }) {
			r.refuse(key+".extensions", " takes name=value pairs, such as [logicalCluster=lkc-abc12]")
		}
	case kafka.GSSAPI:
		used = []string{"kerberos"}
		r.require(key+".kerberos.principal", s.Kerberos.Principal, "Give it as name@REALM")
		r.require(key+".kerberos.keytabFile", s.Kerberos.KeytabFile, "Name the principal's keytab")
	case kafka.AWSMSKIAM:
		used = []string{"aws"}
		r.resolveAWS(key+".aws", s.AWS)
	default:
		used = []string{"username", "password", "passwordFile"}
		r.require(key+".username", s.Username, "Name the user to sign in as")
		r.requireSecret(key+".password", s.Password)
	}
	for _, name := range []string{"username", "password", "passwordFile", "oauth2", "extensions", "kerberos", "aws"} {
		if !slices.Contains(used, name) {
			r.warnUnused("with "+s.Mechanism, key+"."+name)
		}
	}
}

func (r *reader) resolveAWS(key string, a AWS) {
	r.atMostOne(key+".profile", key+".accessKeyId")
	r.atMostOne(key+".sessionToken", key+".sessionTokenFile")
	if a.AccessKeyID+a.SecretAccessKey+a.SecretAccessKeyFile+a.SessionToken+a.SessionTokenFile != "" {
		r.require(key+".accessKeyId", a.AccessKeyID, "Give the key's ID")
		r.requireSecret(key+".secretAccessKey", a.SecretAccessKey)
	}
}

func (r *reader) require(key, value, advice string) {
	if value == "" {
		r.refuse(key, " is missing. %s", advice)
	}
}

// requireSecret asks for a secret or its File twin.
func (r *reader) requireSecret(key, value string) {
	r.atMostOne(key, key+"File")
	if value == "" && !r.written(key+"File") {
		r.refuse(key, " is missing. Give it, as ${VARIABLE} if you like, or set %sFile", key[strings.LastIndex(key, ".")+1:])
	}
}
