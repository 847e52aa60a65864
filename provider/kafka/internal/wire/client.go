// Package wire is what every kind needs to talk to Kafka: connections, the
// cluster as one call finds it, and the Writer that all writes go through.
//
// It sends raw requests to brokers of its own choosing, because a client's
// metadata cache and silent retries would invent drift and hide lost writes.
package wire

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// headStart is how long one bootstrap address has before the next is tried beside it.
const headStart = 250 * time.Millisecond

// Config says how to reach a cluster.
type Config struct {
	// Seeds holds the bootstrap addresses.
	Seeds []string
	// Options name the client and sign it in.
	Options []kgo.Opt
	// Explain adds advice to the error of a request that got no answer.
	Explain func(error) error
	Log     *slog.Logger
}

// Client holds the connections to one cluster, and what outlasts a call.
type Client struct {
	Config
	Waits Waits
	// Listed is the cluster that the pass began on, or nil. Survey refuses any other.
	Listed *Cluster

	pool      pool
	last      *Cluster  // as last seen, to find it again when the bootstrap brokers are down
	busyUntil time.Time // until when brokers may still be working through our writes
}

// New connects to nothing yet. The timeout bounds each request.
func New(config Config, timeout time.Duration) *Client {
	config.Options = append(config.Options,
		kgo.DisableClientMetrics(),
		// The request's context is the deadline; this only has to stay out of its way.
		kgo.RequestTimeoutOverhead(min(timeout+time.Second, 15*time.Minute)),
		kgo.ConnIdleTimeout(5*time.Minute),
	)
	return &Client{Config: config, Waits: waitsFor(timeout), pool: pool{clients: map[route]*kgo.Client{}}}
}

// Close releases the connections. The next request opens its own again.
func (cl *Client) Close() { cl.pool.close(func(route) bool { return true }) }

// Locate finds the cluster through the first address that answers.
func (cl *Client) Locate(ctx context.Context) (*Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, cl.Waits.Bootstrap)
	var attempts sync.WaitGroup
	defer attempts.Wait()
	defer cancel()

	type answer struct {
		found *Cluster
		err   error
	}
	addresses := cl.addresses()
	answers := make(chan answer, len(addresses))
	var failures []string
	for started := 0; len(failures) < len(addresses); {
		var impatient <-chan time.Time
		if started < len(addresses) {
			address := addresses[started]
			attempts.Go(func() {
				c, err := cl.Overview(ctx, address)
				answers <- answer{c, err}
			})
			started++
			impatient = time.After(headStart)
		}
		select {
		case <-impatient:
		case a := <-answers:
			if a.err == nil {
				cl.last = a.found
				return a.found, nil
			}
			failures = append(failures, a.err.Error())
		}
	}
	return nil, fmt.Errorf("no broker answered: %s", strings.Join(failures, "; "))
}

// addresses lists the bootstrap brokers, then the others that were last seen.
func (cl *Client) addresses() []string {
	addresses := slices.Clone(cl.Seeds)
	if cl.last == nil {
		return addresses
	}
	if i := slices.Index(addresses, cl.last.Entry); i > 0 {
		addresses[0], addresses[i] = addresses[i], addresses[0]
	}
	for _, b := range cl.last.Brokers {
		if !slices.Contains(addresses, b.Address) {
			addresses = append(addresses, b.Address)
		}
	}
	return addresses
}

// Overview returns the cluster as the broker at one address tells of it.
func (cl *Client) Overview(ctx context.Context, address string) (*Cluster, error) {
	c := &Cluster{client: cl, Waits: cl.Waits, Log: cl.Log, Entry: address}
	response, err := Ask[*kmsg.MetadataResponse](ctx, c.At(address), MetadataRequest([]string{}))
	if err != nil {
		return nil, err
	}
	c.ID, c.controller = Text(response.ClusterID), response.ControllerID
	if err := checkStarted(address, c.ID); err != nil {
		return nil, err
	}
	for _, b := range response.Brokers {
		c.Brokers = append(c.Brokers, Broker{b.NodeID, net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))), Text(b.Rack)})
	}
	if len(c.Brokers) == 0 {
		return nil, fmt.Errorf("broker %s knows of no running brokers yet", address)
	}
	slices.SortFunc(c.Brokers, func(a, b Broker) int { return cmp.Compare(a.ID, b.ID) })
	c.Dialect = dialectOf(c)
	return c, nil
}

// Survey locates the cluster, and finds out which brokers answer and what they support.
func (cl *Client) Survey(ctx context.Context) (*Cluster, error) {
	c, err := cl.Locate(ctx)
	if err != nil {
		return nil, err
	}
	if cl.Listed != nil && cl.Listed.ID != c.ID {
		return nil, replaced(c.Entry, cl.Listed.ID, c.ID)
	}
	answers, err := c.probe(ctx)
	for i, b := range c.Brokers {
		if answers[i] == nil {
			cl.Log.Debug("skipping an unreachable broker", "broker", b.ID, "address", b.Address)
			continue
		}
		c.Reachable = append(c.Reachable, b)
		c.versions = commonVersions(c.versions, answers[i])
	}
	if len(c.Reachable) == 0 {
		return nil, fmt.Errorf("%s answers, but none of the addresses that it advertises does: %w. Check advertised.listeners", c.Entry, err)
	}
	c.Fixed = c.fixedFields()
	return c, nil
}

// probe greets every broker. Once one has answered, the others have only a little longer.
func (c *Cluster) probe(ctx context.Context) ([]*kmsg.ApiVersionsResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cutoff := time.AfterFunc(c.Waits.Request, cancel)
	defer cutoff.Stop()
	hurry := sync.OnceFunc(func() { cutoff.Reset(c.Waits.Probe) })

	answers := make([]*kmsg.ApiVersionsResponse, len(c.Brokers))
	failures := make([]error, len(c.Brokers))
	var probes sync.WaitGroup
	for i, b := range c.Brokers {
		probes.Go(func() {
			response, err := c.greet(ctx, b.Address)
			if failures[i] = err; err == nil {
				answers[i] = response
				hurry()
			}
		})
	}
	probes.Wait()
	return answers, cmp.Or(failures...)
}

// Greeted returns the cluster with what its Entry supports, which spares a quick read a survey.
func (c *Cluster) Greeted(ctx context.Context) (*Cluster, error) {
	response, err := c.greet(ctx, c.Entry)
	if err != nil {
		return nil, err
	}
	greeted := *c
	greeted.versions = commonVersions(nil, response)
	return &greeted, nil
}

// greet asks a broker which requests it takes.
func (c *Cluster) greet(ctx context.Context, address string) (*kmsg.ApiVersionsResponse, error) {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "topicsync", "1"
	response, err := Ask[*kmsg.ApiVersionsResponse](ctx, c.At(address), request)
	if err != nil {
		return nil, err
	}
	return response, kerr.ErrorForCode(response.ErrorCode)
}

func commonVersions(others map[kmsg.Key]int16, response *kmsg.ApiVersionsResponse) map[kmsg.Key]int16 {
	common := map[kmsg.Key]int16{}
	for _, api := range response.ApiKeys {
		key := kmsg.Key(api.ApiKey)
		if others == nil {
			common[key] = api.MaxVersion
		} else if highest, known := others[key]; known {
			common[key] = min(highest, api.MaxVersion)
		}
	}
	return common
}

func replaced(address, was, is string) error {
	return fmt.Errorf("broker %s belongs to cluster %q, but this pass began on cluster %q", address, is, was)
}
