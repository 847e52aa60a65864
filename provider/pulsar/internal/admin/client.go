// Package admin is a thin client for Pulsar's admin API. Each request has a
// deadline, and credentials go only to the cluster's own brokers.
package admin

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

// Concurrency is how many requests a caller should have in flight. Pulsar gains little beyond it.
const Concurrency = 8

const largestAnswer = 256 << 20

// Config says how to reach a cluster.
type Config struct {
	URL string
	// Token returns the present bearer token. It is nil if there is none.
	Token  func() (string, error)
	OAuth2 *signin.OAuth2
	TLS    signin.TLS
	// RedirectHosts holds patterns for host:port that redirects may lead to,
	// beside the brokers that the cluster lists.
	RedirectHosts []string
	Timeout       time.Duration
}

// Client calls one cluster. It is safe for concurrent use.
type Client struct {
	cfg       Config
	home      *url.URL
	transport *signin.Transport
	issuer    *signin.Issuer
	brokers   brokerList
}

// New connects to nothing yet.
func New(cfg Config) (*Client, error) {
	home, err := url.Parse(strings.TrimRight(cfg.URL, "/") + "/admin/v2/")
	if err != nil || home.Host == "" || home.Scheme != "http" && home.Scheme != "https" {
		return nil, errors.New("the admin API's URL must start with http:// or https://")
	}
	c := &Client{cfg: cfg, home: home, transport: signin.NewTransport(cfg.TLS, Concurrency)}
	if cfg.OAuth2 != nil {
		c.issuer = signin.NewIssuer(*cfg.OAuth2, cfg.TLS, "pulsar.oauth2")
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

// Get decodes the answer at an escaped path below /admin/v2. An empty answer
// leaves into alone, and numbers in an untyped one are json.Numbers.
func (c *Client) Get(ctx context.Context, path string, into any) error {
	answer, err := c.call(ctx, http.MethodGet, path, nil)
	if err != nil || len(answer) == 0 {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(answer))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("the answer for %s is not from Pulsar's admin API. Check the URL: %w", path, err)
	}
	return nil
}

// Send makes a request that writes. The body is sent as JSON unless it is nil.
func (c *Client) Send(ctx context.Context, method, path string, body any) (err error) {
	var payload []byte
	if body != nil {
		if payload, err = json.Marshal(body); err != nil {
			return err
		}
	}
	_, err = c.call(ctx, method, path, payload)
	return err
}

func (c *Client) call(ctx context.Context, method, path string, payload []byte) ([]byte, error) {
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
	return nil, fmt.Errorf("the brokers redirected %s %d times", path, maxRedirects)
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
	} else if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot reach Pulsar at %s: %w", request.URL.Host, signin.Advised(err, signin.Advice(err, "pulsar")))
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	switch status := response.StatusCode; {
	case err != nil:
		return nil, nil, fmt.Errorf("reading Pulsar's answer: %w", err)
	case status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect:
		next, err := response.Location()
		return nil, next, err
	case status >= http.StatusMultipleChoices:
		if status == http.StatusUnauthorized && c.issuer != nil {
			c.issuer.Forget()
		}
		return nil, nil, newError(status, answer, token)
	}
	return answer, nil, nil
}

func (c *Client) token(ctx context.Context) (string, error) {
	switch {
	case c.issuer != nil:
		return c.issuer.AccessToken(ctx)
	case c.cfg.Token != nil:
		token, err := c.cfg.Token()
		return strings.TrimSpace(token), err
	}
	return "", nil
}
