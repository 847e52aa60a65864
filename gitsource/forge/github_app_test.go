package forge_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"topicsync/gitsource/forge"
	"topicsync/gitsource/forge/forgetest"
)

func signIn(t *testing.T, fake *forgetest.GitHub, change func(*forge.App)) (token func() (string, error), secrets *[]string) {
	t.Helper()
	secrets = new([]string)
	app := forge.App{
		ID: forgetest.AppID, PrivateKey: func() (string, error) { return forgetest.AppKey(), nil },
		Minted: func(secret string) { *secrets = append(*secrets, secret) },
	}
	change(&app)
	token, err := forge.AppToken(fake.Site().Config(""), app)
	must(t, err)
	return token, secrets
}

func TestAppRenewsItsToken(t *testing.T) {
	t.Parallel()
	fake := forgetest.NewGitHub(t)
	source, secrets := signIn(t, fake, func(*forge.App) {})
	token := func() string {
		t.Helper()
		token, err := source()
		if must(t, err); !slices.Contains(*secrets, token) {
			t.Error("the token was not announced")
		}
		return token
	}
	fake.SetTokenLife(5 * time.Minute)
	ending := token()
	fake.SetTokenLife(time.Hour)
	if fresh := token(); fresh == ending || token() != fresh {
		t.Error("want a token near its end replaced, and a fresh one kept")
	}
	wantStatuses(t, fake, 200, 201, 200, 201)
}

func TestAppKeepsItsTokenWhileRenewalFails(t *testing.T) {
	t.Parallel()
	fake := forgetest.NewGitHub(t)
	source, _ := signIn(t, fake, func(app *forge.App) { app.InstallationID = forgetest.InstallationID })
	fake.SetTokenLife(0)
	_, err := source()
	wantError(t, err, "503")
	fake.SetTokenLife(5 * time.Minute)
	first, err := source()
	must(t, err)
	fake.SetTokenLife(0)
	for range 2 {
		if token, err := source(); token != first || err != nil {
			t.Error(token, err)
		}
	}
	wantStatuses(t, fake, 503, 201, 503)
}

func TestAppSetUpErrors(t *testing.T) {
	t.Parallel()
	fake := forgetest.NewGitHub(t)
	key := func(text string) func(*forge.App) {
		return func(app *forge.App) { app.PrivateKey = func() (string, error) { return text, nil } }
	}
	for want, change := range map[string]func(*forge.App){
		"check forge.app.id":             func(app *forge.App) { app.ID = "1" },
		"install the App on acme/topics": func(app *forge.App) { app.InstallationID = 1 },
		"is not an RSA private key":      key("ssh-ed25519 AAAA"),
	} {
		source, _ := signIn(t, fake, change)
		_, err := source()
		wantError(t, err, want)
	}
	for _, lineBreak := range []string{`\n`, "\r\n"} {
		source, _ := signIn(t, fake, key(strings.ReplaceAll(forgetest.AppKey(), "\n", lineBreak)))
		_, err := source()
		must(t, err)
	}
}

func TestInstallationEditsOnlyItsOwnComment(t *testing.T) {
	fake, f := withPull(t, forgetest.AppToken)
	site := fake.Site()
	must(t, f.Comment(t.Context(), 1, "plan", "one"))
	copied := site.Comments(t, 1)[0]
	site.Comment(t, 1, copied)

	must(t, connect(t, site.Config(forgetest.AppToken)).Comment(t.Context(), 1, "plan", "two"))
	if got := site.Comments(t, 1); len(got) != 2 || !strings.HasSuffix(got[0], "two") || got[1] != copied {
		t.Errorf("comments: %q", got)
	}
}

func TestTeamsAreAskedToReview(t *testing.T) {
	t.Parallel()
	site := forgetest.NewGitHub(t).Site()
	pushFirst(t, site)
	cfg := site.Config(site.BotToken)
	cfg.Reviewers = []string{"bot", "@acme/platform", "reviewer"}
	_, err := connect(t, cfg).Create(t.Context(), forge.Draft{Branch: "topicsync/a", Base: "main", Title: "Title"})
	must(t, err)
	if _, got := site.Routing(t, 1); !slices.Equal(got, []string{"reviewer", "team platform"}) {
		t.Error(got)
	}
}
