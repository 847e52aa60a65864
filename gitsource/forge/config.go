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

	"github.com/google/go-github/v60/github"

	"topicsync/gitsource/internal/web"
)

// The types of forge.
const (
	GitHub = "github"
	// Gitea is also Forgejo.
	Gitea = "gitea"
)

// Config says which repository's pull requests to work with.
type Config struct {
	// Type is GitHub or Gitea.
	Type string
	// URL is the forge's web address. A GitHub other than github.com is taken for Enterprise Server.
	URL string
	// Repository is "owner/name".
	Repository string
	// Token is called for each request.
	Token func() (string, error)
	// Bots lists accounts whose closes are no decision.
	Bots []string
	// CAFile holds authorities to trust beside the system's.
	CAFile string

	// Timeout is each request's deadline. The default is 30 seconds.
	Timeout time.Duration
	// MaxWait is the longest rate limit that is waited out. The default is 5 seconds.
	MaxWait time.Duration
	// WriteGap is the pause between writes on GitHub. The default is the second that it asks for.
	WriteGap time.Duration
}

var repositoryName = regexp.MustCompile(`^([\w.-]*\w[\w.-]*)/([\w.-]*\w[\w.-]*)$`)

// New checks the configuration. It does not use the network.
func New(cfg Config) (Forge, error) {
	api, err := apiURL(cfg.Type, cfg.URL)
	if err != nil {
		return nil, err
	}
	name := repositoryName.FindStringSubmatch(cfg.Repository)
	if name == nil {
		return nil, errors.New("forge.repository must have the form owner/name")
	}
	base, err := web.NewTransport(cfg.CAFile)
	if err != nil {
		return nil, err
	}
	signed := &signer{next: base, home: api, source: cfg.Token, timeout: cmp.Or(cfg.Timeout, 30*time.Second)}
	limited := &limiter{next: signed, turn: make(chan struct{}, 1), maxWait: cmp.Or(cfg.MaxWait, 5*time.Second)}
	if cfg.Type == GitHub {
		limited.writeGap = cmp.Or(cfg.WriteGap, time.Second)
	}
	rest := github.NewClient(&http.Client{Transport: &revalidator{next: limited}, CheckRedirect: checkRedirect})
	rest.BaseURL, rest.UserAgent = api, "topicsync"
	return &client{api: rest, signer: signed, gitea: cfg.Type == Gitea, owner: name[1], name: name[2], bots: cfg.Bots}, nil
}

func apiURL(kind, address string) (*url.URL, error) {
	if kind != GitHub && kind != Gitea {
		return nil, fmt.Errorf("forge.type %q is not supported. Use github, gitea or none", kind)
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("forge.url must be a web address, such as https://git.example.com")
	}
	path := "/api/v1"
	if kind == GitHub {
		path = "/api/v3"
		switch strings.ToLower(u.Hostname()) {
		case "github.com", "www.github.com", "api.github.com":
			return &url.URL{Scheme: "https", Host: "api.github.com", Path: "/"}, nil
		}
	}
	root := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), path)
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: root + path + "/"}, nil
}
