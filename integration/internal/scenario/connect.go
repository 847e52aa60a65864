package scenario

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"topicsync/integration/internal/servers"
)

// SharedConnect returns the one Kafka Connect that all tests use.
var SharedConnect = shared(func(ctx context.Context) (*servers.Connect, error) {
	kafka, err := sharedKafka()
	if err != nil {
		return nil, err
	}
	return servers.StartConnect(ctx, kafka)
})

// Connect is a scenario's way to the shared Kafka Connect, through a proxy that notes topicsync's requests.
type Connect struct {
	*servers.Connect
	s *Scenario

	mu        sync.Mutex
	sent      []string
	intercept func(http.ResponseWriter, *http.Request) bool
}

// AddConnect gives the cluster a Connect cluster of that name.
func (s *Scenario) AddConnect(name string) *Connect {
	s.t.Helper()
	server, err := SharedConnect()
	s.Must(err)
	target, err := url.Parse(server.URL)
	s.Must(err)
	c := &Connect{Connect: server, s: s}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport = &http.Transport{DisableKeepAlives: true}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		if r.Method != http.MethodGet {
			c.sent = append(c.sent, r.Method+" "+strings.ReplaceAll(r.URL.Path, s.ID+"-", ""))
		}
		intercept := c.intercept
		c.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(front.Close)
	s.ConfigureCluster("connect."+name, map[string]any{"url": front.URL, "timeout": Timeout})
	return c
}

// Intercept has a function see each request first, and report whether it has answered. With nil it stops.
func (c *Connect) Intercept(answer func(http.ResponseWriter, *http.Request) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.intercept = answer
}

// Sent returns what topicsync has sent since the last call, but for GETs, as "METHOD path" with short names.
func (c *Connect) Sent() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	sent := c.sent
	c.sent = nil
	return sent
}

// A Connector is a name in the scenario's scope, which need not exist yet. Its methods act by hand.
type Connector struct {
	Name string
	Path string // of its definition
	// Output is the file that Sink has it write to.
	Output string

	c *Connect
}

// Connector returns the scenario's connector of that short name, and deletes it when the test ends.
func (c *Connect) Connector(name string) *Connector {
	k := &Connector{Name: c.s.ID + "-" + name, Path: "connectors/" + name + ".yaml", Output: filepath.Join(c.s.dir, name+".out"), c: c}
	c.s.t.Cleanup(func() {
		if err := k.call(http.MethodDelete, "", nil, nil); err != nil && !errors.Is(err, servers.ErrNoConnector) {
			c.s.t.Log("the connector stays:", err)
		}
	})
	return k
}

// Definition returns the connector's file: its kind and name, then fields.
func (k *Connector) Definition(fields string) File {
	return File{Path: k.Path, Content: "kind: Connector\nname: " + k.Name + "\n" + fields}
}

// Sink returns the fields of a connector that copies a topic, on whichever Kafka the scenario has, to Output. They end within config.
func (k *Connector) Sink(topic *Topic) string {
	return fmt.Sprintf("class: %s\nconfig:\n  topics: %s\n  file: %s\n  consumer.override.bootstrap.servers: %s\n",
		servers.FileSink, topic.Name, k.Output, strings.Join(k.c.s.Kafka.Addresses, ","))
}

// AwaitOutput waits until a Sink has written the text.
func (k *Connector) AwaitOutput(text string) {
	k.c.s.t.Helper()
	k.c.s.Await(k.Name+" to deliver "+text, func() bool {
		written, _ := os.ReadFile(k.Output)
		return strings.Contains(string(written), text)
	})
}

func (k *Connector) call(method, below string, body, reply any) error {
	return k.c.Call(context.Background(), method, "connectors/"+url.PathEscape(k.Name)+below, body, reply)
}

// Do sends a request for a path below the connector's, such as "/pause".
func (k *Connector) Do(method, below string, body any) {
	k.c.s.t.Helper()
	k.c.s.Must(k.call(method, below, body, nil))
}

// Config returns its live settings, or nil if it does not exist.
func (k *Connector) Config() (config map[string]string) {
	k.c.s.t.Helper()
	if err := k.call(http.MethodGet, "/config", nil, &config); !errors.Is(err, servers.ErrNoConnector) {
		k.c.s.Must(err)
	}
	return config
}

// AwaitStatus waits until the states of the connector and of each task are those, and returns the tasks' traces.
func (k *Connector) AwaitStatus(states ...string) (traces string) {
	k.c.s.t.Helper()
	k.c.s.Await(fmt.Sprint(k.Name, " to be ", states), func() bool {
		var status struct {
			Connector struct{ State string }
			Tasks     []struct{ State, Trace string }
		}
		if err := k.call(http.MethodGet, "/status", nil, &status); !errors.Is(err, servers.ErrNoConnector) {
			k.c.s.Must(err)
		}
		seen := status.Connector.State
		for _, task := range status.Tasks {
			seen, traces = seen+" "+task.State, traces+task.Trace
		}
		return seen == strings.Join(states, " ")
	})
	return traces
}
