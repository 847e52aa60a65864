package integration

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
	"topicsync/provider/providertest"
	"topicsync/provider/pulsar"
	"topicsync/reconcile/resource"
)

func TestPulsarConformance(t *testing.T) {
	t.Parallel()
	server, err := scenario.SharedPulsar()
	if err != nil {
		t.Fatal(err)
	}
	tenant := "c" + strings.ToLower(rand.Text()[:8])
	for _, call := range [][2]string{{"tenants/" + tenant, `{"allowedClusters":["` + servers.PulsarCluster + `"]}`}, {"namespaces/" + tenant + "/topics", ""}} {
		if _, err := server.Admin(t.Context(), http.MethodPut, call[0], call[1]); err != nil {
			t.Fatal(err)
		}
	}
	for kind, prefix := range map[*resource.Kind]string{
		resource.PulsarTenant: tenant, resource.PulsarNamespace: tenant + "/", resource.PulsarTopic: "persistent://" + tenant + "/topics/",
	} {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			p, err := pulsar.New(pulsar.Config{Connection: pulsar.Connection{URL: server.URL, Timeout: scenario.Timeout, Token: func() (string, error) { return server.Token, nil }}})
			if err != nil {
				t.Fatal(err)
			}
			defer p.Close()
			providertest.Run(t, providertest.Target{Provider: p, Kind: kind, Prefix: prefix,
				ByHand: func(ctx context.Context, key resource.Key, field string, value resource.Value) error {
					method, path, body := pulsarHandChange(key, field, value)
					_, err := server.Admin(ctx, method, path, body)
					return err
				}})
		})
	}
}

// pulsarHandChange returns the request that pulsar-admin would send.
func pulsarHandChange(key resource.Key, field string, value resource.Value) (method, path, body string) {
	path = map[string]string{
		"PulsarTenant": "tenants/" + key.Name, "PulsarNamespace": "namespaces/" + key.Name, "PulsarTopic": strings.Replace(key.Name, ":/", "", 1),
	}[key.Kind]
	role, isGrant := strings.CutPrefix(field, resource.PermissionsPrefix)
	switch {
	case field == resource.Exists && key.Kind == "PulsarTopic":
		return http.MethodDelete, path + "/partitions", ""
	case field == resource.Exists:
		return http.MethodDelete, path, ""
	case field == resource.AdminRoles:
		return http.MethodPost, path, fmt.Sprintf(`{"adminRoles":[%q],"allowedClusters":[%q]}`, value.Text, servers.PulsarCluster)
	case isGrant:
		return http.MethodPost, path + "/permissions/" + role, fmt.Sprintf("[%q]", value.Text)
	case !value.IsSet:
		return http.MethodDelete, path + "/" + resource.ShortName(field), ""
	}
	return http.MethodPost, fmt.Sprintf("%s/%s?%[2]s=%s", path, resource.ShortName(field), value.Text), value.Text
}
