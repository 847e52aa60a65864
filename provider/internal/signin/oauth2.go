package signin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// OAuth2 is a client-credentials grant.
type OAuth2 struct {
	// IssuerURL is asked for its token endpoint, unless TokenURL gives it.
	IssuerURL, TokenURL string
	ClientID            string
	ClientSecret        Secret
	Audience            string
	Scopes              []string
}

// Issuer keeps a token until it expires or is turned down.
type Issuer struct {
	OAuth2
	key       string
	transport *Transport

	mu    sync.Mutex
	token *oauth2.Token
}

// NewIssuer trusts the broker's authorities beside the system's. Errors name the grant by key.
func NewIssuer(grant OAuth2, broker TLS, key string) *Issuer {
	trust := TLS{CAFile: broker.CAFile, CAText: broker.CAText, CAPassword: broker.CAPassword}
	return &Issuer{OAuth2: grant, key: key, transport: NewTransport(trust, 1)}
}

// Close releases the connections.
func (i *Issuer) Close() { i.transport.Close() }

// AccessToken returns a token that has not expired.
func (i *Issuer) AccessToken(ctx context.Context) (string, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if !i.token.Valid() {
		token, err := i.fetch(ctx)
		// An issuer's own words can repeat the request, and so the secret.
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
			err = fmt.Errorf("it answered %s %.40q. Check %s", refusal.Response.Status, refusal.ErrorCode, i.key)
		}
		if err != nil {
			return "", fmt.Errorf("cannot get a token from %s: %w", cmp.Or(i.TokenURL, i.IssuerURL), err)
		}
		i.token = token
	}
	return i.token.AccessToken, nil
}

// Forget drops a token that was turned down.
func (i *Issuer) Forget() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.token = nil
}

func (i *Issuer) fetch(ctx context.Context) (*oauth2.Token, error) {
	client := &http.Client{Transport: i.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	endpoint, err := i.tokenEndpoint(ctx, client)
	if err != nil {
		return nil, err
	}
	secret, err := i.ClientSecret()
	if err != nil {
		return nil, err
	}
	grant := clientcredentials.Config{ClientID: i.ClientID, ClientSecret: secret, TokenURL: endpoint, Scopes: i.Scopes}
	if i.Audience != "" {
		grant.EndpointParams = url.Values{"audience": {i.Audience}}
	}
	return grant.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
}

func (i *Issuer) tokenEndpoint(ctx context.Context, client *http.Client) (string, error) {
	if i.TokenURL != "" {
		return i.TokenURL, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(i.IssuerURL, "/")+"/.well-known/openid-configuration", nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var metadata struct {
		TokenEndpoint string `json:"token_endpoint"`
	}
	switch err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&metadata); {
	case err != nil || metadata.TokenEndpoint == "":
		return "", fmt.Errorf("its OpenID configuration (%s) names no token endpoint. Check %s.issuerUrl", response.Status, i.key)
	case request.URL.Scheme == "https" && !strings.HasPrefix(metadata.TokenEndpoint, "https://"):
		return "", errors.New("its token endpoint is not encrypted, so the client secret is not sent")
	}
	return metadata.TokenEndpoint, nil
}
