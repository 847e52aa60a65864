package config

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var repositoryPath = regexp.MustCompile(`^[\w.-]+(/[\w.-]+)+$`)

const (
	gitLab = "gitlab"
	// restoreLabel is a person's consent to a restore that can discard data.
	restoreLabel = "topicsync/restore"
)

func (r *reader) resolveForge(c *Config, at remote) {
	forge := &c.Forge
	r.atMostOne("forge.token", "forge.tokenFile")
	if forge.Type == "" && !r.inferForgeType(forge, at) {
		return
	}
	if forge.Type == NoForge {
		r.warnUnused("while forge.type is none", "forge.url", "forge.repository", "forge.token", "forge.tokenFile", "forge.caFile",
			"forge.app", "drift.labels", "drift.reviewers")
		return
	}
	r.resolveApp(*forge)
	r.checkRouting(c.Drift, forge.Type)
	address, repository := at.onForge()
	if forge.Type == gitLab {
		address, repository = at.onGitLab(forge.URL)
	}
	forge.URL = strings.TrimRight(cmp.Or(forge.URL, address), "/")
	forge.Repository = strings.TrimSuffix(strings.Trim(cmp.Or(forge.Repository, repository), "/"), ".git")
	forge.CAFile = cmp.Or(forge.CAFile, c.Repo.CAFile)
	if at.scheme == "" {
		return
	}
	r.checkForgeURL(forge.URL)
	if !repositoryPath.MatchString(forge.Repository) || forge.Type != gitLab && strings.Count(forge.Repository, "/") > 1 {
		r.refuse("forge.repository", " is needed as owner/name, such as acme/topics")
	}
	if c.ForgeToken() == nil && forge.App.ID == "" && len(r.refused) == 0 {
		r.warn("forge.token", " is not set, nor is repo.token, so no pull request can be opened. Set one, or set forge.type: none")
	}
}

func (r *reader) inferForgeType(forge *Forge, at remote) bool {
	switch {
	case at.scheme == "":
	case at.scheme == "file":
		forge.Type = NoForge
	case at.onGitHub():
		forge.Type = "github"
	case at.onGitLabCom():
		forge.Type = gitLab
	default:
		r.refuse("forge.type", " is needed, since it cannot be inferred from %s. Set it to github (also Enterprise), gitlab, gitea (also Forgejo), or none to review drift as branches", at.host)
	}
	return forge.Type != ""
}

func (r *reader) checkRouting(drift Drift, forgeType string) {
	if slices.ContainsFunc(drift.Labels, func(label string) bool { return strings.EqualFold(label, restoreLabel) }) {
		r.refuse("drift.labels", " cannot hold %s, by which a person agrees to discard data. Remove it", restoreLabel)
	}
	for _, name := range drift.Reviewers {
		if forgeType == gitLab && strings.Contains(name, "/") {
			r.refuse("drift.reviewers", ": GitLab cannot ask a group, such as %q, to review. List users", name)
		}
	}
}

func (r *reader) checkForgeURL(address string) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		r.refuse("forge.url", " is needed as a web address, such as https://git.example.com")
	case u.User != nil || u.RawQuery != "" || strings.Contains(u.Path, "@"):
		r.refuse("forge.url", " must hold no credentials or query. Give the token as forge.token")
	case r.written("forge.url"):
		r.warnPlainHTTP("forge.url", u)
	}
}

func (at remote) onGitHub() bool {
	host := strings.TrimSuffix(at.host, ":443")
	return host == "github.com" || host == "www.github.com" || host == "ssh.github.com"
}

// onForge splits the URL into the forge's address, which may have a path of its own, and owner/name.
func (at remote) onForge() (address, repository string) {
	if at.host == "" {
		return "", ""
	}
	parts := strings.Split(strings.Trim(at.path, "/"), "/")
	split := max(len(parts)-2, 0)
	repository = strings.Join(parts[split:], "/")
	switch {
	case at.onGitHub():
		return "https://github.com", repository
	case at.scheme == "ssh":
		return "https://" + at.host, repository
	}
	return at.scheme + "://" + at.host + "/" + strings.Join(parts[:split], "/"), repository
}

func (at remote) onGitLabCom() bool {
	host := strings.TrimSuffix(at.host, ":443")
	return host == "gitlab.com" || host == "altssh.gitlab.com"
}

// onGitLab takes the whole path for groups and project, but for what forge.url claims of it.
func (at remote) onGitLab(forgeURL string) (address, repository string) {
	repository = strings.Trim(at.path, "/")
	switch {
	case at.host == "":
		return "", ""
	case at.onGitLabCom():
		return "https://gitlab.com", repository
	case at.scheme == "ssh":
		return "https://" + at.host, repository
	}
	if u, err := url.Parse(forgeURL); err == nil {
		repository = strings.TrimPrefix(repository, strings.Trim(u.Path, "/")+"/")
	}
	return at.scheme + "://" + at.host, repository
}
