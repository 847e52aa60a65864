package forge

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"topicsync/gitsource/internal/web"
)

// A connection is the way to a forge's API: signed in, within its rate limits, and conditional.
type connection struct {
	api    *url.URL
	client *http.Client
	signer *signer
}

func connect(cfg Config) (connection, error) {
	api, err := apiURL(cfg.Type, cfg.URL)
	if err != nil {
		return connection{}, err
	}
	base, err := web.NewTransport(cfg.CAFile)
	if err != nil {
		return connection{}, err
	}
	signed := &signer{next: base, home: api, source: cfg.Token, timeout: cmp.Or(cfg.Timeout, 30*time.Second)}
	limited := &limiter{next: signed, turn: make(chan struct{}, 1), maxWait: cmp.Or(cfg.MaxWait, 5*time.Second)}
	if cfg.Type == GitHub {
		limited.writeGap = cmp.Or(cfg.WriteGap, time.Second)
	}
	return connection{api, &http.Client{Transport: &revalidator{next: limited}, CheckRedirect: checkRedirect}, signed}, nil
}

var (
	apiPaths    = map[string]string{GitHub: "/api/v3", Gitea: "/api/v1", GitLab: "/api/v4"}
	mostPerPage = map[string]int{GitHub: 100, Gitea: 50, GitLab: 100}
	// githubCloud matches the sites whose API has a host of its own. Those under ghe.com have data residency.
	githubCloud = regexp.MustCompile(`^(?:www\.|api\.)?(github\.com|[^.]+\.ghe\.com)$`)
)

func apiURL(kind, address string) (*url.URL, error) {
	path, known := apiPaths[kind]
	if !known {
		return nil, fmt.Errorf("forge.type %q is not supported. Use github, gitlab, gitea or none", kind)
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("forge.url must be a web address, such as https://git.example.com")
	}
	if site := githubCloud.FindStringSubmatch(strings.ToLower(u.Hostname())); kind == GitHub && site != nil {
		return &url.URL{Scheme: "https", Host: "api." + site[1], Path: "/"}, nil
	}
	root := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), path)
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: root + path + "/"}, nil
}
