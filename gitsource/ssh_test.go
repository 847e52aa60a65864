package gitsource

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"topicsync/gitsource/internal/gittest"
)

func tempFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func newKey(t *testing.T) (ed25519.PrivateKey, ssh.Signer) {
	_, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	must(t, err)
	return key, signer
}

func keyFile(t *testing.T, key ed25519.PrivateKey) string {
	block, err := ssh.MarshalPrivateKey(key, "")
	must(t, err)
	return tempFile(t, pem.EncodeToMemory(block))
}

func knownHostsFile(t *testing.T, address string, host ssh.Signer) string {
	return tempFile(t, []byte(knownhosts.Line([]string{address}, host.PublicKey())+"\n"))
}

func listen(t *testing.T, network, address string, handle func(net.Conn)) string {
	listener, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func startAgent(t *testing.T, keys ...ed25519.PrivateKey) {
	keyring := agent.NewKeyring()
	for _, key := range keys {
		must(t, keyring.Add(agent.AddedKey{PrivateKey: key}))
	}
	dir, err := os.MkdirTemp("", "agent") // a test's own folder can be too long for a socket's name
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	t.Setenv("SSH_AUTH_SOCK", listen(t, "unix", filepath.Join(dir, "a"), func(conn net.Conn) { _ = agent.ServeAgent(keyring, conn) }))
}

type sshServer struct {
	config  Config
	address string
	userKey ed25519.PrivateKey
}

// serveSSH offers an ECDSA host key too, which clients prefer and known_hosts lacks.
// Like sshd, it passes on only the variables that it is told to accept.
func serveSSH(t *testing.T, repo *gittest.Repository, accepted ...string) sshServer {
	userKey, user := newKey(t)
	_, host := newKey(t)
	ecdsaKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	preferred, err := ssh.NewSignerFromKey(ecdsaKey)
	must(t, err)
	config := &ssh.ServerConfig{PublicKeyCallback: func(meta ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if meta.User() != "git" || ssh.FingerprintSHA256(key) != ssh.FingerprintSHA256(user.PublicKey()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(preferred)
	config.AddHostKey(host)
	address := listen(t, "tcp", "127.0.0.1:0", func(conn net.Conn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for offered := range channels {
			runGitService(offered, repo.Dir, accepted)
		}
	})
	return sshServer{address: address, userKey: userKey, config: Config{
		URL: "ssh://git@" + address + "/topics.git", SSHKeyFile: keyFile(t, userKey), KnownHostsFile: knownHostsFile(t, address, host),
	}}
}

func runGitService(offered ssh.NewChannel, dir string, accepted []string) {
	channel, requests, err := offered.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	request, env := <-requests, os.Environ()
	for ; request != nil && request.Type == "env"; request = <-requests {
		var variable struct{ Name, Value string }
		accepts := ssh.Unmarshal(request.Payload, &variable) == nil && slices.Contains(accepted, variable.Name)
		if _ = request.Reply(accepts, nil); accepts {
			env = append(env, variable.Name+"="+variable.Value)
		}
	}
	var payload struct{ Command string }
	if request == nil || ssh.Unmarshal(request.Payload, &payload) != nil {
		return
	}
	_ = request.Reply(true, nil)
	service, known := strings.CutSuffix(strings.TrimPrefix(payload.Command, "git-"), " '/topics.git'")
	if !known {
		_, _ = io.WriteString(channel.Stderr(), "Repository not found.\n")
		return
	}
	cmd := exec.Command("git", service, dir)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, channel, channel, channel.Stderr()
	_ = cmd.Run()
	_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
}

func TestSSHFailures(t *testing.T) {
	s := serveSSH(t, seeded(t))
	strangerKey, stranger := newKey(t)
	silent := listen(t, "tcp", "127.0.0.1:0", func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	for want, change := range map[string]func(*Config){
		"differs from":         func(c *Config) { c.KnownHostsFile = knownHostsFile(t, s.address, stranger) },
		"is not in":            func(c *Config) { c.KnownHostsFile = tempFile(t, nil) },
		"repo.knownHostsFile":  func(c *Config) { c.KnownHostsFile += "-missing" },
		"refused the SSH key":  func(c *Config) { c.SSHKeyFile = keyFile(t, strangerKey) },
		"Repository not found": func(c *Config) { c.URL += "-missing" },
		"timed out":            func(c *Config) { c.URL, c.Timeout = "ssh://"+silent+"/topics.git", 100*time.Millisecond },
	} {
		cfg := s.config
		change(&cfg)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		_, err := open(t, cfg).Fetch(ctx)
		cancel()
		wantError(t, err, want)
	}
}

func TestSSHPassphraseAndAgent(t *testing.T) {
	s := serveSSH(t, seeded(t))
	block, err := ssh.MarshalPrivateKeyWithPassphrase(s.userKey, "", []byte(secret))
	must(t, err)
	cfg := s.config
	cfg.SSHKeyFile = tempFile(t, pem.EncodeToMemory(block))
	_, err = open(t, cfg).Fetch(t.Context())
	wantError(t, err, "passphrase")
	cfg.SSHKeyPassphrase = func() (string, error) { return secret, nil }
	fetch(t, open(t, cfg))

	startAgent(t, s.userKey)
	cfg.SSHKeyFile = ""
	fetch(t, open(t, cfg))
}

func TestSSHConfigNamesTheKey(t *testing.T) {
	s, home := serveSSH(t, seeded(t)), t.TempDir()
	host, _, err := net.SplitHostPort(s.address)
	must(t, err)
	t.Setenv("HOME", home)
	must(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
	put := func(name string, content []byte) {
		must(t, os.WriteFile(filepath.Join(home, ".ssh", name), content, 0o600))
	}
	putKey := func(name string, key ed25519.PrivateKey, passphrase string) {
		block, err := ssh.MarshalPrivateKey(key, "")
		if passphrase != "" {
			block, err = ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
		}
		must(t, err)
		put(name, pem.EncodeToMemory(block))
	}
	stranger, _ := newKey(t)
	putKey(host+".key", s.userKey, "")
	putKey("locked", s.userKey, secret)
	putKey("stranger", stranger, "")
	// The server hangs up after six keys.
	var crowd []ed25519.PrivateKey
	for range 7 {
		key, _ := newKey(t)
		crowd = append(crowd, key)
	}
	for name, c := range map[string]struct {
		settings, keyFile, problem string
		agent                      []ed25519.PrivateKey
	}{
		"a file":                   {settings: "IdentityFile ~/.ssh/missing\nIdentityFile ~/.ssh/stranger\nIdentityFile %d/.ssh/%h.key"},
		"a file, not the agent":    {settings: "IdentityFile ~/.ssh/%h.key\nIdentitiesOnly yes", agent: crowd},
		"the agent, not the file":  {settings: "IdentityFile ~/.ssh/stranger", agent: []ed25519.PrivateKey{s.userKey}},
		"unlocked in the agent":    {settings: "IdentityFile ~/.ssh/locked", agent: append(crowd, s.userKey)},
		"locked":                   {settings: "IdentityFile ~/.ssh/locked", problem: "passphrase"},
		"repo.sshKeyFile":          {settings: "IdentityFile ~/.ssh/stranger\nIdentitiesOnly yes", keyFile: s.config.SSHKeyFile},
		"repo.sshKeyFile, or none": {settings: "IdentityFile ~/.ssh/%h.key", keyFile: keyFile(t, stranger), problem: "refused the SSH key"},
		"no key":                   {problem: "there is no SSH key"},
	} {
		t.Run(name, func(t *testing.T) {
			put("config", []byte("Match host "+host+"\n"+c.settings+"\n"))
			t.Setenv("SSH_AUTH_SOCK", "")
			if c.agent != nil {
				startAgent(t, c.agent...)
			}
			cfg := s.config
			cfg.SSHKeyFile = c.keyFile
			if _, err := open(t, cfg).Fetch(t.Context()); c.problem != "" {
				wantError(t, err, c.problem)
			} else {
				must(t, err)
			}
		})
	}
}
