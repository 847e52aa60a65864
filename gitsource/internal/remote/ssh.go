package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

type sshDialer struct {
	user, address, path     string
	keyFile, knownHostsFile string
	passphrase              func() (string, error)
	// identityFiles are the keys that ssh_config names. They may go before the agent's others.
	identityFiles   []string
	identitiesFirst bool
}

func newSSHDialer(u *url.URL, user *url.Userinfo, cfg Config) *sshDialer {
	path := u.Path
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	settings := readSSHConfig(u.Hostname(), cmp.Or(user.Username(), cfg.Username), u.Port())
	return &sshDialer{
		user: settings.user(), address: net.JoinHostPort(settings.host(), settings.port()), path: path,
		identityFiles: settings.keyFiles(), identitiesFirst: strings.EqualFold(settings.values["identitiesonly"], "yes"),
		keyFile: cfg.SSHKeyFile, knownHostsFile: cfg.KnownHostsFile, passphrase: cfg.SSHKeyPassphrase,
	}
}

func (*sshDialer) closeIdle() {}

func (d *sshDialer) dial(ctx context.Context, service string) (connection, error) {
	config, err := d.clientConfig(ctx)
	if err != nil {
		return nil, err
	}
	socket, err := dialUntilDone(ctx, "tcp", d.address)
	if err != nil {
		return nil, err
	}
	conn, channels, requests, err := ssh.NewClientConn(socket, d.address, config)
	if err != nil {
		return nil, d.explainHandshake(err)
	}
	quotedPath := "'" + strings.NewReplacer(`'`, `'\''`, `!`, `'\!'`).Replace(d.path) + "'"
	return startCommand(ssh.NewClient(conn, channels, requests), service, quotedPath)
}

// dialUntilDone returns a socket that closes when ctx ends, which is the only
// way to interrupt an SSH handshake.
func dialUntilDone(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	return socket, nil
}

func startCommand(client *ssh.Client, service, path string) (connection, error) {
	session, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	stderr := new(remarks)
	session.Stderr = stderr
	stdin, err := session.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := session.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if service == uploadPack {
		// Setenv would spend a round trip on a refusal that changes nothing.
		if _, err := session.SendRequest("env", false, ssh.Marshal(struct{ Name, Value string }{"GIT_PROTOCOL", askForV2})); err != nil {
			return nil, err
		}
	}
	if err := session.Start(service + " " + path); err != nil {
		return nil, err
	}
	return &stream{stdin: stdin, stdout: bufio.NewReader(stdout), stderr: stderr, wait: func() {
		_ = session.Wait()
		_ = client.Close()
	}}, nil
}

func (d *sshDialer) clientConfig(ctx context.Context) (*ssh.ClientConfig, error) {
	var files []string
	if d.knownHostsFile != "" {
		files = []string{d.knownHostsFile}
	}
	hosts, err := gitssh.NewKnownHostsDb(files...)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s. Set repo.knownHostsFile to a file with the server's key, as ssh-keyscan prints it: %w",
			cmp.Or(d.knownHostsFile, "known_hosts"), err)
	}
	keys, err := d.keys(ctx)
	if err != nil {
		return nil, err
	}
	return &ssh.ClientConfig{
		User:            d.user,
		Auth:            []ssh.AuthMethod{ssh.PublicKeys(keys...)},
		HostKeyCallback: hosts.HostKeyCallback(),
		// Otherwise the server may pick a kind of key that the file lacks, which reads as a mismatch.
		HostKeyAlgorithms: hosts.HostKeyAlgorithms(d.address),
	}, nil
}

func (d *sshDialer) explainHandshake(err error) error {
	file := cmp.Or(d.knownHostsFile, "known_hosts")
	var hostKey *knownhosts.KeyError
	switch {
	case errors.As(err, &hostKey) && len(hostKey.Want) == 0:
		return fmt.Errorf("%s is not in %s. Check its key and add it, as ssh-keyscan prints it", d.address, file)
	case hostKey != nil:
		return fmt.Errorf("the host key of %s differs from the one in %s. Find out why before you replace it", d.address, file)
	case strings.Contains(err.Error(), "unable to authenticate"):
		return fmt.Errorf("the server refused the SSH key. Add it to the repository, with write access: %w", err)
	}
	return err
}
