package contents

import (
	"context"
	"errors"
	"math"
	"time"

	"topicsync/reconcile/impact"
)

// Limit is an age in milliseconds and a size in bytes, beyond either of which messages go.
type Limit struct{ Age, Size int64 }

// Unlimited is either part of a Limit that nothing exceeds.
const Unlimited = math.MaxInt64

// Cut says which messages a change lets Pulsar discard.
type Cut struct {
	All bool
	// Read limits the messages that every subscription has acknowledged, and Unread the others.
	Read, Unread Limit
	// Abandoned is the backlog of a subscription with no consumer.
	Abandoned bool
	// Unsubscribed is all of a topic with no producer and no subscription, and CaughtUp of one with no producer and no backlog.
	Unsubscribed, CaughtUp bool
}

// Harmless discards nothing.
var Harmless = Cut{Read: Limit{Unlimited, Unlimited}, Unread: Limit{Unlimited, Unlimited}}

// ReachesUnread reports whether a subscription can lose anything.
func (c Cut) ReachesUnread() bool { return c.All || c.Abandoned || c.Unread != Harmless.Unread }

// exceeds takes a time that is not known, which is 0 or less, for long ago.
func (l Limit) exceeds(now time.Time, oldest, size int64) bool {
	return size > l.Size || l.Age != Unlimited && (oldest <= 0 || now.UnixMilli()-oldest >= l.Age)
}

func (c Cut) takesBacklog(now time.Time, p partition, s subscription) bool {
	return s.MsgBacklog > 0 && (c.All || c.Abandoned && len(s.Consumers) == 0 || c.Unread.exceeds(now, s.EarliestMsgPublishTimeInBacklog, p.BacklogSize))
}

// takesWhole reports whether the partition itself can go.
func (c Cut) takesWhole(p partition) bool {
	backlog := false
	for _, s := range p.Subscriptions {
		backlog = backlog || s.MsgBacklog > 0
	}
	return c.All || len(p.Publishers) == 0 && (c.Unsubscribed && len(p.Subscriptions) == 0 || c.CaughtUp && !backlog)
}

// Loss returns what the cut would discard of the topic.
func (t Topic) Loss(ctx context.Context, c Cut, now time.Time) *impact.Impact {
	total := impact.Nothing()
	t.read(ctx, func(p partition, err error) {
		var part *impact.Impact
		switch {
		case err == nil:
			part = t.loss(ctx, c, now, p)
		case errors.Is(err, errUnsubscribed) && c == Cut{Read: Harmless.Read, Unread: c.Unread, Abandoned: c.Abandoned}:
			part = impact.Nothing()
		default:
			part = &impact.Impact{Unknown: err.Error(), Uncertain: c.ReachesUnread() && !errors.Is(err, errUnsubscribed)}
		}
		impact.Add(total, part)
		impact.Doubt(&total.Unknown, part.Unknown)
	})
	return total
}

// loss counts all of a partition if any backlog can go, since that frees the ledgers around it too.
func (t Topic) loss(ctx context.Context, c Cut, now time.Time, p partition) *impact.Impact {
	found, whole := impact.Nothing(), c.takesWhole(p)
	found.LastWrite = p.lastWrite()
	_, compacted := p.Subscriptions[compactor]
	compacted = compacted && whole
	for name, s := range p.Subscriptions {
		whole = whole || name != compactor && c.takesBacklog(now, p, s)
	}
	var messages int64
	var err error
	switch {
	case whole:
		found.Bytes = &p.StorageSize
		messages, err = t.held(ctx, p)
	case p.StorageSize > p.BacklogSize && c.Read.exceeds(now, p.TopicCreationTimeStamp, p.StorageSize):
		found.Bytes = new(p.StorageSize - p.BacklogSize)
		messages, err = t.acknowledged(ctx, p)
	}
	if compacted {
		found.Bytes, err = nil, errors.New("Pulsar leaves what it has compacted out of its figures")
	}
	if found.Messages = &messages; err != nil {
		found.Messages, found.Unknown = nil, uncounted(err)
	}
	for _, name := range t.readers(p) {
		if s := p.Subscriptions[name]; c.takesBacklog(now, p, s) || c.All && len(s.Consumers) > 0 {
			g, err := t.unread(ctx, p, name)
			if found.Groups = append(found.Groups, g); err != nil {
				found.Messages = nil
				impact.Doubt(&found.Unknown, inBatches(err))
			}
		}
	}
	return found
}
