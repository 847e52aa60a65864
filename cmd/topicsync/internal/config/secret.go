package config

import (
	"fmt"
	"path/filepath"
	"strings"

	"topicsync/cmd/topicsync/internal/textfile"
)

// Secret returns a secret's present value. It is nil where none is configured.
type Secret = func() (string, error)

// RepoPassword is the token or the password for Git over HTTPS.
func (c *Config) RepoPassword() Secret {
	if token := c.secret("repo.tokenFile", c.Repo.Token, c.Repo.TokenFile); token != nil {
		return token
	}
	return c.secret("repo.passwordFile", c.Repo.Password, c.Repo.PasswordFile)
}

// SSHKeyPassphrase unlocks Repo.SSHKeyFile.
func (c *Config) SSHKeyPassphrase() Secret {
	return c.secret("repo.sshKeyPassphraseFile", c.Repo.SSHKeyPassphrase, c.Repo.SSHKeyPassphraseFile)
}

// ForgeToken is the forge's own token, or else the repository's.
func (c *Config) ForgeToken() Secret {
	if token := c.secret("forge.tokenFile", c.Forge.Token, c.Forge.TokenFile); token != nil {
		return token
	}
	return c.RepoPassword()
}

// secret reads the file at each use, so that a rotated secret needs no restart.
func (c *Config) secret(fileKey, value, file string) Secret {
	switch {
	case value != "":
		return func() (string, error) { return value, nil }
	case file == "":
		return nil
	}
	return func() (string, error) {
		text, err := readText(file)
		if err != nil {
			return "", fmt.Errorf("cannot read %s (%s): %w", fileKey, file, textfile.WithoutPath(err))
		}
		if text = trimNewline(text); text == "" {
			return "", fmt.Errorf("%s (%s) is empty. Put the secret in it", fileKey, file)
		}
		c.secrets.Add(text)
		return text, nil
	}
}

// Passwords reads each SCRAM user's from its file in a cluster's secretsDir, and is nil without one. They are
// not redacted: nothing prints them, and a name that vanished from a plan would confirm a guess.
func Passwords(dir string) func(user string) (string, error) {
	if dir == "" {
		return nil
	}
	return func(user string) (string, error) {
		text, err := readText(filepath.Join(dir, user))
		if err != nil {
			return "", fmt.Errorf("the file %s in secretsDir cannot be read (%w). Put the password in it", user, textfile.WithoutPath(err))
		}
		if text = trimNewline(text); text == "" {
			return "", fmt.Errorf("the file %s in secretsDir is empty. Put the password in it", user)
		}
		return text, nil
	}
}

func trimNewline(text string) string { return strings.TrimRight(text, "\r\n") }
