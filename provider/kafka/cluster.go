package kafka

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// headStart is how long one bootstrap address has before the next is tried beside it.
const headStart = 250 * time.Millisecond

type broker struct {
	id      int32
	address string
	rack    string
}

// cluster is what one call knows about the brokers.
type cluster struct {
	pool       *pool
	id         string
	entry      string // the address that answered first
	controller int32
	brokers    []broker // in order of ID
	dialect    dialect

	// A survey fills in these.
	reachable []broker
	fixed     map[string]string  // why each field that cannot change in place cannot
	versions  map[kmsg.Key]int16 // the highest of each request that every reachable broker takes
}

func (c *cluster) supports(key kmsg.Key, version int16) bool {
	highest, known := c.versions[key]
	return known && highest >= version
}

// controllerAddress is where writes go. With KRaft, any broker forwards them.
func (c *cluster) controllerAddress() string {
	for _, b := range c.reachable {
		if b.id == c.controller {
			return b.address
		}
	}
	return c.reachable[0].address
}

// locate finds the cluster through the first address that answers.
func (p *Provider) locate(ctx context.Context) (*cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, p.config.Timeout)
	var attempts sync.WaitGroup
	defer attempts.Wait()
	defer cancel()

	type answer struct {
		cluster *cluster
		err     error
	}
	addresses := p.addresses()
	answers := make(chan answer, len(addresses))
	var failures []string
	for started := 0; len(failures) < len(addresses); {
		var impatient <-chan time.Time
		if started < len(addresses) {
			address := addresses[started]
			attempts.Go(func() {
				c, err := p.overview(ctx, address)
				answers <- answer{c, err}
			})
			started++
			impatient = time.After(headStart)
		}
		select {
		case <-impatient:
		case a := <-answers:
			if a.err == nil {
				p.last = a.cluster
				return a.cluster, nil
			}
			failures = append(failures, a.err.Error())
		}
	}
	return nil, fmt.Errorf("no broker answered: %s", strings.Join(failures, "; "))
}

// addresses lists the bootstrap brokers, then the others that were last seen.
func (p *Provider) addresses() []string {
	addresses := slices.Clone(p.config.Brokers)
	if p.last == nil {
		return addresses
	}
	if i := slices.Index(addresses, p.last.entry); i > 0 {
		addresses[0], addresses[i] = addresses[i], addresses[0]
	}
	for _, b := range p.last.brokers {
		if !slices.Contains(addresses, b.address) {
			addresses = append(addresses, b.address)
		}
	}
	return addresses
}

func (p *Provider) overview(ctx context.Context, address string) (*cluster, error) {
	response, err := ask[*kmsg.MetadataResponse](ctx, p.pool, line{address: address}, metadataRequest([]string{}))
	if err != nil {
		return nil, err
	}
	c := &cluster{pool: p.pool, id: text(response.ClusterID), entry: address, controller: response.ControllerID}
	for _, b := range response.Brokers {
		c.brokers = append(c.brokers, broker{b.NodeID, net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))), text(b.Rack)})
	}
	if len(c.brokers) == 0 {
		return nil, fmt.Errorf("broker %s knows of no running brokers yet", address)
	}
	slices.SortFunc(c.brokers, func(a, b broker) int { return cmp.Compare(a.id, b.id) })
	c.dialect = dialectOf(c)
	return c, nil
}

// survey locates the cluster, and finds out which brokers answer and what they support.
func (p *Provider) survey(ctx context.Context) (*cluster, error) {
	c, err := p.locate(ctx)
	if err != nil {
		return nil, err
	}
	if p.listed != nil && p.listed.cluster.id != c.id {
		return nil, replaced(c.entry, p.listed.cluster.id, c.id)
	}
	answers, err := c.probe(ctx, p.waits.probe)
	for i, b := range c.brokers {
		if answers[i] == nil {
			p.config.Log.Debug("skipping an unreachable broker", "broker", b.id, "address", b.address)
			continue
		}
		c.reachable = append(c.reachable, b)
		c.versions = commonVersions(c.versions, answers[i])
	}
	if len(c.reachable) == 0 {
		return nil, fmt.Errorf("%s answers, but none of the addresses that it advertises does: %w. Check advertised.listeners", c.entry, err)
	}
	c.fixed = c.fixedFields()
	return c, nil
}

// probe greets every broker. Once one has answered, the others have only a little longer.
func (c *cluster) probe(ctx context.Context, grace time.Duration) ([]*kmsg.ApiVersionsResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cutoff := time.AfterFunc(c.pool.timeout, cancel)
	defer cutoff.Stop()
	hurry := sync.OnceFunc(func() { cutoff.Reset(grace) })

	answers := make([]*kmsg.ApiVersionsResponse, len(c.brokers))
	failures := make([]error, len(c.brokers))
	var probes sync.WaitGroup
	for i, b := range c.brokers {
		probes.Go(func() {
			response, err := c.greet(ctx, b.address)
			if failures[i] = err; err == nil {
				answers[i] = response
				hurry()
			}
		})
	}
	probes.Wait()
	return answers, cmp.Or(failures...)
}

// greet asks a broker which requests it takes.
func (c *cluster) greet(ctx context.Context, address string) (*kmsg.ApiVersionsResponse, error) {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "topicsync", "1"
	response, err := ask[*kmsg.ApiVersionsResponse](ctx, c.pool, line{address: address}, request)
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

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
