package integration

import (
	"errors"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"topicsync/integration/internal/scenario"
)

// newSigningKey returns the file of an SSH private key, and its public key.
func newSigningKey(t *testing.T, s *scenario.Scenario, passphrase string) (file, public string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "key")
	s.Must(exec.Command("ssh-keygen", "-q", "-a", "1", "-t", "ed25519", "-N", passphrase, "-f", file).Run())
	line, err := os.ReadFile(file + ".pub")
	s.Must(err)
	return file, string(line)
}

func TestOnlyATrustedHeadIsApplied(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders := s.Topic("orders")
	personsKey, person := newSigningKey(t, s, "")
	newcomersKey, newcomer := newSigningKey(t, s, "")
	botsKey, bot := newSigningKey(t, s, "a passphrase")
	trusted := filepath.Join(t.TempDir(), "allowed_signers")
	trust := func(keys ...string) {
		s.Must(os.WriteFile(trusted, []byte("*@example.com "+strings.Join(keys, "*@example.com ")), 0o600))
	}
	trust(person, bot)
	s.Configure("repo.trustedKeysFile", trusted)
	s.Configure("repo.signingKeyFile", botsKey)
	s.Configure("repo.signingKeyPassphrase", "a passphrase")
	s.Configure("repo.committer.email", "bot@example.com")
	s.Repo.Git("config", "gpg.format", "ssh")
	s.Repo.Git("config", "gpg.ssh.allowedSignersFile", trusted)

	s.Repo.Commit(orders.Definition(retaining("3d")))
	expectError(t, s.SyncFailing().ExpectNoWrites(), "is not signed")

	s.Repo.Git("config", "commit.gpgSign", "true")
	s.Repo.Git("config", "user.signingKey", personsKey)
	s.Repo.Commit(orders.Definition(weekly))
	s.Sync().Expect(orders, "in-sync", "create")
	s.Repo.Git("fetch", "origin")
	ours := slices.Collect(maps.Values(s.Repo.Branches("topicsync/")))
	if len(ours) == 0 {
		t.Fatal("no record was pushed")
	}
	s.Repo.Git(append([]string{"verify-commit"}, ours...)...)

	s.Repo.Git("config", "user.signingKey", newcomersKey)
	s.Repo.Commit(orders.Definition(retaining("30d")))
	expectError(t, s.SyncFailing().ExpectNoWrites(), "not trusted")
	orders.ExpectConfig("retention.ms", days7)

	trust(person, bot, newcomer)
	s.Sync().Expect(orders, "in-sync", "update")
	orders.ExpectConfig("retention.ms", days30)
}

func TestGiteaVerifiesOurCommits(t *testing.T) {
	s := scenario.New(t)
	asBot := callGitea(t, s.Gitea, s.Gitea.Bot)
	var account struct{ Email string }
	asBot(http.MethodGet, "/user", nil, &account)
	key, err := openpgp.NewEntity("topicsync", "", account.Email, &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	s.Must(err)
	var public, private strings.Builder
	publicBlock, err := armor.Encode(&public, openpgp.PublicKeyType, nil)
	s.Must(err)
	s.Must(errors.Join(key.Serialize(publicBlock), publicBlock.Close(), key.SerializePrivate(&private, nil)))
	asBot(http.MethodPost, "/user/gpg_keys", map[string]string{"armored_public_key": public.String()}, nil)
	file := filepath.Join(t.TempDir(), "key.gpg")
	s.Must(os.WriteFile(file, []byte(private.String()), 0o600))
	s.Configure("repo.signingKeyFile", file)
	s.Configure("repo.committer.email", account.Email)

	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly))
	pull := propose(t, s, orders, days30)
	var head struct {
		Commit struct {
			Verification struct {
				Verified bool
				Reason   string
			}
		}
	}
	asBot(http.MethodGet, "/repos/"+s.Gitea.Reviewer.Name+"/"+s.ID+"/git/commits/"+s.Repo.Branches("")[pull.Head.Branch], nil, &head)
	if !head.Commit.Verification.Verified {
		t.Errorf("Gitea does not verify the commit: %s", head.Commit.Verification.Reason)
	}

	// The branch is still taken for ours, so it follows the value.
	propose(t, s, orders, days20).ExpectChanges(retentionEdit("7d", "20d")...)
}
