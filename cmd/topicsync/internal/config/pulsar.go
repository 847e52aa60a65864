package config

import (
	"net/url"
	"strings"
	"time"

	"topicsync/reconcile/resource"
)

// Pulsar is a connection to a Pulsar cluster's admin API.
type Pulsar struct {
	URL           string        `yaml:"url" doc:"The admin API's address, such as http://pulsar:8080."`
	Token         string        `yaml:"token" is:"secret" doc:"Bearer token."`
	TokenFile     string        `yaml:"tokenFile" is:"file" doc:"File that holds the token."`
	OAuth2        OAuth2        `yaml:"oauth2" doc:"A client-credentials grant, in place of a token."`
	TLS           TLS           `yaml:"tls" doc:"Certificates for an https url."`
	ClusterName   string        `yaml:"clusterName" doc:"Pulsar's own name for the cluster. Default: Pulsar is asked."`
	RedirectHosts []string      `yaml:"redirectHosts" doc:"Patterns for host:port that redirects may lead to, beside the brokers that the cluster lists."`
	Timeout       time.Duration `yaml:"timeout" default:"30s" doc:"Longest that one request may take."`
}

// PulsarToken is a cluster's bearer token.
func (c *Config) PulsarToken(p Pulsar) Secret {
	return c.secret("pulsar.tokenFile", p.Token, p.TokenFile)
}

func (r *reader) brokerOf(cluster string) string {
	r.atMostOne(cluster+".kafka", cluster+".pulsar")
	if r.written(cluster+".pulsar") || r.misspelt[cluster+".pulsar"] {
		return resource.Pulsar
	}
	return resource.Kafka
}

func (r *reader) resolvePulsar(key string, p *Pulsar) {
	p.URL = strings.TrimSuffix(strings.TrimRight(p.URL, "/"), "/admin/v2")
	r.atMostOne(key+".token", key+".tokenFile", key+".oauth2")
	if u := r.webURL(key+".url", p.URL, "the admin API's address, such as http://pulsar:8080"); u != nil && u.Scheme == "http" {
		if r.written(key+".tls.certFile") || r.written(key+".tls") && !r.written(key+".oauth2") {
			r.refuse(key+".tls", " has no effect on an http url. Use https, or remove it")
		}
		if p.Token != "" || p.TokenFile != "" || r.written(key+".oauth2") {
			r.warnPlainHTTP(key+".url", u)
		}
	}
	r.resolveTLS(key + ".tls")
	if r.written(key + ".oauth2") {
		r.resolveOAuth2(key+".oauth2", p.OAuth2)
	}
	if p.Timeout == 0 {
		r.refuse(key+".timeout", " must be above zero, such as 30s")
	}
}

// webURL never shows the URL in a message, since it may hold a secret.
func (r *reader) webURL(key, written, wanted string) *url.URL {
	switch u, err := url.Parse(written); {
	case written == "":
		r.refuse(key, " is missing. Give %s", wanted)
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery+u.Fragment != "":
		r.refuse(key, " must be an http or https URL, with no credentials or query. Give %s", wanted)
	default:
		return u
	}
	return nil
}
