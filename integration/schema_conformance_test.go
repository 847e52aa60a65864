package integration

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
	"topicsync/provider/providertest"
	"topicsync/provider/registry"
	"topicsync/provider/registry/registrytest"
	"topicsync/reconcile/resource"
)

func emulateConfluent(t *testing.T, kafkaID string) *servers.Registry {
	server := httptest.NewServer(registrytest.New(kafkaID))
	t.Cleanup(server.Close)
	return &servers.Registry{URL: server.URL}
}

func TestSchemaConformance(t *testing.T) {
	t.Parallel()
	apicurio, err := scenario.SharedRegistry()
	if err != nil {
		t.Fatal(err)
	}
	for name, server := range map[string]*servers.Registry{"Apicurio": apicurio, "emulated Confluent": emulateConfluent(t, "one")} {
		t.Run(name, func(t *testing.T) {
			front := httptest.NewServer(server)
			defer front.Close()
			p, err := registry.New(registry.Config{URL: front.URL + server.Path(), Timeout: scenario.Timeout})
			if err != nil {
				t.Fatal(err)
			}
			defer p.Close()
			providertest.Run(t, providertest.Target{Provider: p, Kind: resource.Schema, Prefix: "a/b c+",
				ByHand: func(ctx context.Context, key resource.Key, field string, value resource.Value) (err error) {
					switch subject := url.PathEscape(key.Name); field {
					case resource.Exists:
						_, err = server.Call(ctx, http.MethodDelete, "subjects/"+subject, "")
					case resource.Compatibility:
						_, err = server.Call(ctx, http.MethodPut, "config/"+subject, `{"compatibility":"`+strings.ToUpper(value.Text)+`"}`)
					default:
						text, _ := json.Marshal(providertest.Text(value)) // any string can be
						_, err = server.Call(ctx, http.MethodPost, "subjects/"+subject+"/versions", `{"schema":`+string(text)+`}`)
					}
					return err
				}})
		})
	}
}
