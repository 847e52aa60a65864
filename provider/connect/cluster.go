package connect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"topicsync/provider/internal/few"
	"topicsync/provider/internal/rest"
)

// cluster is one Connect cluster.
type cluster struct {
	Config
	name string
	api  *rest.Client

	mu sync.Mutex
	// seen holds what the last list, and the fetches since, have shown. down is why that list failed.
	seen map[string]*connector
	down error
	// plugins is by class.
	plugins map[string]plugin
}

// connector is as Connect has it, secrets and all.
type connector struct {
	config map[string]string
	status status
}

// status leaves out the traces, so that nothing can show them.
type status struct {
	Connector struct{ State string }
	Tasks     []struct{ State string }
}

func newCluster(name string, cfg Config) (*cluster, error) {
	cfg.Timeout = cmp.Or(cfg.Timeout, 30*time.Second)
	key := "connect." + name
	api, err := rest.New(rest.Service{
		Name: "Connect", API: "Connect's REST API", Key: key,
		SignInAdvice: "Check the username and password, or the token, in " + key,
		TLSAdvice:    "Give " + key + ".url the address that it leads to",
		Reason:       reason,
		// A worker passes a request on to its leader by itself.
		Owns: func(context.Context, *url.URL) error { return errors.New("it is not the host in " + key + ".url") },
	}, rest.Config{
		URL: cfg.URL, TLS: cfg.TLS, Username: cfg.Username, Password: cfg.Password, Token: cfg.Token, Timeout: cfg.Timeout, Connections: few.AtOnce,
	})
	return &cluster{Config: cfg, name: name, api: api, seen: map[string]*connector{}, plugins: map[string]plugin{}}, err
}

func pathOf(name string) string { return "connectors/" + url.PathEscape(name) }

// worker is what any worker says of itself. Connect has no ID but that of the Kafka which holds its state.
type worker struct {
	KafkaID string `json:"kafka_cluster_id"`
}

// list asks for the statuses apart, since asking for both leaves out a connector that has none yet.
func (c *cluster) list(ctx context.Context) (id string, _ error) {
	var (
		self  worker
		infos map[string]struct {
			Info struct{ Config map[string]string }
		}
		statuses map[string]struct{ Status status }
		group    errgroup.Group
	)
	group.Go(func() error { return c.get(ctx, "", &self) })
	group.Go(func() error { return c.get(ctx, "connectors?expand=info", &infos) })
	group.Go(func() error { return c.get(ctx, "connectors?expand=status", &statuses) })
	maps.DeleteFunc(c.plugins, func(_ string, p plugin) bool { return p.settings == nil })
	c.down, c.seen = group.Wait(), make(map[string]*connector, len(c.seen))
	if c.down != nil {
		return "", c.down
	}
	for name, listed := range infos {
		c.seen[name] = &connector{listed.Info.Config, statuses[name].Status}
	}
	return self.KafkaID, nil
}

// listed answers as fetch does, from what has been seen.
func (c *cluster) listed(name string) (*connector, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen[name], c.down
}

// fetch returns nil if Connect says that there is no such connector. A status proves nothing: it outlasts a deletion.
func (c *cluster) fetch(ctx context.Context, name string) (*connector, error) {
	found := &connector{}
	err := c.get(ctx, pathOf(name)+"/config", &found.config)
	if err == nil {
		err = c.get(ctx, pathOf(name)+"/status", &found.status)
	}
	if err != nil && !rest.Said(err, http.StatusNotFound) {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if found.config == nil {
		delete(c.seen, name)
	} else {
		c.seen[name] = found
	}
	return c.seen[name], nil
}

// get outlasts a rebalance.
func (c *cluster) get(ctx context.Context, path string, into any) (err error) {
	await(ctx, time.Now().Add(c.Timeout), func() bool {
		err = c.api.Get(ctx, path, into)
		return !says(err, rebalancing)
	})
	return err
}

// await asks at least once, and then until done or the deadline.
func await(ctx context.Context, deadline time.Time, done func() bool) {
	for pause := 20 * time.Millisecond; !done() && time.Now().Before(deadline); pause = min(2*pause, time.Second) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
