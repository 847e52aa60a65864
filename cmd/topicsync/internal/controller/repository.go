package controller

import (
	"log/slog"
	"path/filepath"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/gitsource"
	"topicsync/gitsource/forge"
)

// openRepository returns a nil forge where branches are the review.
func openRepository(cfg *config.Config, secrets *redact.Secrets, log *slog.Logger) (*gitsource.Mirror, forge.Forge, error) {
	reviews, token, err := openForge(cfg, secrets, log)
	if err != nil {
		return nil, nil, err
	}
	password := cfg.RepoPassword()
	if cfg.AppSignsInToGit() {
		password = token
	}
	repo := cfg.Repo
	mirror, err := gitsource.Open(gitsource.Config{
		URL: repo.URL, Branch: repo.Branch, BranchPrefix: repo.BranchPrefix,
		CacheDir: filepath.Join(cfg.CacheDir, "git"), Shallow: true,
		Username: repo.Username, Password: password, CAFile: repo.CAFile,
		SSHKeyFile: repo.SSHKeyFile, SSHKeyPassphrase: cfg.SSHKeyPassphrase(), KnownHostsFile: repo.KnownHostsFile,
		CommitterName: repo.Committer.Name, CommitterEmail: repo.Committer.Email,
		SigningKeyFile: repo.SigningKeyFile, SigningKeyPassphrase: cfg.SigningKeyPassphrase(), TrustedKeysFile: repo.TrustedKeysFile,
		Timeout: repo.Timeout, Log: log,
	})
	return mirror, reviews, err
}

func openForge(cfg *config.Config, secrets *redact.Secrets, log *slog.Logger) (reviews forge.Forge, token config.Secret, err error) {
	f := cfg.Forge
	if f.Type == config.NoForge {
		return nil, nil, nil
	}
	settings := forge.Config{
		Type: f.Type, URL: f.URL, Repository: f.Repository, Token: cfg.ForgeToken(), Bots: f.Bots, CAFile: f.CAFile,
		Labels: cfg.Drift.Labels, Reviewers: cfg.Drift.Reviewers, Timeout: cfg.Repo.Timeout, Log: log,
	}
	if f.App.ID != "" {
		app := forge.App{ID: f.App.ID, InstallationID: int64(f.App.InstallationID), PrivateKey: cfg.AppPrivateKey(), Minted: secrets.Add}
		if settings.Token, err = forge.AppToken(settings, app); err != nil {
			return nil, nil, err
		}
	}
	reviews, err = forge.New(settings)
	return reviews, settings.Token, err
}

// verifier returns nil if every commit is trusted.
func verifier(cfg *config.Config, mirror *gitsource.Mirror) func(commit string) error {
	if cfg.Repo.TrustedKeysFile == "" {
		return nil
	}
	return mirror.Verify
}
