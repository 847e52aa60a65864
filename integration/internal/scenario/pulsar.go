package scenario

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	"topicsync/integration/internal/servers"
)

// PulsarCluster is the name that AddPulsar gives its cluster.
const PulsarCluster = "events"

// Pulsar is a scenario's share of a Pulsar: the tenant that its ID names.
type Pulsar struct {
	*servers.Pulsar
	s *Scenario

	mu       sync.Mutex
	requests []string
}

// AddPulsar adds a cluster to the configuration, behind a proxy that notes topicsync's requests.
func (s *Scenario) AddPulsar() *Pulsar {
	s.t.Helper()
	server, err := SharedPulsar()
	s.Must(err)
	target, err := url.Parse(server.URL)
	s.Must(err)
	p := &Pulsar{Pulsar: server, s: s}
	forward := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.requests = append(p.requests, r.Method+" "+strings.TrimPrefix(r.URL.Path, "/admin/v2/"))
		p.mu.Unlock()
		forward.ServeHTTP(w, r)
	}))
	s.t.Cleanup(front.Close)
	s.Configure("clusters."+PulsarCluster, map[string]any{
		"pulsar":  map[string]any{"url": front.URL, "token": server.Token, "timeout": Timeout},
		"include": []string{s.ID, s.ID + "/*", "persistent://" + s.ID + "/*"}, "discover": "none",
	})
	return p
}

// Expand puts the scenario's tenant in place of each "acme".
func (p *Pulsar) Expand(text string) string { return strings.ReplaceAll(text, "acme", p.s.ID) }

// Do calls the admin API by hand, with an expanded path, and returns the answer.
func (p *Pulsar) Do(method, path, body string) string {
	p.s.t.Helper()
	answer, err := p.Admin(p.s.t.Context(), method, p.Expand(path), body)
	p.s.Must(err)
	return answer
}

// Requests returns what topicsync has sent since the last call, as "METHOD path", with "acme" for the tenant.
func (p *Pulsar) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := p.requests
	p.requests = nil
	for i := range requests {
		requests[i] = strings.ReplaceAll(requests[i], p.s.ID, "acme")
	}
	return requests
}

// Writes is Requests without the reads.
func (p *Pulsar) Writes() []string {
	return slices.DeleteFunc(p.Requests(), func(request string) bool {
		return strings.HasPrefix(request, "GET ") || strings.HasSuffix(request, "/analyzeBacklog")
	})
}
