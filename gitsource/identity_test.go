package gitsource_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"topicsync/gitsource"
	"topicsync/gitsource/internal/gittest"
)

// A signingKey is made by the tool that people use, and comes with the settings for git to use it.
type signingKey struct {
	file, public string
	settings     []string
}

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).Output()
	if err != nil {
		t.Fatalf("%s %q: %v", program, args, err)
	}
	return string(out)
}

func saved(t *testing.T, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return file
}

func newSSHKey(t *testing.T, kind, passphrase string) signingKey {
	file := filepath.Join(t.TempDir(), "key")
	output(t, "ssh-keygen", "-q", "-a", "1", "-t", kind, "-N", passphrase, "-f", file)
	public := output(t, "ssh-keygen", "-y", "-P", passphrase, "-f", file)
	return signingKey{file, public, []string{
		"-c", "gpg.format=ssh", "-c", "user.signingKey=" + file, "-c", "gpg.ssh.allowedSignersFile=" + saved(t, "bot@example.com "+public),
	}}
}

func newOpenPGPKey(t *testing.T, passphrase string) signingKey {
	home, err := os.MkdirTemp("", "gpg") // short, for the agent's socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		output(t, "gpgconf", "--homedir", home, "--kill", "gpg-agent")
		_ = os.RemoveAll(home)
	})
	gpg := saved(t, "#!/bin/sh\nexec gpg --homedir '"+home+"' --batch --pinentry-mode loopback --passphrase '"+passphrase+"' \"$@\"\n")
	output(t, gpg, "--quick-generate-key", "bot@example.com", "ed25519", "sign")
	return signingKey{
		saved(t, output(t, gpg, "--armor", "--export-secret-keys")), output(t, gpg, "--armor", "--export"),
		[]string{"-c", "gpg.program=" + gpg, "-c", "user.signingKey=bot@example.com"},
	}
}

func (k signingKey) git(repo *gittest.Repository, args ...string) string {
	return repo.Git(append(k.settings, args...)...)
}

func openOn(t *testing.T, repo *gittest.Repository, cfg gitsource.Config) *gitsource.Mirror {
	t.Helper()
	cfg.URL, cfg.CacheDir = repo.Dir, t.TempDir()
	mirror, err := gitsource.Open(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = mirror.Close() })
	if _, err := mirror.Fetch(t.Context()); err != nil {
		t.Fatal(err)
	}
	return mirror
}

func pushOne(t *testing.T, mirror *gitsource.Mirror, branch string) string {
	t.Helper()
	commit, err := mirror.Write(gitsource.Draft{Message: "Record\n", Files: map[string][]byte{"a": {'a'}}})
	if err == nil {
		err = mirror.Push(t.Context(), branch, "", commit)
	}
	if err != nil {
		t.Fatal(err)
	}
	return commit
}

func expectFailure(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func fixed(secret string) func() (string, error) {
	return func() (string, error) { return secret, nil }
}

func TestGitVerifiesOurSignatures(t *testing.T) {
	for name, key := range map[string]signingKey{
		"ed25519": newSSHKey(t, "ed25519", ""), "locked ecdsa": newSSHKey(t, "ecdsa", "open"), "rsa": newSSHKey(t, "rsa", ""),
		"openpgp": newOpenPGPKey(t, ""), "locked openpgp": newOpenPGPKey(t, "open"),
	} {
		t.Run(name, func(t *testing.T) {
			repo := gittest.New(t)
			cfg := gitsource.Config{SigningKeyFile: key.file, CommitterEmail: "bot@example.com", TrustedKeysFile: saved(t, key.public), CacheDir: t.TempDir()}
			if strings.HasPrefix(name, "locked") {
				_, err := gitsource.Open(cfg)
				expectFailure(t, err, "the key is locked")
				cfg.SigningKeyPassphrase = fixed("wrong")
				_, err = gitsource.Open(cfg)
				expectFailure(t, err, "does not unlock")
				cfg.SigningKeyPassphrase = fixed("open")
			}
			mirror := openOn(t, repo, cfg)
			id := pushOne(t, mirror, "topicsync/state")
			key.git(repo, "verify-commit", id)
			repo.Git("fsck", "--strict")
			expectFailure(t, mirror.Verify(id), "")
			if commit, err := mirror.Commit(id); err != nil || !commit.Ours || commit.Author != "topicsync <bot@example.com>" {
				t.Error(commit, err)
			}

			cfg.SigningKeyFile = cfg.TrustedKeysFile
			_, err := gitsource.Open(cfg)
			expectFailure(t, err, "holds no private key")
		})
	}
}

func TestVerify(t *testing.T) {
	repo := gittest.New(t)
	unsigned := repo.Commit("main", map[string]string{"a": "a"})
	sshKey, pgpKey, otherPGP := newSSHKey(t, "ed25519", ""), newOpenPGPKey(t, ""), newOpenPGPKey(t, "")
	bySSH := sshKey.git(repo, "commit-tree", "-S", "-m", "Signed", "main^{tree}")
	byPGP := pgpKey.git(repo, "commit-tree", "-S", "-m", "Signed", "main^{tree}")
	alter := func(id string) string {
		return repo.Pipe(strings.Replace(repo.Git("cat-file", "commit", id), "Signed", "Altered", 1)+"\n", "hash-object", "-w", "-t", "commit", "--stdin")
	}
	alteredSSH, alteredPGP := alter(bySSH), alter(byPGP)
	for _, id := range []string{bySSH, byPGP, alteredSSH, alteredPGP} {
		repo.Git("branch", "topicsync/"+id[:8], id)
	}
	file := saved(t, "")
	mirror := openOn(t, repo, gitsource.Config{TrustedKeysFile: file})
	all := "# The team\n" + otherPGP.public + sshKey.public + "\n" + pgpKey.public
	untidy := "\uFEFF" + strings.ReplaceAll(all, "\n", "\r\n  ")

	for _, c := range []struct{ name, keys, commit, want string }{
		{"ssh", all, bySSH, ""},
		{"second openpgp key", all, byPGP, ""},
		{"untidy file, ssh", untidy, bySSH, ""},
		{"untidy file, openpgp", untidy, byPGP, ""},
		{"unsigned", all, unsigned, "is not signed"},
		{"altered ssh", all, alteredSSH, "does not match"},
		{"altered openpgp", all, alteredPGP, "does not match"},
		{"empty file", "", bySSH, "not trusted"},
		{"other openpgp key", otherPGP.public, byPGP, "not trusted"},
		{"other ssh key", newSSHKey(t, "ed25519", "").public, bySSH, "not trusted"},
		{"principals", "a@example.com,b@example.com " + sshKey.public, bySSH, ""},
		{"options", `a@example.com namespaces="file,git",valid-after="20000101" ` + sshKey.public, bySSH, ""},
		{"other namespace", `a@example.com namespaces="file" ` + sshKey.public, bySSH, "not trusted"},
		{"excluded namespace", `a@example.com namespaces="*,!git" ` + sshKey.public, bySSH, "not trusted"},
		{"expired", `a@example.com valid-before="20000101Z" ` + sshKey.public, bySSH, "not trusted"},
		{"not yet valid", `a@example.com valid-after="29990101" ` + sshKey.public, bySSH, "not trusted"},
		{"bad time", `a@example.com valid-before="soon" ` + sshKey.public, bySSH, file + `:1: "soon" is not a time`},
		{"authority", "*@example.com cert-authority " + sshKey.public, bySSH, file + ":1: cert-authority"},
		{"stray line", sshKey.public + "hello\n", bySSH, file + ":2: this is not a public key"},
		{"cut block", pgpKey.public[:100], byPGP, file + ":1: this OpenPGP key is unreadable"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if err := os.WriteFile(file, []byte(c.keys), 0o600); err != nil {
				t.Fatal(err)
			}
			expectFailure(t, mirror.Verify(c.commit), c.want)
		})
	}
}

func TestOursWhenAPersonSharesTheCommitter(t *testing.T) {
	repo := gittest.New(t)
	person := repo.Commit("main", map[string]string{"a": "a"})
	byDefault := pushOne(t, openOn(t, repo, gitsource.Config{}), "topicsync/default")
	byEarlier := pushOne(t, openOn(t, repo, gitsource.Config{CommitterEmail: "earlier@example.com"}), "topicsync/earlier")
	shared := gitsource.Config{CommitterName: "reviewer", CommitterEmail: "reviewer@example.com"}
	byShared := pushOne(t, openOn(t, repo, shared), "topicsync/shared")

	work := t.TempDir()
	repo.Git("worktree", "add", "-b", "topicsync/amended", work, byShared)
	repo.Git("-C", work, "mv", "a", "b")
	repo.Git("-C", work, "commit", "--amend", "--no-edit")

	mirror := openOn(t, repo, shared)
	for id, want := range map[string]bool{byDefault: true, byEarlier: true, byShared: true, person: false, repo.Tip("topicsync/amended"): false} {
		if commit, err := mirror.Commit(id); err != nil || commit.Ours != want {
			t.Errorf("%+v, %v; want Ours to be %t", commit, err, want)
		}
	}
}
