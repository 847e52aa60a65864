package topic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// carefulReader reads topics from every reachable broker and compares the answers.
type carefulReader struct {
	*wire.Cluster
	// settings is nil until a read needs it.
	settings map[int32]*brokerSettings
	// answering drops a broker that fails, so that it costs one timeout and no more.
	answering []wire.Broker
}

func newCarefulReader(c *wire.Cluster) *carefulReader {
	return &carefulReader{Cluster: c, answering: c.Reachable}
}

func (k *Kind) readCarefully(ctx context.Context, c *wire.Cluster, names []string, wanted []provider.Want) (map[string]topic, error) {
	r := newCarefulReader(c)
	found, err := r.readSettled(ctx, names)
	if err != nil {
		return nil, err
	}
	memo := sync.OnceValues(func() (string, error) { return k.noteThrottles(ctx, r) })
	for _, want := range wanted {
		t := found[want.Name]
		if !t.Found || !mayBeMoved(t, want.Declared) {
			continue
		}
		if t.Memo, err = memo(); err != nil {
			t.freeze("the brokers' throttles cannot be read: "+err.Error(), resource.ReplicationFactor)
		}
		found[want.Name] = t
	}
	return found, nil
}

// mayBeMoved reports whether a change of replication factor can follow from this read.
func mayBeMoved(t topic, declared resource.Fields) bool {
	factor := declared.Get(resource.ReplicationFactor)
	return declared == nil || factor.IsSet && (t.fewest != t.most || factor.Text != strconv.Itoa(t.fewest))
}

// readSettled reads again, for a while, the topics on which brokers disagree.
func (r *carefulReader) readSettled(ctx context.Context, names []string) (map[string]topic, error) {
	found, err := r.read(ctx, names)
	if err != nil {
		return nil, err
	}
	var pause wire.Backoff
	for deadline := time.Now().Add(r.Waits.Disagreement); time.Now().Before(deadline); {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !found[name].unsettled })
		if len(names) == 0 {
			break
		}
		if err := wire.Sleep(ctx, pause.Next()); err != nil {
			return nil, err
		}
		// If this read fails, those topics simply stay unreadable.
		if again, err := r.read(ctx, names); err == nil {
			maps.Copy(found, again)
		}
	}
	return found, nil
}

// read asks each broker once. An error means that none of them answered at all.
func (r *carefulReader) read(ctx context.Context, names []string) (map[string]topic, error) {
	// Asking before and after catches a move that starts or ends in between,
	// while the brokers' answers still show its extra replicas.
	before, errBefore := reassignments(ctx, r.Cluster)
	found, err := r.compare(ctx, names, nil)
	if err != nil {
		return nil, err
	}
	moving, unknown := before, errBefore
	if unknown == nil && slices.ContainsFunc(names, func(name string) bool { return found[name].Found }) {
		moving, unknown = reassignments(ctx, r.Cluster)
	}
	for name, t := range found {
		if t.Found {
			found[name] = withMoves(t, cmp.Or(moving[name], before[name]), unknown)
		}
	}
	return found, nil
}

// compare reads the given settings of the topics, or all for nil, and takes no account of moves.
func (r *carefulReader) compare(ctx context.Context, names, settings []string) (map[string]topic, error) {
	// A topic's own description tells what lies beneath any override but a time.
	isTime := func(key string) bool { return wire.TimeDefaults[key] != nil }
	if r.settings == nil && (settings == nil || slices.ContainsFunc(settings, isTime)) {
		r.settings = readBrokerSettings(ctx, r.Cluster)
	}
	views := make([]map[string]topic, len(r.answering))
	failures := make([]error, len(r.answering))
	var reading sync.WaitGroup
	for i, b := range r.answering {
		d := &describer{Cluster: r.Cluster, defaults: cmp.Or(r.settings[b.ID], &brokerSettings{}), only: settings}
		reading.Go(func() { views[i], failures[i] = d.readFrom(ctx, b.Address, names, nil) })
	}
	reading.Wait()
	failure := cmp.Or(append(failures, ctx.Err())...)
	if ctx.Err() != nil || failure != nil && !slices.ContainsFunc(views, func(v map[string]topic) bool { return len(v) > 0 }) {
		return nil, failure
	}
	found := make(map[string]topic, len(names))
	for _, name := range names {
		found[name] = r.agreed(name, views, failure)
	}
	var left []wire.Broker
	for i, b := range r.answering {
		if failures[i] == nil {
			left = append(left, b)
		}
	}
	if len(left) > 0 {
		r.answering = left
	}
	return found, nil
}

// agreed returns the first broker's answer if the others match it. What topics
// inherit is not compared, since each broker may have defaults of its own.
func (r *carefulReader) agreed(name string, views []map[string]topic, failure error) topic {
	first := -1
	for i, view := range views {
		t, answered := view[name]
		switch {
		case !answered:
		case t.Unreadable != "":
			return t
		case first < 0:
			first = i
		case !alike(views[first][name], t):
			return unsettled(wire.Disagree(r.answering[first], r.answering[i]))
		}
	}
	if first < 0 {
		return unreadable(failure.Error())
	}
	return views[first][name]
}

func alike(a, b topic) bool {
	return a.Found == b.Found && a.ID == b.ID && a.most == b.most && a.throttled == b.throttled &&
		maps.Equal(a.Fields, b.Fields) && maps.Equal(a.Frozen, b.Frozen)
}

// reassignments counts the partitions of each topic that are being moved.
func reassignments(ctx context.Context, c *wire.Cluster) (map[string]int, error) {
	if !c.Supports(kmsg.ListPartitionReassignments, 0) {
		return nil, wire.ErrNoReassignments
	}
	request := kmsg.NewPtrListPartitionReassignmentsRequest()
	request.TimeoutMillis = c.BrokerTimeout()
	response, err := wire.Ask[*kmsg.ListPartitionReassignmentsResponse](ctx, c.At(c.Controller()), request)
	if err != nil {
		return nil, err
	}
	if response.ErrorCode == kerr.UnsupportedVersion.Code {
		return nil, wire.ErrNoReassignments
	}
	moving := map[string]int{}
	for _, t := range response.Topics {
		moving[t.Topic] += len(t.Partitions)
	}
	return moving, wire.WithGrant(wire.BrokerError(response.ErrorCode, response.ErrorMessage), "Describe on the cluster")
}

// withMoves freezes what a reassignment distorts. Where the cluster will not
// say what is moving, a replica that is out of sync may be one that is being added.
func withMoves(t topic, moving int, unknown error) topic {
	switch {
	case moving > 0:
		t.moving = true
		t.freeze(progress(t.partitions, moving), resource.ReplicationFactor, resource.Partitions)
	case unknown == nil, wire.IsRefusal(unknown) && t.fewestInSync == t.most:
	case errors.Is(unknown, wire.ErrNoReassignments) && t.fewestInSync == 0: // a service with no replicas of its own
	default:
		t.moving = true
		t.freeze("it may be moving, and reassignments cannot be listed: "+unknown.Error(), resource.ReplicationFactor, resource.Partitions)
	}
	return t
}

func progress(partitions, moving int) string {
	return fmt.Sprintf("moving: %d of %d partitions done", max(partitions-moving, 0), partitions)
}
