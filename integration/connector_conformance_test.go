package integration

import (
	"context"
	"net/http"
	"net/url"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/provider/connect"
	"topicsync/provider/providertest"
	"topicsync/reconcile/resource"
)

func TestConnectorConformance(t *testing.T) {
	t.Parallel()
	server, err := scenario.SharedConnect()
	if err != nil {
		t.Fatal(err)
	}
	p, err := connect.New(map[string]connect.Config{"main": {URL: server.URL, Timeout: scenario.Timeout}})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	providertest.Run(t, providertest.Target{Provider: p, Kind: resource.Connector, Prefix: "ünï ?#;+&",
		ByHand: func(ctx context.Context, key resource.Key, field string, value resource.Value) error {
			path := "connectors/" + url.PathEscape(key.Name)
			switch field {
			case resource.Exists:
				return server.Call(ctx, http.MethodDelete, path, nil, nil)
			case resource.ConnectorState:
				return server.Call(ctx, http.MethodPut, path+"/pause", nil, nil)
			}
			return server.Call(ctx, http.MethodPatch, path+"/config", resource.Values{resource.ShortName(field): value}, nil)
		}})
}
