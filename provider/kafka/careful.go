package kafka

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
	"topicsync/reconcile/resource"
)

// panel reads topics from every reachable broker and compares the answers.
type panel struct {
	*cluster
	settings map[int32]*brokerSettings
	// members drops a broker that fails, so that it costs one timeout and no more.
	members []broker
}

func newPanel(ctx context.Context, c *cluster) *panel {
	return &panel{cluster: c, settings: c.brokerSettings(ctx), members: c.reachable}
}

func (k topics) readCarefully(ctx context.Context, c *cluster, names []string, wanted []provider.Want) (map[string]topic, error) {
	p := newPanel(ctx, c)
	found, err := p.readSettled(ctx, names, k.waits.disagreement)
	if err != nil {
		return nil, err
	}
	memo := sync.OnceValues(func() (string, error) { return k.noteThrottles(ctx, p) })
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
func (p *panel) readSettled(ctx context.Context, names []string, patience time.Duration) (map[string]topic, error) {
	found, err := p.read(ctx, names)
	if err != nil {
		return nil, err
	}
	var pause backoff
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !found[name].unsettled })
		if len(names) == 0 {
			break
		}
		if err := sleep(ctx, pause.next()); err != nil {
			return nil, err
		}
		// If this read fails, those topics simply stay unreadable.
		if again, err := p.read(ctx, names); err == nil {
			maps.Copy(found, again)
		}
	}
	return found, nil
}

// read asks every member once. An error means that none of them answered at all.
func (p *panel) read(ctx context.Context, names []string) (map[string]topic, error) {
	// Asking before and after catches a move that starts or ends in between,
	// while the brokers' answers still show its extra replicas.
	before, errBefore := p.reassignments(ctx)
	found, err := p.compare(ctx, names, nil)
	if err != nil {
		return nil, err
	}
	moving, unknown := before, errBefore
	if unknown == nil && slices.ContainsFunc(names, func(name string) bool { return found[name].Found }) {
		moving, unknown = p.reassignments(ctx)
	}
	for name, t := range found {
		if t.Found {
			found[name] = withMoves(t, cmp.Or(moving[name], before[name]), unknown)
		}
	}
	return found, nil
}

// compare reads the given settings of the topics, or all for nil, and takes no account of moves.
func (p *panel) compare(ctx context.Context, names, settings []string) (map[string]topic, error) {
	views := make([]map[string]topic, len(p.members))
	failures := make([]error, len(p.members))
	var reading sync.WaitGroup
	for i, b := range p.members {
		d := &describer{cluster: p.cluster, defaults: p.settings[b.id], only: settings}
		reading.Go(func() { views[i], failures[i] = d.readFrom(ctx, b.address, names, nil) })
	}
	reading.Wait()
	failure := cmp.Or(append(failures, ctx.Err())...)
	if ctx.Err() != nil || failure != nil && !slices.ContainsFunc(views, func(v map[string]topic) bool { return len(v) > 0 }) {
		return nil, failure
	}
	found := make(map[string]topic, len(names))
	for _, name := range names {
		found[name] = p.agreed(name, views, failure)
	}
	var answering []broker
	for i, b := range p.members {
		if failures[i] == nil {
			answering = append(answering, b)
		}
	}
	if len(answering) > 0 {
		p.members = answering
	}
	return found, nil
}

// agreed returns the first broker's answer if the others match it. What topics
// inherit is not compared, since each broker may have defaults of its own.
func (p *panel) agreed(name string, views []map[string]topic, failure error) topic {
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
			return unsettled(fmt.Sprintf("brokers %d and %d disagree about it for now", p.members[first].id, p.members[i].id))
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
func (c *cluster) reassignments(ctx context.Context) (map[string]int, error) {
	if !c.supports(kmsg.ListPartitionReassignments, 0) {
		return nil, errNoReassignments
	}
	request := kmsg.NewPtrListPartitionReassignmentsRequest()
	request.TimeoutMillis = c.brokerTimeout()
	response, err := ask[*kmsg.ListPartitionReassignmentsResponse](ctx, c.pool, line{address: c.controllerAddress()}, request)
	if err != nil {
		return nil, err
	}
	if response.ErrorCode == kerr.UnsupportedVersion.Code {
		return nil, errNoReassignments
	}
	moving := map[string]int{}
	for _, t := range response.Topics {
		moving[t.Topic] += len(t.Partitions)
	}
	return moving, explain(brokerError(response.ErrorCode, response.ErrorMessage), "Describe on the cluster")
}

// withMoves freezes what a reassignment distorts. Where the cluster will not
// say what is moving, a replica that is out of sync may be one that is being added.
func withMoves(t topic, moving int, unknown error) topic {
	switch {
	case moving > 0:
		t.moving = true
		t.freeze(progress(t.partitions, moving), resource.ReplicationFactor, resource.Partitions)
	case unknown == nil, isRefusal(unknown) && t.fewestInSync == t.most:
	case errors.Is(unknown, errNoReassignments) && t.fewestInSync == 0: // a service with no replicas of its own
	default:
		t.moving = true
		t.freeze("it may be moving, and reassignments cannot be listed: "+unknown.Error(), resource.ReplicationFactor, resource.Partitions)
	}
	return t
}

func progress(partitions, moving int) string {
	return fmt.Sprintf("moving: %d of %d partitions done", max(partitions-moving, 0), partitions)
}
