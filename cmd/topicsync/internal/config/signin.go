package config

import "topicsync/reconcile/resource"

// SASL is how topicsync signs in to Kafka.
type SASL struct {
	Mechanism    string `yaml:"mechanism" enum:"plain,scram-sha-256,scram-sha-512" doc:"The SASL mechanism, in any case."`
	Username     string `yaml:"username" doc:"The user to sign in as."`
	Password     string `yaml:"password" is:"secret" doc:"That user's password."`
	PasswordFile string `yaml:"passwordFile" is:"file" doc:"File that holds the password."`
}

// KafkaPassword is the password with which to sign in to a cluster.
func (c *Config) KafkaPassword(cluster string) Secret {
	sasl := c.Clusters[cluster].Kafka.SASL
	return c.secret("clusters."+cluster+".kafka.sasl.passwordFile", sasl.Password, sasl.PasswordFile)
}

func (r *reader) resolveSignIn(key string, kafka *Kafka) {
	if kafka.Principal != "" {
		if err := resource.Principal.CheckName(kafka.Principal); err != nil {
			r.refuse(key+".principal", ": %v", err)
		}
	}
	key, sasl := key+".sasl", kafka.SASL
	if !r.written(key) {
		return
	}
	r.atMostOne(key+".password", key+".passwordFile")
	if sasl.Mechanism == "" {
		r.refuse(key+".mechanism", " is missing. Use plain, scram-sha-256 or scram-sha-512")
	}
	if sasl.Username == "" {
		r.refuse(key+".username", " is missing. Name the user to sign in as")
	}
	if sasl.Password == "" && !r.written(key+".passwordFile") {
		r.refuse(key+".password", " is missing. Give it, as ${VARIABLE} if you like, or set passwordFile")
	}
}
