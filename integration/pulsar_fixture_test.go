package integration

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

// In these tests "acme" stands for the scenario's own tenant.
const (
	acmeNamespace = "acme/orders"
	acmeTopic     = "persistent://acme/orders/placed"
	namespacePath = "namespaces/acme/orders"
	topicPath     = "persistent/acme/orders/placed"
)

// pulsarUser is a scenario with a Pulsar cluster beside its Kafka one.
type pulsarUser struct {
	*scenario.Scenario
	pulsar *scenario.Pulsar
	t      *testing.T
}

func newPulsarUser(t *testing.T, options ...scenario.Option) pulsarUser {
	t.Helper()
	s := scenario.New(t, options...)
	return pulsarUser{s, s.AddPulsar(), t}
}

// withNamespaceByHand starts with a tenant and a namespace that no definition names.
func withNamespaceByHand(t *testing.T) pulsarUser {
	t.Helper()
	u := newPulsarUser(t, scenario.WithoutForge)
	u.pulsar.Do(http.MethodPut, "tenants/acme", `{"allowedClusters":["`+servers.PulsarCluster+`"]}`)
	u.pulsar.Do(http.MethodPut, namespacePath, "")
	return u
}

func (u pulsarUser) set(key string, value any) {
	u.Configure("clusters."+scenario.PulsarCluster+"."+key, value)
}

func (u pulsarUser) file(path, content string) scenario.File {
	return scenario.File{Path: path, Content: u.pulsar.Expand(content)}
}

func (u pulsarUser) native(kind, name, rest string) scenario.File {
	return u.file(name[strings.LastIndex(name, "/")+1:]+".yaml", "kind: "+kind+"\nname: "+name+"\n"+rest+"\n")
}

// expect ends the test unless a resource has that status and action, and its message those words.
func (u pulsarUser) expect(r *scenario.Report, name, status, action, words string) scenario.Resource {
	u.t.Helper()
	for _, row := range r.Resources {
		if row.Name == u.pulsar.Expand(name) && row.Status == status && row.Action == action && strings.Contains(row.Message, u.pulsar.Expand(words)) {
			return row
		}
	}
	u.t.Fatalf("want %s %s with action %s and the words %q, in %+v", name, status, action, words, r.Resources)
	return scenario.Resource{}
}

func (u pulsarUser) expectWrites(want ...string) {
	u.t.Helper()
	if got := u.pulsar.Writes(); !slices.Equal(got, want) {
		u.t.Fatalf("topicsync wrote %q, want %q", got, want)
	}
}

func (u pulsarUser) expectAnswer(path string, want ...string) {
	u.t.Helper()
	answer := u.pulsar.Do(http.MethodGet, path, "")
	for _, part := range want {
		if !strings.Contains(answer, part) {
			u.t.Errorf("%s is %s, want %s in it", path, answer, part)
		}
	}
}

// expectIdle checks that a pass finds all in sync, writes nowhere and loads no topic.
func (u pulsarUser) expectIdle(inSync int) {
	u.t.Helper()
	u.pulsar.Requests()
	u.Sync().ExpectNoWrites().ExpectSummary(scenario.Summary{InSync: inSync})
	for _, request := range u.pulsar.Requests() {
		if !strings.HasPrefix(request, "GET ") || strings.HasSuffix(request, "stats") {
			u.t.Errorf("an idle pass sent %s", request)
		}
	}
}
