package contents

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"topicsync/provider"
	"topicsync/reconcile/impact"
)

// CheckUnused says, as Provider.Check does, whether Pulsar would delete the topic.
func (t Topic) CheckUnused(ctx context.Context) (verdict error) {
	t.read(ctx, func(p partition, err error) {
		clients := len(p.Publishers)
		for _, s := range p.Subscriptions {
			clients += len(s.Consumers)
		}
		switch {
		case clients > 0:
			verdict = provider.Refusal("clients are connected to it")
		case errors.Is(err, errLeftUnloaded):
			verdict = cmp.Or(verdict, provider.ErrUnchecked)
		default:
			verdict = cmp.Or(verdict, err)
		}
	})
	return verdict
}

// Use returns how much the topic is used. It counts messages only where nobody is connected.
func (t Topic) Use(ctx context.Context) *impact.Use {
	total, use := impact.Nothing(), &impact.Use{}
	t.read(ctx, func(p partition, err error) {
		var idleSince time.Time
		if err == nil {
			idleSince, err = t.idleSince(ctx, p)
		}
		part := &impact.Impact{}
		if err != nil {
			impact.Doubt(&use.Unknown, err.Error())
		} else {
			part = t.holding(ctx, p)
		}
		impact.Add(total, part)
		use.IdleSince = impact.Later(use.IdleSince, idleSince)
	})
	use.Messages, use.Bytes, use.Groups = total.Messages, total.Bytes, total.Groups
	if use.Unknown != "" {
		use.IdleSince = time.Time{}
	} else if use.IdleSince.Equal(total.LastWrite) {
		use.LastWrite = total.LastWrite
	}
	return use
}

// idleSince goes by the ledgers where no message is left: its last was written before the ledger that held it was removed.
func (t Topic) idleSince(ctx context.Context, p partition) (time.Time, error) {
	if last := p.lastWrite(); !last.IsZero() {
		return last, nil
	} else if p.StorageSize > 0 {
		return time.Time{}, errors.New("this broker does not tell the time of the last write")
	}
	var s stored
	err := t.API.Get(ctx, p.path+"/internal-info", &s)
	if err == nil && s.ModificationDate.IsZero() {
		err = errors.New("it is empty, and the broker does not tell since when")
	}
	return s.ModificationDate.UTC(), err
}

func (t Topic) holding(ctx context.Context, p partition) *impact.Impact {
	found, names := &impact.Impact{Bytes: &p.StorageSize, LastWrite: p.lastWrite()}, t.readers(p)
	busy := slices.ContainsFunc(names, func(name string) bool { return len(p.Subscriptions[name].Consumers) > 0 })
	for _, name := range names {
		s := p.Subscriptions[name]
		g := impact.Group{Name: name, Unread: s.MsgBacklog, Active: len(s.Consumers) > 0}
		if !busy {
			g, _ = t.unread(ctx, p, name) // if that fails, so does the count below
		}
		found.Groups = append(found.Groups, g)
	}
	if !busy {
		if messages, err := t.held(ctx, p); err == nil {
			found.Messages = &messages
		}
	}
	return found
}
