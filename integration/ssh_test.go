package integration

import (
	"os"
	"path/filepath"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

func TestSyncOverSSH(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	server, err := servers.StartSSH(s.Repo.URL)
	s.Must(err)
	t.Cleanup(func() { s.Must(server.Close()) })
	key, knownHosts := filepath.Join(t.TempDir(), "key"), filepath.Join(t.TempDir(), "known_hosts")
	s.Must(os.WriteFile(key, server.PrivateKey, 0o600))
	s.Must(os.WriteFile(knownHosts, nil, 0o600))
	s.Configure("repo.url", server.URL)
	s.Configure("repo.sshKeyFile", key)
	s.Configure("repo.knownHostsFile", knownHosts)
	s.Configure("forge.type", "none")
	orders := s.Topic("orders")
	s.Repo.Commit(orders.Definition(weekly))

	expectError(t, s.SyncFailing().ExpectNoWrites(), knownHosts)

	s.Must(os.WriteFile(knownHosts, server.KnownHosts, 0o600))
	s.Sync().Expect(orders, "in-sync", "create")
	proposeBranch(t, s, orders, days3)
	s.Sync().ExpectNoWrites()
}
