package wire

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Broker is a broker at the address that it advertises.
type Broker struct {
	ID      int32
	Address string
	Rack    string
}

// Cluster is what one call knows about the brokers. It is all that a read needs.
type Cluster struct {
	ID      string
	Entry   string   // the address that answered first
	Brokers []Broker // in order of ID
	Dialect Dialect
	Waits   Waits
	Log     *slog.Logger

	client     *Client
	controller int32

	// A survey fills in these.
	Reachable []Broker
	Fixed     map[string]string  // why each field of a topic that cannot change in place cannot
	versions  map[kmsg.Key]int16 // the highest of each request that every reachable broker takes
}

// Surveyed reports whether Supports can tell.
func (c *Cluster) Surveyed() bool { return c.versions != nil }

// SurveyAgain returns the cluster as it is now.
func (c *Cluster) SurveyAgain(ctx context.Context) (*Cluster, error) { return c.client.Survey(ctx) }

// Supports reports whether every reachable broker takes that version of a request.
func (c *Cluster) Supports(key kmsg.Key, version int16) bool {
	highest, known := c.versions[key]
	return known && highest >= version
}

// UsesZooKeeper goes by a request that only such a cluster's controller sends.
func (c *Cluster) UsesZooKeeper() bool { return c.Supports(kmsg.LeaderAndISR, 0) }

// Controller is where writes go. With KRaft, any broker forwards them.
func (c *Cluster) Controller() string {
	for _, b := range c.Reachable {
		if b.ID == c.controller {
			return b.Address
		}
	}
	return c.Reachable[0].Address
}

// BrokerTimeout is in milliseconds. It lets the broker give up, and say so, before we do.
func (c *Cluster) BrokerTimeout() int32 {
	return int32(min(c.Waits.Request.Milliseconds()*4/5, math.MaxInt32))
}

// SideBySide asks each broker at once, and returns the answers in their order.
func SideBySide[Answer any](brokers []Broker, ask func(Broker) Answer) []Answer {
	answers := make([]Answer, len(brokers))
	var asking sync.WaitGroup
	for i, b := range brokers {
		asking.Go(func() { answers[i] = ask(b) })
	}
	asking.Wait()
	return answers
}

// Disagree says why a resource is unreadable when two brokers answer differently.
func Disagree(a, b Broker) string {
	return fmt.Sprintf("brokers %d and %d disagree about it for now", a.ID, b.ID)
}

// MetadataRequest asks for the named topics, or for all of them if names is nil.
func MetadataRequest(names []string) *kmsg.MetadataRequest {
	request := kmsg.NewPtrMetadataRequest()
	request.AllowAutoTopicCreation = false
	if names != nil {
		request.Topics = make([]kmsg.MetadataRequestTopic, len(names))
	}
	for i := range names {
		request.Topics[i].Topic = &names[i]
	}
	return request
}

// Metadata returns the named topics, or all for nil. It fails if the broker now belongs to another cluster.
func (conn Conn) Metadata(ctx context.Context, names []string) ([]kmsg.MetadataResponseTopic, error) {
	response, err := Ask[*kmsg.MetadataResponse](ctx, conn, MetadataRequest(names))
	if err != nil {
		return nil, err
	}
	if id := Text(response.ClusterID); id != conn.cluster.ID {
		return nil, cmp.Or(checkStarted(conn.address, id), replaced(conn.address, conn.cluster.ID, id))
	}
	return response.Topics, nil
}

// Text returns a string of the protocol, or "" if it is null.
func Text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
