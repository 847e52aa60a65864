package contents

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"topicsync/provider/pulsar/internal/admin"
	"topicsync/reconcile/impact"
)

// Pulsar's statistics count a batch as one. Only a scan counts messages, and the broker reads them all for it.
const (
	// mostScanned is in bytes. A plan is not worth more of a broker's time.
	mostScanned = 64 << 20
	// mostEntries is where a broker gives up, unless it is configured otherwise.
	mostEntries = 10_000
)

var errTooMany = errors.New("there are too many for the broker to scan")

// first is a position before any message.
var first = map[string]int{"ledgerId": -1, "entryId": -1}

// scan counts a subscription's unread messages or, from a position, all that follow. It moves no subscription.
func (t Topic) scan(ctx context.Context, p partition, name string, from any) (int64, error) {
	var answer struct {
		Messages *int64
		Aborted  bool
	}
	switch err := t.API.Ask(ctx, p.path+"/subscription/"+admin.Escape(name)+"/analyzeBacklog", from, &answer); {
	case err != nil:
		return 0, err
	case answer.Aborted || answer.Messages == nil:
		return 0, errTooMany
	}
	return *answer.Messages, nil
}

// unread returns a subscription's backlog in messages or, with an error, in batches.
func (t Topic) unread(ctx context.Context, p partition, name string) (impact.Group, error) {
	s := p.Subscriptions[name]
	g := impact.Group{Name: name, Unread: s.MsgBacklog, Active: len(s.Consumers) > 0}
	switch {
	case s.MsgBacklog == 0:
		return g, nil
	case s.MsgBacklog > mostEntries || p.BacklogSize > mostScanned:
		return g, errTooMany
	}
	messages, err := t.scan(ctx, p, name, nil)
	if err == nil {
		g.Unread = messages
	}
	return g, err
}

// held counts all of a partition's messages.
func (t Topic) held(ctx context.Context, p partition) (int64, error) {
	names := slices.Sorted(maps.Keys(p.Subscriptions))
	switch {
	case p.StorageSize == 0:
		return 0, nil
	case p.StorageSize > mostScanned:
		return 0, errTooMany
	case len(names) == 0:
		return 0, errors.New("it has no subscription to count them through")
	}
	return t.scan(ctx, p, names[0], first)
}

// acknowledged counts at least those that every subscription has read.
func (t Topic) acknowledged(ctx context.Context, p partition) (int64, error) {
	var slowest string
	for name, s := range p.Subscriptions {
		if s.IsDurable && s.MsgBacklog > p.Subscriptions[slowest].MsgBacklog {
			slowest = name
		}
	}
	kept, _ := t.unread(ctx, p, slowest) // batches are fewer, which errs the right way
	all, err := t.held(ctx, p)
	return max(0, all-kept.Unread), err
}

func uncounted(err error) string { return fmt.Sprintf("cannot count its messages: %v", err) }

func inBatches(err error) string {
	return fmt.Sprintf("unread counts are of batches, which can hold many messages each: %v", err)
}
