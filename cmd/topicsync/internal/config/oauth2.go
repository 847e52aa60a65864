package config

// OAuth2 is a client that gets its tokens by the client-credentials grant.
type OAuth2 struct {
	IssuerURL        string   `yaml:"issuerUrl" doc:"The issuer, whose OpenID configuration names the token endpoint."`
	TokenURL         string   `yaml:"tokenUrl" doc:"The token endpoint, in place of issuerUrl."`
	ClientID         string   `yaml:"clientId" doc:"The client's ID."`
	ClientSecret     string   `yaml:"clientSecret" is:"secret" doc:"The client's secret."`
	ClientSecretFile string   `yaml:"clientSecretFile" is:"file" doc:"File that holds the secret."`
	Audience         string   `yaml:"audience" doc:"Audience to ask for."`
	Scopes           []string `yaml:"scopes" doc:"Scopes to ask for."`
}

// ClientSecret is the secret of an OAuth2 client.
func (c *Config) ClientSecret(o OAuth2) Secret {
	return c.secret("oauth2.clientSecretFile", o.ClientSecret, o.ClientSecretFile)
}

func (r *reader) resolveOAuth2(key string, o OAuth2) {
	r.atMostOne(key+".issuerUrl", key+".tokenUrl")
	at, address, wanted := key+".issuerUrl", o.IssuerURL, "the issuer's address, such as https://auth.example.com"
	if r.written(key + ".tokenUrl") {
		at, address, wanted = key+".tokenUrl", o.TokenURL, "the token endpoint, such as https://auth.example.com/token"
	}
	if u := r.webURL(at, address, wanted); u != nil {
		r.warnPlainHTTP(at, u)
	}
	if o.ClientID == "" {
		r.refuse(key+".clientId", " is missing. Give the client's ID")
	}
	r.requireSecret(key+".clientSecret", o.ClientSecret)
}
