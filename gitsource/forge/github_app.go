package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/go-github/v60/github"

	"topicsync/gitsource/internal/web"
)

const (
	installationTokenLife = time.Hour
	// renewBefore leaves time for a long clone, and for more tries if GitHub is down.
	renewBefore = 15 * time.Minute
	// retryRenewal spaces those tries, each of which may take a whole timeout.
	retryRenewal = time.Minute
)

// App is a GitHub App that is installed on the repository.
type App struct {
	// ID is the App's ID or its client ID.
	ID string
	// InstallationID is looked up if it is zero.
	InstallationID int64
	// PrivateKey returns PEM. It is called at each sign-in.
	PrivateKey func() (string, error)
	// Minted is told of each secret that signing in makes, before it is used.
	Minted func(secret string)
}

// AppToken returns a source of the App's tokens, for Config.Token and for Git.
// They reach the one repository only. It signs in when a token is first needed.
func AppToken(cfg Config, app App) (func() (string, error), error) {
	if cfg.Type != GitHub {
		return nil, errors.New("forge.app is for GitHub only")
	}
	s := &appSession{app: app}
	cfg.Token = s.assertion
	var err error
	if s.client, err = newGitHub(cfg); err != nil {
		return nil, err
	}
	return s.token, nil
}

type appSession struct {
	app    App
	client *githubClient // signed in as the App itself

	mu               sync.Mutex
	current          string
	renewAt, expires time.Time
}

func (s *appSession) token() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now().Round(0) // the wall clock, which also runs while the machine sleeps
	if now.Before(s.renewAt) && now.Before(s.expires) {
		return s.current, nil
	}
	token, life, err := s.mint(context.Background())
	switch {
	case err == nil:
		s.current, s.expires, s.renewAt = token, now.Add(life), now.Add(life-renewBefore)
	case now.Before(s.expires):
		s.renewAt = now.Add(retryRenewal)
	default:
		return "", s.explain(err)
	}
	return s.current, nil
}

func (s *appSession) mint(ctx context.Context) (token string, life time.Duration, err error) {
	c, id := s.client, s.app.InstallationID
	if id == 0 { // each time, since installing the App again changes it
		installation, _, err := c.api.Apps.FindRepositoryInstallation(ctx, c.owner, c.name)
		if err != nil {
			return "", 0, err
		}
		id = installation.GetID()
	}
	minted, response, err := c.api.Apps.CreateInstallationToken(ctx, id, &github.InstallationTokenOptions{Repositories: []string{c.name}})
	if err != nil {
		return "", 0, err
	}
	if minted.GetToken() == "" {
		return "", 0, errors.New("the answer holds no token")
	}
	s.app.Minted(minted.GetToken())
	life = installationTokenLife
	if now, err := http.ParseTime(response.Header.Get("Date")); err == nil && minted.ExpiresAt != nil {
		life = minted.ExpiresAt.Sub(now) // by GitHub's clock
	}
	return minted.GetToken(), life, nil
}

// assertion proves who the App is. GitHub allows it ten minutes, of which a minute at each end is left for clocks that differ.
func (s *appSession) assertion() (string, error) {
	text, err := s.app.PrivateKey()
	if err != nil {
		return "", err
	}
	// A key that was put on one line has \n for its line breaks.
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(strings.ReplaceAll(strings.TrimSpace(text), `\n`, "\n")))
	if err != nil {
		return "", errors.New("forge.app.privateKey is not an RSA private key. Use the .pem file from the App's settings")
	}
	now := time.Now()
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: s.app.ID, IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(9 * time.Minute)),
	}).SignedString(key)
	s.app.Minted(signed)
	return signed, err
}

func (s *appSession) explain(err error) error {
	doing := fmt.Sprintf("signing in to %s as the App %s", s.client.api.BaseURL.Host, s.app.ID)
	refusal, refused := errors.AsType[*github.ErrorResponse](err)
	if !refused {
		return explainFailure(err, doing)
	}
	said := web.Quote(fmt.Sprintf("%d: %s", refusal.Response.StatusCode, refusal.Message))
	switch refusal.Response.StatusCode {
	case http.StatusUnauthorized:
		return fmt.Errorf("%s: check forge.app.id, forge.app.privateKey and this machine's clock (%s)", doing, said)
	case http.StatusNotFound, http.StatusUnprocessableEntity:
		return fmt.Errorf("%s: install the App on %s/%s, and check forge.app.id and forge.app.installationId (%s)", doing, s.client.owner, s.client.name, said)
	}
	return fmt.Errorf("%s: the forge answered %s", doing, said)
}
