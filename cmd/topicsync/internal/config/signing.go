package config

import "strings"

// Committer is whom topicsync's commits are by.
type Committer struct {
	Name  string `yaml:"name" default:"topicsync" doc:"The name on topicsync's commits."`
	Email string `yaml:"email" default:"topicsync@localhost" doc:"Their address. A forge verifies a signature only if this belongs to the key's account."`
}

func (r *reader) resolveSigning(repo Repo) {
	r.atMostOne("repo.signingKeyPassphrase", "repo.signingKeyPassphraseFile")
	if !r.written("repo.signingKeyFile") {
		r.warnUnused("without repo.signingKeyFile", "repo.signingKeyPassphrase", "repo.signingKeyPassphraseFile")
	}
	// An empty variable must not turn a safeguard off.
	for _, file := range [][2]string{{"repo.signingKeyFile", repo.SigningKeyFile}, {"repo.trustedKeysFile", repo.TrustedKeysFile}} {
		if r.written(file[0]) && file[1] == "" {
			r.refuse(file[0], " is empty. Name a file, or remove the line")
		}
	}
	if strings.ContainsAny(repo.Committer.Name, "<>\r\n") {
		r.refuse("repo.committer.name", " cannot hold <, > or a line break. Give the address as repo.committer.email")
	}
	if email := repo.Committer.Email; strings.ContainsAny(email, "<> \r\n") || !strings.Contains(email, "@") {
		r.refuse("repo.committer.email", ": %q is not an address. Write one such as bot@example.com", email)
	}
}

// SigningKeyPassphrase unlocks Repo.SigningKeyFile.
func (c *Config) SigningKeyPassphrase() Secret {
	return c.secret("repo.signingKeyPassphraseFile", c.Repo.SigningKeyPassphrase, c.Repo.SigningKeyPassphraseFile)
}
