package admin

import (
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

// OAuth2 is a client-credentials grant from an OpenID Connect issuer.
type OAuth2 struct {
	IssuerURL    string
	ClientID     string
	ClientSecret func() (string, error)
	Audience     string
	Scopes       []string
}

// issuer keeps a token until it expires or is turned down.
type issuer struct {
	OAuth2
	transport *transport

	mu    sync.Mutex
	token *oauth2.Token
}

func (i *issuer) accessToken(ctx context.Context) (string, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if !i.token.Valid() {
		token, err := i.fetch(ctx)
		// An issuer's own words can repeat the request, and so the secret.
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
			err = fmt.Errorf("it answered %s %.40q. Check pulsar.oauth2", refusal.Response.Status, refusal.ErrorCode)
		}
		if err != nil {
			return "", fmt.Errorf("cannot get a token from %s: %w", i.IssuerURL, err)
		}
		i.token = token
	}
	return i.token.AccessToken, nil
}

func (i *issuer) forget() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.token = nil
}

func (i *issuer) fetch(ctx context.Context) (*oauth2.Token, error) {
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

func (i *issuer) tokenEndpoint(ctx context.Context, client *http.Client) (string, error) {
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
		return "", fmt.Errorf("its OpenID configuration (%s) names no token endpoint. Check pulsar.oauth2.issuerUrl", response.Status)
	case request.URL.Scheme == "https" && !strings.HasPrefix(metadata.TokenEndpoint, "https://"):
		return "", errors.New("its token endpoint is not encrypted, so the client secret is not sent")
	}
	return metadata.TokenEndpoint, nil
}
