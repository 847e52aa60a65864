package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// readLanes is how many reads overlap on one broker, which serves each connection serially.
	readLanes = 4
	writeLane = -1
)

// line names one connection to a broker.
type line struct {
	address string
	lane    int
}

// pool holds a client for each line. Each client talks only to its one address.
type pool struct {
	timeout time.Duration
	signIn  *signIn
	options []kgo.Opt

	mu      sync.Mutex
	clients map[line]*kgo.Client
}

func newPool(config Config) *pool {
	return &pool{timeout: config.Timeout, signIn: config.signIn, clients: map[line]*kgo.Client{}, options: append(config.signIn.options(),
		kgo.ClientID(config.ClientID),
		kgo.DisableClientMetrics(),
		// The request's context is the deadline; this only has to stay out of its way.
		kgo.RequestTimeoutOverhead(min(config.Timeout+time.Second, 15*time.Minute)),
		kgo.ConnIdleTimeout(5*time.Minute),
	)}
}

// send makes one attempt at a request.
func (p *pool) send(ctx context.Context, l line, request kmsg.Request) (kmsg.Response, error) {
	client, err := p.client(l)
	if err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	response, err := client.SeedBrokers()[0].Request(bounded, request)
	if err == nil {
		return response, nil
	}
	// Whatever answers next at this address may be another broker, with other versions.
	p.discard(l, client)
	if bounded.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("broker %s did not answer within %s: %w", l.address, p.timeout, context.DeadlineExceeded)
	}
	return nil, fmt.Errorf("broker %s: %w", l.address, p.signIn.explain(err))
}

// ask sends a request that changes nothing, again if its connection had died.
func ask[R kmsg.Response](ctx context.Context, p *pool, l line, request kmsg.Request) (R, error) {
	response, err := p.send(ctx, l, request)
	if err != nil && ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded) {
		response, err = p.send(ctx, l, request)
	}
	typed, _ := response.(R)
	return typed, err
}

func (p *pool) client(l line) (*kgo.Client, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if client := p.clients[l]; client != nil {
		return client, nil
	}
	client, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(l.address)}, p.options...)...)
	if err != nil {
		return nil, fmt.Errorf("broker %s: %w", l.address, err)
	}
	p.clients[l] = client
	return client, nil
}

func (p *pool) discard(l line, client *kgo.Client) {
	p.mu.Lock()
	current := p.clients[l] == client
	if current {
		delete(p.clients, l)
	}
	p.mu.Unlock()
	if current {
		client.Close()
	}
}

func (p *pool) close(matches func(line) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l, client := range p.clients {
		if matches(l) {
			client.Close()
			delete(p.clients, l)
		}
	}
}

// parseAddresses returns host:port for each address, with Kafka's usual port where there is none.
func parseAddresses(written []string) ([]string, error) {
	addresses := make([]string, len(written))
	for i, address := range written {
		address = strings.TrimSpace(address)
		if strings.Contains(address, "@") {
			return nil, fmt.Errorf("broker address %d holds a user or password. Write only host:port", i+1)
		}
		if !strings.Contains(address, ":") {
			address += ":9092"
		}
		host, port, err := net.SplitHostPort(address)
		number, portErr := strconv.ParseUint(port, 10, 16)
		if err != nil || portErr != nil || number == 0 || host == "" || strings.ContainsAny(host, "/, ") {
			return nil, fmt.Errorf("%q is not a broker's address. Write one host:port, such as kafka-1:9092", written[i])
		}
		addresses[i] = address
	}
	return addresses, nil
}

// sleep waits for d, or returns the reason why ctx ended.
func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// backoff is a pause that starts short, since most writes show within milliseconds.
type backoff struct{ last time.Duration }

func (b *backoff) next() time.Duration {
	b.last = min(max(b.last*3/2, 4*time.Millisecond), 200*time.Millisecond)
	return b.last
}
