package scenario

import (
	"encoding/base64"

	"topicsync/gitsource/forge/forgetest"
)

// OnGitHub hosts the repository on a fake of GitHub. The reviewer acts through
// the fake's Site; the scenario's own methods for pull requests need Gitea.
func OnGitHub(fake *forgetest.GitHub) Option {
	return func(s *Scenario) { s.fake = new(fake.Site()) }
}

// OnGitLab is OnGitHub for a fake of GitLab.
func OnGitLab(fake *forgetest.GitLab) Option {
	return func(s *Scenario) { s.fake = new(fake.Site()) }
}

func (s *Scenario) hostOnFake() {
	s.t.Helper()
	site := s.fake
	s.project, s.proxy = site.Repository, s.startProxy(site.URL)
	s.Repo = s.newRepository(s.proxy.url + "/" + s.project + ".git")
	signIn := base64.StdEncoding.EncodeToString([]byte(site.Reviewer + ":" + site.ReviewerToken))
	s.Repo.Git("clone", "--config", "http.extraHeader=Authorization: Basic "+signIn, site.CloneURL(), ".")
	s.Setenv(EnvToken, site.BotToken)
	s.Configure("repo.token", "${"+EnvToken+"}")
	s.Configure("forge.type", site.Type)
}
