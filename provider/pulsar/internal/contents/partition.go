// Package contents tells what a topic holds, who reads it, and so what a change would cost. It only reads.
package contents

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"topicsync/provider/internal/rest"
	"topicsync/provider/pulsar/internal/admin"
)

// Topic says where a topic is, and what is known of it already.
type Topic struct {
	API  *rest.Client
	Path string
	// Partitions is 0 if it is not partitioned.
	Partitions int
	// NeverDeleted says that the brokers delete no idle topic, whatever its policy.
	NeverDeleted bool
	// SubscriptionsExpire says that a subscription does not keep it for good.
	SubscriptionsExpire bool
	// Ignores reports whether a subscription is to be left out.
	Ignores func(name string) bool
	// Watch is told how each read ends.
	Watch func(error)
}

// compactor is the subscription through which Pulsar compacts a topic.
const compactor = "__compaction"

// partition is the statistics of one partition, or of a topic that has none. Times are in milliseconds.
type partition struct {
	path                     string
	StorageSize, BacklogSize int64
	TopicCreationTimeStamp   int64
	// LastPublishTimeStamp is 0 if it holds no message, and nil on an older broker.
	LastPublishTimeStamp *int64
	Publishers           []any
	Subscriptions        map[string]subscription
}

type subscription struct {
	// MsgBacklog counts entries, each of which can be a batch.
	MsgBacklog                      int64
	EarliestMsgPublishTimeInBacklog int64
	Consumers                       []any
	IsDurable                       bool
}

// stored is what Pulsar can say of a partition without loading it.
type stored struct {
	// ModificationDate is when a ledger was last added or removed.
	ModificationDate time.Time
	// Ledgers counts no entries in the one that is open.
	Ledgers []struct{ Entries int64 }
	Cursors map[string]any
}

func (s stored) subscribed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.Cursors)), func(name string) bool {
		return name != "pulsar.dedup" && !strings.HasPrefix(name, "pulsar.repl.")
	})
}

var (
	errLeftUnloaded = errors.New("reading its statistics could make Pulsar delete it for being idle. " +
		"To allow that read, give it or its namespace inactiveTopicPolicies: {deleteWhileInactive: false}")
	errUnsubscribed = fmt.Errorf("it has no subscription, and %w", errLeftUnloaded)
)

// read calls back for each partition that exists, with its statistics or why there are none.
func (t Topic) read(ctx context.Context, take func(partition, error)) {
	paths := []string{t.Path}
	if t.Partitions > 0 {
		paths = make([]string, t.Partitions)
		for i := range paths {
			paths[i] = fmt.Sprint(t.Path, "-partition-", i)
		}
	}
	idle, err := t.idleRule(ctx)
	if err != nil {
		t.Watch(err)
		take(partition{}, err)
		return
	}
	for _, path := range paths {
		p := partition{path: path, LastPublishTimeStamp: new(int64)}
		load, err := t.mayLoad(ctx, path, idle)
		if load {
			p.LastPublishTimeStamp = nil
			err = t.API.Get(ctx, path+"/stats?getPreciseBacklog=true&getEarliestTimeInBacklog=true", &p)
		}
		if t.Partitions == 0 || !admin.IsMissing(err) { // an idle partition is deleted alone
			take(p, err)
		}
		if t.Watch(err); errors.Is(err, context.DeadlineExceeded) {
			return
		}
	}
}

// idleRule is the inactive-topic policy in effect.
type idleRule struct {
	DeleteWhileInactive     bool
	InactiveTopicDeleteMode string
	keptForEver             bool
}

// idleRule asks for the applied policies, which show the brokers' defaults to a tenant's admin too.
func (t Topic) idleRule(ctx context.Context) (idleRule, error) {
	rule := idleRule{DeleteWhileInactive: !t.NeverDeleted}
	if t.NeverDeleted {
		return rule, nil
	}
	if err := t.API.Get(ctx, t.Path+"/inactiveTopicPolicies?applied=true", &rule); err != nil || !rule.DeleteWhileInactive {
		return rule, err
	}
	var retention struct{ RetentionTimeInMinutes, RetentionSizeInMB int64 }
	err := t.API.Get(ctx, t.Path+"/retention?applied=true", &retention)
	rule.keptForEver = retention.RetentionTimeInMinutes < 0 && retention.RetentionSizeInMB < 0
	return rule, err
}

// mayLoad reports whether to read a partition's statistics. That loads it, and Pulsar deletes only what is loaded.
// With neither that nor an error, it was never loaded, and so is empty.
func (t Topic) mayLoad(ctx context.Context, path string, idle idleRule) (bool, error) {
	if !idle.DeleteWhileInactive {
		return true, nil
	}
	var s stored
	switch err := t.API.Get(ctx, path+"/internal-info", &s); {
	case err != nil:
		return false, err
	case s.Ledgers != nil && len(s.Ledgers) == 0:
		return false, nil
	case s.subscribed() && idle.InactiveTopicDeleteMode == "delete_when_no_subscriptions" && !t.SubscriptionsExpire,
		idle.keptForEver && slices.ContainsFunc(s.Ledgers, func(l struct{ Entries int64 }) bool { return l.Entries > 0 }):
		return true, nil
	case s.subscribed() || s.Ledgers == nil:
		return false, errLeftUnloaded
	}
	return false, errUnsubscribed
}

// readers returns the subscriptions that stand for somebody, in order.
func (t Topic) readers(p partition) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Subscriptions)), func(name string) bool { return name == compactor || t.Ignores(name) })
}

func (p partition) lastWrite() time.Time {
	if p.LastPublishTimeStamp == nil || *p.LastPublishTimeStamp <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(*p.LastPublishTimeStamp).UTC()
}
