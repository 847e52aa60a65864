package config

import (
	"strings"
	"time"

	"topicsync/reconcile/resource"
)

// Endpoint is a connection to a schema registry.
type Endpoint struct {
	URL          string        `yaml:"url" doc:"The address of its REST API."`
	Username     string        `yaml:"username" doc:"User name for basic sign-in."`
	Password     string        `yaml:"password" is:"secret" doc:"Password for basic sign-in."`
	PasswordFile string        `yaml:"passwordFile" is:"file" doc:"File that holds the password."`
	Token        string        `yaml:"token" is:"secret" doc:"Bearer token, in place of those."`
	TokenFile    string        `yaml:"tokenFile" is:"file" doc:"File that holds the token."`
	TLS          TLS           `yaml:"tls" doc:"Certificates for an https url."`
	Timeout      time.Duration `yaml:"timeout" default:"30s" doc:"Longest that one request may take."`
}

// Connect is a connection to a Kafka Connect cluster.
type Connect struct {
	Endpoint
	ValidatePlans bool `yaml:"validatePlans" default:"false" doc:"Whether definitions that are not merged are sent to Connect to be validated. That can make it open connections with its secrets."`
}

// EndpointSecrets returns an endpoint's password and its token.
func (c *Config) EndpointSecrets(key string, e Endpoint) (password, token Secret) {
	return c.secret(key+".passwordFile", e.Password, e.PasswordFile), c.secret(key+".tokenFile", e.Token, e.TokenFile)
}

func (r *reader) resolveEndpoints(key string, cluster *Cluster) {
	for _, kind := range resource.Kinds() {
		if at := key + "." + kind.Setting; kind.Setting != "" && cluster.Broker != kind.Broker && r.written(at) {
			r.refuse(at, " is only for a Kafka cluster. Remove it")
		}
	}
	if r.written(key + ".schemaRegistry") {
		r.resolveEndpoint(key+".schemaRegistry", &cluster.SchemaRegistry, "https://registry:8081")
	}
	for name, connect := range cluster.Connect {
		r.resolveEndpoint(key+".connect."+name, &connect.Endpoint, "https://connect:8083")
	}
}

func (r *reader) resolveEndpoint(key string, e *Endpoint, example string) {
	e.URL = strings.TrimRight(e.URL, "/")
	r.atMostOne(key+".password", key+".passwordFile", key+".token", key+".tokenFile")
	if hasPassword := r.written(key+".password") || r.written(key+".passwordFile"); hasPassword != r.written(key+".username") {
		r.refuse(key, " needs both a username and a password, or neither")
	}
	if u := r.webURL(key+".url", e.URL, "its address, such as "+example); u != nil && u.Scheme == "http" {
		if r.written(key + ".tls") {
			r.refuse(key+".tls", " has no effect on an http url. Use https, or remove it")
		} else if e.Password+e.PasswordFile+e.Token+e.TokenFile != "" {
			r.warnPlainHTTP(key+".url", u)
		}
	}
	if r.resolveTLS(key + ".tls"); e.Timeout == 0 {
		r.refuse(key+".timeout", " must be above zero, such as 30s")
	}
}
