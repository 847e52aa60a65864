package config

import (
	"strings"
	"testing"
)

func TestGitLabProjects(t *testing.T) {
	for text, want := range map[string]string{
		"repo: {url: 'https://gitlab.com/acme/data/topics.git', token: abcd}":                                                   "https://gitlab.com acme/data/topics",
		"repo: {url: 'git@gitlab.com:acme/data/topics.git'}\nforge: {token: abcd}":                                              "https://gitlab.com acme/data/topics",
		"repo: {url: 'ssh://git@altssh.gitlab.com:443/acme/topics.git'}\nforge: {token: abcd}":                                  "https://gitlab.com acme/topics",
		"repo: {url: 'https://example.com:8443/a/b/c', token: abcd}\nforge: {type: gitlab}":                                     "https://example.com:8443 a/b/c",
		"repo: {url: 'https://example.com/lab/a/b/c.git', token: abcd}\nforge: {type: gitlab, url: 'https://example.com/lab/'}": "https://example.com/lab a/b/c",
		"repo: {url: 'git@example.com:lab/b/c.git'}\nforge: {type: gitlab, url: 'https://example.com/lab', token: abcd}":        "https://example.com/lab lab/b/c",
	} {
		if forge := mustLoad(t, text+"\n"+oneCluster).Forge; forge.Type != "gitlab" || forge.URL+" "+forge.Repository != want {
			t.Errorf("%s: %+v, want %s", text, forge, want)
		}
	}
}

func TestAppSignsInToGitOnlyOnItsOwnHost(t *testing.T) {
	for repo, want := range map[string]bool{
		"url: 'https://github.com/acme/topics'":              true,
		"url: 'https://www.github.com/acme/topics'":          true,
		"url: 'https://github.com/acme/topics', token: abcd": false,
		"url: 'git@github.com:acme/topics.git'":              false,
		"url: 'https://mirror.example.com/acme/topics'":      false,
	} {
		cfg := mustLoad(t, "repo: {"+repo+"}\nforge: {type: github, url: 'https://github.com', app: {id: 7, privateKey: abcd}}\n"+oneCluster)
		if cfg.AppSignsInToGit() != want {
			t.Errorf("%s: want %t", repo, want)
		}
	}
}

func TestAppSignsInToGitWithDataResidency(t *testing.T) {
	for address, want := range map[string]bool{"acme.ghe.com": true, "api.acme.ghe.com": true, "api.other.ghe.com": false} {
		cfg := mustLoad(t, "repo: {url: 'https://acme.ghe.com/data/topics'}\n"+
			"forge: {type: github, url: 'https://"+address+"', app: {id: 7, privateKey: abcd}}\n"+oneCluster)
		if cfg.AppSignsInToGit() != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
}

func TestForgeAndSigningProblems(t *testing.T) {
	const (
		onGitHub = "repo: {url: 'https://github.com/a/b', token: abcd}\n"
		onGitLab = "repo: {url: 'https://gitlab.com/a/b', token: abcd}\n"
	)
	for text, want := range map[string]string{
		onGitLab + "forge: {app: {id: 1, privateKey: abcd}}":              "error 2: forge.app is for GitHub only",
		onGitHub + "forge: {app: {privateKey: abcd}}":                     "error 2: forge.app.id is missing",
		onGitHub + "forge: {app: {id: 1}}":                                "error 2: forge.app.privateKeyFile is missing",
		onGitHub + "forge: {token: abcd, app: {id: 1, privateKey: abcd}}": "error 2: forge.token and forge.app are both set",
		onGitHub + "forge: {repository: a/b/c}":                           "error 2: forge.repository is needed as owner/name",
		onGitHub + "drift: {labels: [Topicsync/Restore]}":                 "error 2: drift.labels cannot hold",
		onGitLab + "drift: {reviewers: [acme/platform]}":                  "error 2: drift.reviewers: GitLab cannot",
		oneRepo + "drift: {labels: [drift]}":                              "warning 2: drift.labels has no effect",
		"repo: {url: /r, trustedKeysFile: ''}":                            "error 1: repo.trustedKeysFile is empty",
		"repo: {url: /r, committer: {name: 'Bot <bot@example.com>'}}":     "error 1: repo.committer.name cannot hold",
		"repo: {url: /r, committer: {email: bot}}":                        "error 1: repo.committer.email",
	} {
		if _, got := load(t, text+"\n"+oneCluster); !strings.HasPrefix(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%s:\n%s\nwant only %s", text, got, want)
		}
	}
}
