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
	URL      string              `yaml:"url" is:"secret" doc:"A Slack-compatible incoming webhook."`
	URLFile  string              `yaml:"urlFile" is:"file" doc:"File that holds the webhook's URL."`
	Channels map[string]*Channel `yaml:"channels" doc:"Webhooks, by name, that teams choose with notify: in place of the one above."`
}

// Channel is where one team hears of its own drift and failures.
type Channel struct {
	URL     string `yaml:"url" is:"secret" doc:"A Slack-compatible incoming webhook."`
	URLFile string `yaml:"urlFile" is:"file" doc:"File that holds the webhook's URL."`
}

// channels returns them all by name. The one for the rest has none.
func (n Notify) channels() map[string]Channel {
	all := map[string]Channel{"": {n.URL, n.URLFile}}
	for name, channel := range n.Channels {
		all[name] = *channel
	}
	return all
}

func channelKey(name string) string {
	if name == "" {
		return "notify"
	}
	return "notify.channels." + name
}

// HTTPToken is what a request must bear.
func (c *Config) HTTPToken() Secret {
	return c.secret("http.tokenFile", c.HTTP.Token, c.HTTP.TokenFile)
}

// NotifyURLs is where notifications go, by channel. Under "" is where the rest do, if anywhere.
func (c *Config) NotifyURLs() map[string]func() (string, error) {
	urls := map[string]func() (string, error){}
	for name, channel := range c.Notify.channels() {
		if url := c.secret(channelKey(name)+".urlFile", channel.URL, channel.URLFile); url != nil {
			urls[name] = url
		}
	}
	return urls
}

func (r *reader) resolveService(c *Config) {
	r.atMostOne("http.token", "http.tokenFile")
	if r.written("http") && strings.TrimSpace(c.HTTP.Token) == "" && c.HTTP.TokenFile == "" && !r.refused["http.token"] && !r.refused["http.tokenFile"] {
		r.refuse("http", " has no token. Set http.token or http.tokenFile, or remove it")
	}
	if page, err := url.Parse(c.PublicURL); c.PublicURL != "" && (err != nil || page.Host == "" || page.User != nil || page.RawQuery != "" || page.Scheme != "https" && page.Scheme != "http") {
		r.refuse("publicUrl", " must be a web address with no credentials or query, such as https://topicsync.example.com")
	}
	for name, channel := range c.Notify.channels() {
		key := channelKey(name)
		r.atMostOne(key+".url", key+".urlFile")
		if hook, err := url.Parse(strings.TrimSpace(channel.URL)); r.written(key+".url") && (err != nil || hook.Host == "" || hook.Scheme != "https" && hook.Scheme != "http") {
			r.refuse(key+".url", " is not a URL. Give the webhook's whole address, from https:// on")
		} else if name != "" && !r.written(key+".url") && !r.written(key+".urlFile") {
			r.refuse(key, " has no address. Set url or urlFile")
		}
	}
}
