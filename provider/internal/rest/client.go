// Package rest calls a service that speaks JSON over HTTP. Each request has a
// deadline, credentials go to no host but the service's own, and no error repeats them.
package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"topicsync/provider/internal/signin"
)

const (
	largestAnswer = 256 << 20
	maxRedirects  = 10
)

// Config says how to reach a service.
type Config struct {
	// URL is what every path is below.
	URL string
	TLS signin.TLS
	// Token is a bearer token, and OAuth2 gets one in its place. Each may be nil.
	Token  signin.Secret
	OAuth2 *signin.OAuth2
	// Username and Password are for basic sign-in, in place of those.
	Username string
	Password signin.Secret
	// Timeout bounds a request together with its redirects.
	Timeout time.Duration
	// Connections is how many are kept open to each host.
	Connections int
}

// Service is what differs from one product to the next.
type Service struct {
	// Name, API and Key are for messages: "Pulsar", "Pulsar's admin API", and its key in the configuration.
	Name, API, Key string
	// SignInAdvice follows a refusal of the credentials, and TLSAdvice a redirect that drops TLS.
	SignInAdvice, TLSAdvice string
	// Reason finds the service's own words in a failed answer. It returns "" for a proxy's.
	Reason func(status int, answer []byte) string
	// Owns returns nil only if another host is the service's too, so that a redirect may take the credentials there.
	Owns func(ctx context.Context, target *url.URL) error
}

// Client calls one service. It is safe for concurrent use.
type Client struct {
	cfg       Config
	service   Service
	home      *url.URL
	transport *signin.Transport
	issuer    *signin.Issuer
}

// New connects to nothing yet.
func New(service Service, cfg Config) (*Client, error) {
	home, err := url.Parse(strings.TrimRight(cfg.URL, "/") + "/")
	if err != nil || home.Host == "" || home.Scheme != "http" && home.Scheme != "https" {
		return nil, errors.New("URL must start with http:// or https://")
	}
	c := &Client{cfg: cfg, service: service, home: home, transport: signin.NewTransport(cfg.TLS, cfg.Connections)}
	if cfg.OAuth2 != nil {
		c.issuer = signin.NewIssuer(*cfg.OAuth2, cfg.TLS, service.Key+".oauth2")
	}
	return c, nil
}

// Close releases the connections.
func (c *Client) Close() {
	c.transport.Close()
	if c.issuer != nil {
		c.issuer.Close()
	}
}

// Get decodes the answer at an escaped path. An empty answer
// leaves into alone, and numbers in an untyped one are json.Numbers.
func (c *Client) Get(ctx context.Context, path string, into any) error {
	return c.AskWith(ctx, http.MethodGet, path, nil, into)
}

// Ask is Get for a question that has to be posted, though it changes nothing.
func (c *Client) Ask(ctx context.Context, path string, body, into any) error {
	return c.AskWith(ctx, http.MethodPost, path, body, into)
}

// AskWith is Ask for a service that takes the question by another method.
func (c *Client) AskWith(ctx context.Context, method, path string, body, into any) error {
	answer, err := c.call(ctx, method, path, body)
	if err != nil || len(answer) == 0 {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(answer))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("the answer for %s is not from %s. Check the URL: %w", path, c.service.API, err)
	}
	return nil
}

// GetHere returns an answer as it is, and follows no redirect. It is for Service.Owns, and has that request's deadline.
func (c *Client) GetHere(ctx context.Context, path string) ([]byte, error) {
	answer, _, err := c.exchange(ctx, http.MethodGet, c.home.String()+path, nil)
	return answer, err
}

// Send makes a request that writes. The body is sent as JSON unless it is nil.
func (c *Client) Send(ctx context.Context, method, path string, body any) error {
	_, err := c.call(ctx, method, path, body)
	return err
}

// call follows redirects itself, since http.Client would turn a write into a GET, and choose by domain who gets the credentials.
func (c *Client) call(ctx context.Context, method, path string, body any) (_ []byte, err error) {
	var payload []byte
	if body != nil {
		if payload, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, c.cfg.Timeout)
	defer cancel()
	target := c.home.String() + path
	for range maxRedirects {
		answer, next, err := c.exchange(ctx, method, target, payload)
		if next == nil {
			return answer, err
		}
		if err := c.mayFollow(ctx, target, next); err != nil {
			return nil, err
		}
		target = next.String()
	}
	return nil, fmt.Errorf("%s redirected %s %d times", c.service.Name, path, maxRedirects)
}

func (c *Client) mayFollow(ctx context.Context, from string, to *url.URL) error {
	switch {
	case to.Scheme != "https" && (to.Scheme != "http" || strings.HasPrefix(from, "https:")):
		return fmt.Errorf("a redirect to %s://%s is not followed, since it is not encrypted. %s", to.Scheme, to.Host, c.service.TLSAdvice)
	case strings.EqualFold(to.Host, c.home.Host):
		return nil
	}
	if err := c.service.Owns(ctx, to); err != nil {
		return fmt.Errorf("a redirect to %s is not followed, since %w", to.Host, err)
	}
	return nil
}

// exchange sends one request, and returns its answer or where it is redirected.
func (c *Client) exchange(ctx context.Context, method, target string, payload []byte) ([]byte, *url.URL, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(payload))
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "topicsync")
	token, err := c.token(ctx)
	if err != nil {
		return nil, nil, err
	} else if c.cfg.Password != nil {
		request.SetBasicAuth(c.cfg.Username, token)
	} else if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot reach %s at %s: %w", c.service.Name, request.URL.Host, signin.Advised(err, signin.Advice(err, c.service.Key)))
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	switch status := response.StatusCode; {
	case err != nil:
		return nil, nil, fmt.Errorf("reading %s's answer: %w", c.service.Name, err)
	case status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect:
		next, err := response.Location()
		return nil, next, err
	case status >= http.StatusMultipleChoices:
		if status == http.StatusUnauthorized && c.issuer != nil {
			c.issuer.Forget()
		}
		failure := c.newError(status, answer, token)
		failure.RetryAfter = response.Header.Get("Retry-After")
		return nil, nil, failure
	}
	return answer, nil, nil
}

func (c *Client) token(ctx context.Context) (string, error) {
	switch {
	case c.issuer != nil:
		return c.issuer.AccessToken(ctx)
	case c.cfg.Password != nil:
		return c.cfg.Password()
	case c.cfg.Token != nil:
		token, err := c.cfg.Token()
		return strings.TrimSpace(token), err
	}
	return "", nil
}
