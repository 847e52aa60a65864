package servers

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// SSH serves one bare repository to one key, from within this process.
type SSH struct {
	URL        string
	PrivateKey []byte // the user's, as in a key file
	KnownHosts []byte // the server's line of a known_hosts file

	dir      string
	listener net.Listener
}

// StartSSH serves the bare repository in dir, under new keys.
func StartSSH(dir string) (*SSH, error) {
	_, userKey, errUser := ed25519.GenerateKey(nil)
	_, hostKey, errHost := ed25519.GenerateKey(nil)
	if err := errors.Join(errUser, errHost); err != nil {
		return nil, err
	}
	user, errUser := ssh.NewSignerFromKey(userKey)
	host, errHost := ssh.NewSignerFromKey(hostKey)
	keyFile, err := ssh.MarshalPrivateKey(userKey, "")
	if err := errors.Join(errUser, errHost, err); err != nil {
		return nil, err
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	s := &SSH{
		URL: "ssh://git@" + address + "/topics.git", PrivateKey: pem.EncodeToMemory(keyFile),
		KnownHosts: []byte(knownhosts.Line([]string{address}, host.PublicKey()) + "\n"), dir: dir, listener: listener,
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.serve(conn, config)
		}
	}()
	return s, nil
}

// Close stops listening.
func (s *SSH) Close() error { return s.listener.Close() }

func (s *SSH) serve(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		if channel, requests, err := offered.Accept(); err == nil {
			go s.runGit(channel, requests)
		}
	}
}

func (s *SSH) runGit(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	request, env := <-requests, os.Environ()
	for ; request != nil && request.Type == "env"; request = <-requests {
		var variable struct{ Name, Value string }
		accepted := ssh.Unmarshal(request.Payload, &variable) == nil && variable.Name == "GIT_PROTOCOL"
		if _ = request.Reply(accepted, nil); accepted {
			env = append(env, variable.Name+"="+variable.Value)
		}
	}
	var payload struct{ Command string }
	if request == nil || ssh.Unmarshal(request.Payload, &payload) != nil {
		return
	}
	service := strings.TrimSuffix(strings.TrimPrefix(payload.Command, "git-"), " '/topics.git'")
	known := service == "upload-pack" || service == "receive-pack"
	if request.Reply(known, nil) != nil || !known {
		return
	}
	cmd := exec.Command("git", service, s.dir)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, channel, channel, channel.Stderr()
	var exit struct{ Status uint32 }
	if cmd.Run() != nil {
		exit.Status = 1
	}
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(exit))
}
