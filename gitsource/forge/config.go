package forge

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"topicsync/gitsource/internal/web"
)

// The types of forge.
const (
	GitHub = "github"
	// Gitea is also Forgejo.
	Gitea  = "gitea"
	GitLab = "gitlab"
)

// Config says which repository's pull requests to work with.
type Config struct {
	// Type is GitHub, Gitea or GitLab.
	Type string
	// URL is the forge's web address. A GitHub other than github.com is taken for Enterprise Server.
	URL string
	// Repository is "owner/name". On GitLab the owner may have subgroups.
	Repository string
	// Token is called for each request.
	Token func() (string, error)
	// Bots lists accounts whose closes are no decision.
	Bots []string
	// CAFile holds authorities to trust beside the system's.
	CAFile string

	// Labels and Reviewers go on each pull request that Create opens. A team is "organisation/team".
	Labels, Reviewers []string
	// Log is told what could not be added, since the pull request is worth having without.
	Log *slog.Logger

	// Timeout is each request's deadline. The default is 30 seconds.
	Timeout time.Duration
	// MaxWait is the longest rate limit that is waited out. The default is 5 seconds.
	MaxWait time.Duration
	// WriteGap is the pause between writes on GitHub. The default is the second that it asks for.
	WriteGap time.Duration
	// PageSize is how many items are asked for at once. The default is the most that the forge gives.
	PageSize int
}

// New checks the configuration. It does not use the network. What it returns is also Statuses.
func New(cfg Config) (Forge, error) {
	if cfg.Type == GitLab {
		return asForge(newGitLab(cfg))
	}
	return asForge(newGitHub(cfg))
}

type adapter interface {
	Forge
	Statuses
}

// asForge keeps a nil pointer from becoming a Forge that is not nil.
func asForge(a adapter, err error) (Forge, error) {
	if err != nil {
		return nil, err
	}
	return a, nil
}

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
	if kind == GitHub {
		switch strings.ToLower(u.Hostname()) {
		case "github.com", "www.github.com", "api.github.com":
			return &url.URL{Scheme: "https", Host: "api.github.com", Path: "/"}, nil
		}
	}
	root := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), path)
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: root + path + "/"}, nil
}
