package integration

import (
	"net/http"
	"testing"

	"topicsync/gitsource/forge/forgetest"
	"topicsync/integration/internal/scenario"
)

func TestAppSignsInToGitAndTheAPIOnGitHubFake(t *testing.T) {
	fake := forgetest.NewGitHub(t)
	s := scenario.New(t, scenario.OnGitHub(fake))
	s.Configure("repo", map[string]any{"url": s.Repo.URL}) // with no token
	s.Setenv("APP_KEY", forgetest.AppKey())
	s.Configure("forge.app", map[string]any{"id": forgetest.AppID, "privateKey": "${APP_KEY}"})
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly))

	orders.Set("retention.ms", days3)
	s.Sync().Expect(orders, "drifted", "none")
	var pull struct{ User struct{ Login string } }
	if fake.Site().Call(t, http.MethodGet, "pulls/1", nil, &pull); pull.User.Login != "tidy[bot]" {
		t.Errorf("the pull request is by %q", pull.User.Login)
	}

	s.Configure("forge.app.installationId", forgetest.InstallationID+1)
	expectError(t, s.SyncFailing().ExpectNoBrokerWrites(), "install the App")
}
