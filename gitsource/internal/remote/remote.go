// Package remote speaks Git's pack protocol to one repository, over HTTP, over
// SSH or on this machine. It fetches in version 2 where the server can, and else
// in version 0. go-git has only the latter, and connections that cannot all be interrupted.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// Config says where a repository is and how to sign in to it.
type Config struct {
	URL                        string
	Username                   string
	Password                   func() (string, error)
	SSHKeyFile, KnownHostsFile string
	SSHKeyPassphrase           func() (string, error)
	CAFile                     string
	// Timeout is how long the server may stay silent.
	Timeout time.Duration
}

// Remote is one repository. It is safe for concurrent use.
type Remote struct {
	address string
	dialer  dialer
	timeout time.Duration
	habits  atomic.Uint32
}

// A dialer starts one of Git's services. The connection breaks when ctx ends.
type dialer interface {
	dial(ctx context.Context, service string) (connection, error)
	closeIdle()
}

// askForV2 is how a client offers version 2. A server that lacks it answers in version 0.
const askForV2 = "version=2"

// A connection carries an advertisement, then requests and their replies.
type connection interface {
	advertisement() io.Reader
	exchange(request []byte, v2, last bool) (io.Reader, error)
	// spent says that it takes no more requests, since the last has gone.
	spent() bool
	// complaint ends the connection and returns what the server said beside the protocol.
	complaint() string
	// secrets lists what must be kept out of errors.
	secrets() []string
	close()
}

var (
	scpStyle = regexp.MustCompile(`^(?:([^/]+)@)?(\[[^\]/]+\]|[^@:/\\]{2,}):(.+)$`)

	// The address is left out, since a password in it could not be told from the rest.
	errBadURL = errors.New("repo.url is not a valid address. Use https://host/path, ssh://user@host/path, " +
		"user@host:path or a local path, and give credentials as repo.token")
)

// New checks the configuration. It does not use the network.
func New(cfg Config) (*Remote, error) {
	u, err := parseAddress(strings.TrimSpace(cfg.URL))
	if err != nil {
		return nil, err
	}
	user := u.User
	u.User = nil
	r := &Remote{address: u.String(), timeout: cfg.Timeout}
	switch u.Scheme {
	case "http", "https":
		r.dialer, err = newHTTPDialer(u, user, cfg)
	case "ssh", "git+ssh":
		r.address = "ssh://" + u.Host + "/" + strings.TrimPrefix(u.Path, "/")
		r.dialer = newSSHDialer(u, user, cfg)
	case "file":
		r.address, err = filepath.Abs(u.Path)
		r.dialer = localDialer{path: r.address}
	default:
		err = errBadURL
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

func parseAddress(address string) (*url.URL, error) {
	if address == "" {
		return nil, errors.New("repo.url is empty")
	}
	if !strings.Contains(address, "://") {
		return parseShortAddress(address)
	}
	u, err := url.Parse(address)
	switch {
	case err != nil, u.RawQuery != "", u.Fragment != "":
		return nil, errBadURL
	case u.Scheme == "file":
		if u.Host != "" && u.Host != "localhost" {
			return nil, errBadURL
		}
	case u.Host == "", strings.Contains(u.EscapedPath(), "@"): // a password with a slash in it
		return nil, errBadURL
	}
	return u, nil
}

func parseShortAddress(address string) (*url.URL, error) {
	parts := scpStyle.FindStringSubmatch(address)
	if parts == nil {
		return &url.URL{Scheme: "file", Path: address}, nil
	}
	if strings.Contains(parts[1], ":") || strings.Contains(parts[3], "@") { // credentials, and no scheme
		return nil, errBadURL
	}
	return &url.URL{Scheme: "ssh", User: url.User(parts[1]), Host: parts[2], Path: parts[3]}, nil
}

// String returns the address, without credentials.
func (r *Remote) String() string { return r.address }

// Close drops idle connections.
func (r *Remote) Close() { r.dialer.closeIdle() }

// readSecret returns "" if there is no source.
func readSecret(source func() (string, error), name string) (string, error) {
	if source == nil {
		return "", nil
	}
	secret, err := source()
	if err != nil {
		return "", fmt.Errorf("reading the %s: %w", name, err)
	}
	return secret, nil
}
