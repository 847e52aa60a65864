package forge

import (
	"log/slog"
	"time"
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
	// URL is the forge's web address. A GitHub other than github.com or *.ghe.com is taken for Enterprise Server.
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

// New checks the configuration. It does not use the network. What it returns is also Statuses,
// Retargeter and Reviser.
func New(cfg Config) (Forge, error) {
	if cfg.Type == GitLab {
		return asForge(newGitLab(cfg))
	}
	return asForge(newGitHub(cfg))
}

type adapter interface {
	Forge
	Statuses
	Retargeter
	Reviser
}

// asForge keeps a nil pointer from becoming a Forge that is not nil.
func asForge(a adapter, err error) (Forge, error) {
	if err != nil {
		return nil, err
	}
	return a, nil
}
