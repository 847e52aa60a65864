package config

import (
	"net/url"
	"strings"
)

// App is a GitHub App to sign in as.
type App struct {
	ID             string `yaml:"id" doc:"The App's ID or client ID."`
	InstallationID int    `yaml:"installationId" doc:"The ID of its installation on the repository. Default: looked up."`
	PrivateKey     string `yaml:"privateKey" is:"secret" doc:"The App's private key, as PEM."`
	PrivateKeyFile string `yaml:"privateKeyFile" is:"file" doc:"File that holds the private key."`
}

func (r *reader) resolveApp(forge Forge) {
	r.atMostOne("forge.app", "forge.token", "forge.tokenFile")
	r.atMostOne("forge.app.privateKey", "forge.app.privateKeyFile")
	switch app := forge.App; {
	case !r.written("forge.app"):
	case forge.Type != "github":
		r.refuse("forge.app", " is for GitHub only. On %s, set repo.token", forge.Type)
	case app.ID == "":
		r.refuse("forge.app.id", " is missing. Copy the App ID from the App's settings")
	case app.PrivateKey == "" && app.PrivateKeyFile == "" && !r.refused["forge.app.privateKey"]:
		r.refuse("forge.app.privateKeyFile", " is missing. Generate a private key in the App's settings, and name its file")
	}
}

// AppPrivateKey is the key of Forge.App.
func (c *Config) AppPrivateKey() Secret {
	return c.secret("forge.app.privateKeyFile", c.Forge.App.PrivateKey, c.Forge.App.PrivateKeyFile)
}

// AppSignsInToGit says that Git has no secret of its own, and is on the host that the App's tokens are for.
func (c *Config) AppSignsInToGit() bool {
	repo, err := url.Parse(c.Repo.URL)
	if err != nil || c.Forge.App.ID == "" || c.RepoPassword() != nil {
		return false
	}
	forge, err := url.Parse(c.Forge.URL)
	return err == nil && repo.Scheme == forge.Scheme && siteOf(repo) == siteOf(forge)
}

func siteOf(u *url.URL) string {
	host := strings.TrimSuffix(strings.ToLower(u.Host), ":443")
	if host == "www.github.com" || host == "api.github.com" {
		return "github.com"
	}
	if strings.HasSuffix(host, ".ghe.com") {
		return strings.TrimPrefix(host, "api.")
	}
	return host
}
