package config

import (
	"net/url"
	"strings"
)

// HTTP guards what run serves.
type HTTP struct {
	Token     string `yaml:"token" is:"secret" doc:"Token that the page, the status and the metrics require. Default: none."`
	TokenFile string `yaml:"tokenFile" is:"file" doc:"File that holds the token."`
}

// Notify is where drift and failures are announced.
type Notify struct {
	URL     string `yaml:"url" is:"secret" doc:"A Slack-compatible incoming webhook."`
	URLFile string `yaml:"urlFile" is:"file" doc:"File that holds the webhook's URL."`
}

// HTTPToken is what a request must bear.
func (c *Config) HTTPToken() Secret {
	return c.secret("http.tokenFile", c.HTTP.Token, c.HTTP.TokenFile)
}

// NotifyURL is where notifications go.
func (c *Config) NotifyURL() Secret {
	return c.secret("notify.urlFile", c.Notify.URL, c.Notify.URLFile)
}

func (r *reader) resolveService(c *Config) {
	r.atMostOne("http.token", "http.tokenFile")
	r.atMostOne("notify.url", "notify.urlFile")
	if r.written("http") && strings.TrimSpace(c.HTTP.Token) == "" && c.HTTP.TokenFile == "" && !r.refused["http.token"] && !r.refused["http.tokenFile"] {
		r.refuse("http", " has no token. Set http.token or http.tokenFile, or remove it")
	}
	if page, err := url.Parse(c.PublicURL); c.PublicURL != "" && (err != nil || page.Host == "" || page.User != nil || page.RawQuery != "" || page.Scheme != "https" && page.Scheme != "http") {
		r.refuse("publicUrl", " must be a web address with no credentials or query, such as https://topicsync.example.com")
	}
	if r.written("notify.url") {
		if hook, err := url.Parse(strings.TrimSpace(c.Notify.URL)); err != nil || hook.Host == "" || hook.Scheme != "https" && hook.Scheme != "http" {
			r.refuse("notify.url", " is not a URL. Give the webhook's whole address, from https:// on")
		}
	}
}
