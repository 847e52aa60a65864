package scenario

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	"topicsync/integration/internal/servers"
)

// Registry is a scenario's share of a schema registry: the subjects that start with its ID.
type Registry struct {
	*servers.Registry
	// Down has topicsync's requests answered as a load balancer would with no server behind it.
	Down atomic.Bool

	s      *Scenario
	mu     sync.Mutex
	writes []string
}

// AddRegistry gives the cluster the shared registry, behind a proxy that notes topicsync's writes.
func (s *Scenario) AddRegistry() *Registry {
	s.t.Helper()
	server, err := SharedRegistry()
	s.Must(err)
	return s.UseRegistry(server)
}

// UseRegistry is AddRegistry for another server.
func (s *Scenario) UseRegistry(server *servers.Registry) *Registry {
	s.t.Helper()
	r, base := &Registry{Registry: server, s: s}, server.Path()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.Down.Load() {
			http.Error(w, "no healthy upstream", http.StatusServiceUnavailable)
			return
		}
		path := strings.TrimPrefix(request.URL.Path, base+"/")
		registers := strings.HasPrefix(path, "subjects/") && strings.HasSuffix(path, "/versions")
		if request.Method != http.MethodGet && (request.Method != http.MethodPost || registers) {
			r.mu.Lock()
			r.writes = append(r.writes, request.Method+" "+strings.ReplaceAll(path, s.ID+"-", ""))
			r.mu.Unlock()
		}
		server.ServeHTTP(w, request)
	}))
	s.t.Cleanup(front.Close)
	s.ConfigureCluster("schemaRegistry", map[string]any{"url": front.URL + base, "timeout": Timeout})
	return r
}

// Writes returns what topicsync has sent since the last call, as "METHOD path", with subjects by their short names.
func (r *Registry) Writes() (writes []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	writes, r.writes = r.writes, nil
	return writes
}

// A Subject is a name in the scenario's scope, which need not exist yet.
type Subject struct {
	Name string
	Path string // of its definition

	short string
	r     *Registry
}

// Subject returns the scenario's subject of that short name.
func (r *Registry) Subject(name string) *Subject {
	return &Subject{Name: r.s.ID + "-" + name, Path: "schemas/" + name + ".yaml", short: name, r: r}
}

// Definition returns the subject's file: its kind and name, the file that Avro returns, then fields.
func (s *Subject) Definition(fields string) File {
	return File{Path: s.Path, Content: "kind: Schema\nname: " + s.Name + "\nfile: " + s.short + ".avsc\n" + fields}
}

// Avro returns the file that holds the subject's schema.
func (s *Subject) Avro(text string) File {
	return File{Path: "schemas/" + s.short + ".avsc", Content: text}
}

// Register adds an Avro version, as a producer does.
func (s *Subject) Register(text string) {
	s.r.s.t.Helper()
	body, err := json.Marshal(map[string]string{"schema": text})
	s.r.s.Must(err)
	_, err = s.r.Call(s.r.s.t.Context(), http.MethodPost, "subjects/"+s.Name+"/versions", string(body))
	s.r.s.Must(err)
}

// A Version is one of a subject's.
type Version struct {
	Version            int
	Schema, SchemaType string
	References         []struct {
		Subject string
		Version int
	}
}

// Latest ends the test if the subject does not exist.
func (s *Subject) Latest() (latest Version) {
	s.r.s.t.Helper()
	answer, err := s.r.Call(s.r.s.t.Context(), http.MethodGet, "subjects/"+s.Name+"/versions/latest", "")
	s.r.s.Must(err)
	s.r.s.Must(json.Unmarshal([]byte(answer), &latest))
	return latest
}
