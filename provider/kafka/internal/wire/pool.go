package wire

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// writeLane carries every write, and nothing else.
const writeLane = -1

// Conn names one connection to a broker. It is opened by its first request.
type Conn struct {
	cluster *Cluster
	route
}

type route struct {
	address string
	lane    int
}

// At returns the usual connection to a broker.
func (c *Cluster) At(address string) Conn { return c.Lane(address, 0) }

// Lane returns one of several, for reads that are to overlap: a broker serves each connection serially.
func (c *Cluster) Lane(address string, lane int) Conn { return Conn{c, route{address, lane}} }

// Ask sends a request that changes nothing, again if its connection had died. Only a Writer sends any other.
func Ask[R kmsg.Response](ctx context.Context, conn Conn, request kmsg.Request) (R, error) {
	response, err := conn.send(ctx, request)
	if err != nil && ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded) {
		response, err = conn.send(ctx, request)
	}
	typed, _ := response.(R)
	return typed, err
}

// send has a request reach the broker at most once. Amazon MSK limits the rate of IAM sign-ins,
// to as few as four a second, and a connection that it turns away has carried no request.
func (conn Conn) send(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		response, err := conn.sendOnce(ctx, request)
		if !TooManyConnects(err) || pause > time.Second || Sleep(ctx, pause) != nil {
			return response, err
		}
	}
}

// TooManyConnects reports whether a sign-in failed only for coming too soon after others.
func TooManyConnects(err error) bool {
	return errors.Is(err, kerr.SaslAuthenticationFailed) && strings.Contains(err.Error(), "Too many connects")
}

func (conn Conn) sendOnce(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	c := conn.cluster.client
	open, err := c.pool.open(conn.route, c.Options)
	if err != nil {
		return nil, fmt.Errorf("broker %s: %w", conn.address, err)
	}
	bounded, cancel := context.WithTimeout(ctx, c.Waits.Request)
	defer cancel()
	response, err := open.SeedBrokers()[0].Request(bounded, request)
	if err == nil {
		return response, nil
	}
	// Whatever answers next at this address may be another broker, with other versions.
	c.pool.discard(conn.route, open)
	if bounded.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("broker %s did not answer within %s: %w", conn.address, c.Waits.Request, context.DeadlineExceeded)
	}
	return nil, fmt.Errorf("broker %s: %w", conn.address, c.Explain(err))
}

// pool holds a client for each route. Each talks only to its one address.
type pool struct {
	mu      sync.Mutex
	clients map[route]*kgo.Client
}

func (p *pool) open(r route, options []kgo.Opt) (*kgo.Client, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if client := p.clients[r]; client != nil {
		return client, nil
	}
	client, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(r.address)}, options...)...)
	if err == nil {
		p.clients[r] = client
	}
	return client, err
}

func (p *pool) discard(r route, client *kgo.Client) {
	p.mu.Lock()
	current := p.clients[r] == client
	if current {
		delete(p.clients, r)
	}
	p.mu.Unlock()
	if current {
		client.Close()
	}
}

func (p *pool) close(matches func(route) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for r, client := range p.clients {
		if matches(r) {
			client.Close()
			delete(p.clients, r)
		}
	}
}
