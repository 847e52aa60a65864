package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"topicsync/gitsource/internal/web"
)

// tokenUser returns the name that goes with a token. Bitbucket wants one beside its
// access tokens, and GitHub beside an App's. Otherwise GitHub, Gitea and GitLab take any.
func tokenUser(home *url.URL) string {
	if strings.EqualFold(home.Hostname(), "bitbucket.org") {
		return "x-token-auth"
	}
	return "x-access-token"
}

type httpDialer struct {
	home      *url.URL
	username  string
	password  func() (string, error)
	transport *http.Transport
}

func newHTTPDialer(home *url.URL, user *url.Userinfo, cfg Config) (*httpDialer, error) {
	transport, err := web.NewTransport(cfg.CAFile)
	if err != nil {
		return nil, err
	}
	name, password := user.Username(), cfg.Password
	if password == nil && user != nil {
		secret, _ := user.Password()
		if secret == "" { // https://TOKEN@host
			name, secret = "", name
		}
		password = func() (string, error) { return secret, nil }
	}
	return &httpDialer{home, cmp.Or(cfg.Username, name, tokenUser(home)), password, transport}, nil
}

func (d *httpDialer) closeIdle() { d.transport.CloseIdleConnections() }

func (d *httpDialer) at(path string) string {
	return strings.TrimRight(d.home.String(), "/") + "/" + path
}

func (d *httpDialer) prepare(ctx context.Context, service string) (*httpConnection, error) {
	password, err := readSecret(d.password, "repository's token or password")
	return &httpConnection{ctx: ctx, dialer: d, service: service, target: d.at(service), password: password}, err
}

func (d *httpDialer) dial(ctx context.Context, service string) (connection, error) {
	c, err := d.prepare(ctx, service)
	if err != nil {
		return nil, err
	}
	if err := c.send(http.MethodGet, d.at("info/refs?service="+service), nil, "advertisement", service == uploadPack); err != nil {
		return nil, errors.New(web.Quote(err.Error(), c.secrets()...))
	}
	// The advertisement may have been redirected, as for a renamed repository.
	if last := c.response.Request; last.Response != nil {
		target := *last.URL
		target.Path = strings.TrimSuffix(target.Path, "info/refs") + service
		target.RawPath, target.RawQuery = "", ""
		c.target = target.String()
	}
	return c, nil
}

type httpConnection struct {
	ctx             context.Context
	dialer          *httpDialer
	service, target string
	password        string
	response        *http.Response
}

func (c *httpConnection) advertisement() io.Reader { return c.response.Body }

func (c *httpConnection) exchange(request []byte, v2, _ bool) (io.Reader, error) {
	c.close()
	if err := c.send(http.MethodPost, c.target, request, "result", v2); err != nil {
		return nil, err
	}
	return c.response.Body, nil
}

func (c *httpConnection) spent() bool { return false }

func (c *httpConnection) send(method, target string, body []byte, replyKind string, v2 bool) error {
	request, err := http.NewRequestWithContext(c.ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return err
	}
	mediaType := "application/x-" + c.service + "-"
	request.Header.Set("User-Agent", "git/topicsync") // some hosts serve Git only to this prefix
	if v2 {
		request.Header.Set("Git-Protocol", askForV2)
	}
	if body != nil {
		request.Header.Set("Content-Type", mediaType+"request")
		request.Header.Set("Accept", mediaType+replyKind)
	}
	response, err := (&http.Client{Transport: c}).Do(request)
	if failure := (*url.Error)(nil); errors.As(err, &failure) {
		return failure.Err
	} else if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), mediaType+replyKind) {
		defer func() { _ = response.Body.Close() }()
		return c.refusal(response)
	}
	c.response = response
	return nil
}

// RoundTrip signs each request of a chain of redirects, or not, by where it goes.
func (c *httpConnection) RoundTrip(request *http.Request) (*http.Response, error) {
	if c.dialer.home.Scheme == "https" && request.URL.Scheme != "https" {
		return nil, errors.New("the server redirects from HTTPS to plain HTTP")
	}
	if c.password != "" && web.MayAuthorize(c.dialer.home, request.URL) {
		request = request.Clone(request.Context())
		request.SetBasicAuth(c.dialer.username, c.password)
	}
	return c.dialer.transport.RoundTrip(request)
}

func (c *httpConnection) refusal(response *http.Response) error {
	status := response.Status
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		if said, _ := io.ReadAll(io.LimitReader(response.Body, 4096)); len(said) > 0 {
			status += ": " + web.Quote(string(said), c.secrets()...)
		}
	}
	access := "read"
	if c.service == receivePack {
		access = "write"
	}
	switch code := response.StatusCode; {
	case code >= http.StatusInternalServerError, code == http.StatusTooManyRequests:
		return fmt.Errorf("the server answered %s", status)
	case !web.MayAuthorize(c.dialer.home, response.Request.URL):
		return fmt.Errorf("redirected to %s, which is not given the credentials (%s). Set repo.url to the new address",
			response.Request.URL.Host, status)
	case code == http.StatusUnauthorized && c.password == "":
		return fmt.Errorf("the server wants credentials. Set repo.token to a token with %s access (%s)", access, status)
	case code == http.StatusUnauthorized:
		return fmt.Errorf("the credentials were refused. Check that the token is valid and has %s access (%s)", access, status)
	case code == http.StatusForbidden:
		return fmt.Errorf("the credentials lack %s access to the repository's contents (%s)", access, status)
	case code == http.StatusNotFound:
		return fmt.Errorf("no such repository, or no %s access to it. Check repo.url and repo.token (%s)", access, status)
	}
	return fmt.Errorf("the answer is not a Git server's. Check that repo.url is the clone address (%s)", status)
}

func (c *httpConnection) complaint() string { return "" }

func (c *httpConnection) secrets() []string {
	return []string{base64.StdEncoding.EncodeToString([]byte(c.dialer.username + ":" + c.password)), c.password}
}

func (c *httpConnection) close() {
	if c.response == nil {
		return
	}
	// Reading to the end lets the connection be used again.
	_, _ = io.CopyN(io.Discard, c.response.Body, 4096)
	_ = c.response.Body.Close()
	c.response = nil
}
