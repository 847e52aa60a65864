// Package kafkatest emulates Kafka-protocol services for tests.
//
// kfake carries the connections, and a model of each service's documented
// quirks answers the admin requests. The topics hold no messages.
package kafkatest

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// brokerCount is the size of every cluster. Its brokers are 0, 1 and 2, each in its own rack.
const brokerCount = 3

// Cluster is a running emulation. Its methods make changes by hand, which
// skip the service's checks and are not counted as writes.
type Cluster struct {
	service Service
	fake    *kfake.Cluster
	brokers []kmsg.MetadataResponseBroker

	mu      sync.Mutex
	state   *state
	lagging map[int32]*state
	fenced  map[int32]bool
	writes  []kmsg.Key
	hook    Hook
	created uint64
}

// Hook stands between a request and the emulation, which serve calls. An error
// closes the connection; neither a response nor an error leaves it stalled.
type Hook func(broker int32, request kmsg.Request, serve func() kmsg.Response) (kmsg.Response, error)

// Start runs a cluster on loopback until the test ends.
func Start(t testing.TB, service Service, options ...kfake.Opt) *Cluster {
	t.Helper()
	versions := kversion.Stable()
	for key, highest := range service.versions {
		versions.SetMaxKeyVersion(key.Int16(), highest)
	}
	fake, err := kfake.NewCluster(append(options, kfake.NumBrokers(brokerCount), kfake.MaxVersions(versions), kfake.ClusterID(service.ClusterID))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	c := &Cluster{service: service, fake: fake, lagging: map[int32]*state{}, fenced: map[int32]bool{}, state: newState(service)}
	for id, address := range fake.ListenAddrs() {
		host, port, _ := net.SplitHostPort(address)
		number, _ := strconv.Atoi(port)
		c.brokers = append(c.brokers, kmsg.MetadataResponseBroker{
			NodeID: int32(id), Host: cmp.Or(service.AdvertisedHost, host), Port: int32(number), Rack: new("rack-" + strconv.Itoa(id)),
		})
	}
	fake.Control(c.control)
	return c
}

// Addresses returns each broker's host:port.
func (c *Cluster) Addresses() []string { return c.fake.ListenAddrs() }

// Stop closes the cluster before the test ends.
func (c *Cluster) Stop() { c.fake.Close() }

// Writes lists the requests that asked for a change, refused ones included.
func (c *Cluster) Writes() []kmsg.Key {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.writes)
}

// Intercept installs a hook, or removes it if given nil. Hooks run one at a time.
func (c *Cluster) Intercept(hook Hook) { c.change(func() { c.hook = hook }) }

// Lag makes a broker answer reads as it would now, until CatchUp.
func (c *Cluster) Lag(broker int32) { c.change(func() { c.lagging[broker] = c.state.clone() }) }

// CatchUp ends every broker's lag.
func (c *Cluster) CatchUp() { c.change(func() { clear(c.lagging) }) }

// Fence makes the cluster count a broker as stopped.
func (c *Cluster) Fence(broker int32) { c.change(func() { c.fenced[broker] = true }) }

// Create adds a topic.
func (c *Cluster) Create(name string, partitions, factor int, settings map[string]string) {
	c.change(func() { c.add(name, partitions, factor, maps.Clone(settings)) })
}

// Delete removes a topic.
func (c *Cluster) Delete(name string) { c.change(func() { delete(c.state.topics, name) }) }

// Set overrides one setting of a topic.
func (c *Cluster) Set(name, key, value string) {
	c.change(func() { c.state.topics[name].Settings[key] = value })
}

// Reset removes one override of a topic.
func (c *Cluster) Reset(name, key string) {
	c.change(func() { delete(c.state.topics[name].Settings, key) })
}

// SetDefault changes what topics inherit.
func (c *Cluster) SetDefault(key, value string) { c.change(func() { c.state.defaults[key] = value }) }

// SetOnBroker gives one broker a dynamic setting.
func (c *Cluster) SetOnBroker(broker int32, key, value string) {
	c.change(func() { c.state.brokers[broker][key] = value })
}

// Reassign starts moving a partition. A move that adds a replica runs until FinishMoves.
func (c *Cluster) Reassign(name string, partition int32, replicas ...int32) {
	c.change(func() { c.state.topics[name].reassign(partition, replicas) })
}

// FinishMoves completes the reassignments of the named topics.
func (c *Cluster) FinishMoves(names ...string) {
	c.change(func() {
		for _, name := range names {
			c.state.topics[name].finishMoves()
		}
	})
}

// Topic returns a copy of a topic as it is stored, or nil.
func (c *Cluster) Topic(name string) *Topic {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.state.topics[name]; t != nil {
		return t.clone()
	}
	return nil
}

// BrokerSettings returns each broker's dynamic settings, in order of ID.
func (c *Cluster) BrokerSettings() []map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state.clone().brokers
}

func (c *Cluster) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
}

// leftToKfake lists the reads that no hook sees, since the emulation has no answer of its own to them.
var leftToKfake = []kmsg.Key{kmsg.ApiVersions, kmsg.DescribeACLs, kmsg.DescribeClientQuotas}

func (c *Cluster) control(request kmsg.Request) (kmsg.Response, error, bool) {
	c.fake.KeepControl()
	broker := c.fake.CurrentNode()
	serve := func() kmsg.Response { return c.serve(broker, request) }
	var hook Hook
	c.change(func() { hook = c.hook })
	if hook == nil || slices.Contains(leftToKfake, kmsg.Key(request.Key())) {
		response := serve()
		return response, nil, response != nil
	}
	response, err := hook(broker, request, serve)
	return response, err, true
}

// serve returns nil for a request that is left to kfake.
func (c *Cluster) serve(broker int32, request kmsg.Request) kmsg.Response {
	c.mu.Lock()
	defer c.mu.Unlock()
	view := cmp.Or(c.lagging[broker], c.state)
	var response kmsg.Response
	writes := false
	switch r := request.(type) {
	case *kmsg.MetadataRequest:
		response = c.metadata(view, r)
	case *kmsg.DescribeClusterRequest:
		response = c.describeCluster(r)
	case *kmsg.DescribeConfigsRequest:
		response = c.describe(view, r)
	case *kmsg.ListPartitionReassignmentsRequest:
		response = c.listReassignments(r)
	case *kmsg.CreateTopicsRequest:
		response, writes = c.createTopics(r), !r.ValidateOnly
	case *kmsg.CreatePartitionsRequest:
		response, writes = c.createPartitions(r), !r.ValidateOnly
	case *kmsg.IncrementalAlterConfigsRequest:
		response, writes = c.alterIncrementally(r), !r.ValidateOnly
	case *kmsg.AlterConfigsRequest:
		response, writes = c.alterWhole(r), !r.ValidateOnly
	case *kmsg.DeleteTopicsRequest:
		response, writes = c.deleteTopics(r), true
	case *kmsg.AlterPartitionAssignmentsRequest:
		response, writes = c.reassign(r), true
	}
	if writes {
		c.writes = append(c.writes, kmsg.Key(request.Key()))
	}
	return response
}
