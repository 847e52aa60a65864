package contents

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/topic"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// Survey implements provider.Assessor.
func Survey(ctx context.Context, survey Surveyor, keys []resource.Key, ignoreGroups []string) []*impact.Use {
	var names []string
	for _, key := range keys {
		if key.Kind == resource.Topic.Name {
			names = append(names, key.Name)
		}
	}
	uses := make([]*impact.Use, len(keys))
	if names == nil {
		return uses
	}
	byName, err := usesOf(ctx, survey, names, ignoreGroups)
	for i, key := range keys {
		if key.Kind == resource.Topic.Name && err != nil {
			uses[i] = &impact.Use{Unknown: err.Error()}
		} else if key.Kind == resource.Topic.Name {
			uses[i] = byName[key.Name]
		}
	}
	return uses
}

func usesOf(ctx context.Context, survey Surveyor, names, ignoreGroups []string) (map[string]*impact.Use, error) {
	c, err := survey(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := topic.ReadFrom(ctx, c, c.Entry, names)
	if err != nil {
		return nil, err
	}
	r := &reader{Cluster: c, now: time.Now().UTC()}
	r.readLayouts(ctx, settings)
	r.measure(ctx, func(string) bool { return true })
	r.searchNewest(ctx)
	readers := r.readGroups(ctx, ignoreGroups)
	uses := make(map[string]*impact.Use, len(names))
	for name, l := range r.logs {
		uses[name] = l.use(r.now, readers)
	}
	return uses, nil
}

func (l *log) use(now time.Time, rs readers) *impact.Use {
	if l.err != nil {
		return &impact.Use{Unknown: l.err.Error()}
	} else if l.settings.Unreadable != "" {
		return &impact.Use{Unknown: l.settings.Unreadable}
	}
	q := &question{cut: cut{all: true}}
	q.reach = l.reach(q.cut, nil)
	held := l.loss(q)
	use := &impact.Use{Messages: held.Messages, Bytes: held.Bytes, Groups: rs.of(l, q.reach)}
	use.NeverWritten = !slices.ContainsFunc(l.partitions, func(p partition) bool { return p.end > 0 })
	use.LastWrite, use.Unknown = l.lastWrite()
	use.IdleSince = use.LastWrite

	// An emptied partition shows no last write, only that its messages were older than the retention.
	if use.Unknown == "" && slices.ContainsFunc(l.partitions, func(p partition) bool { return p.end > 0 && p.newest < 0 }) {
		limits := cutOf(provider.Stake{Change: provider.Change{Before: l.settings}, Discarding: []string{retentionTime, retentionBytes}})
		if limits.age > now.UnixMilli() || limits.size == 0 {
			use.LastWrite, use.IdleSince, use.Unknown = time.Time{}, time.Time{}, "its messages were deleted, and with them the time of the last write"
		} else if expired := time.UnixMilli(now.UnixMilli() - limits.age).UTC(); expired.After(use.LastWrite) {
			use.LastWrite, use.IdleSince = time.Time{}, expired
		}
	}
	impact.Doubt(&use.Unknown, rs.unknown)
	return use
}

// searchNewest finds the newest timestamps that the brokers did not give, by halving the time in which each can lie.
// It leaves out compacted topics, in which a lookup can miss a newer message.
func (r *reader) searchNewest(ctx context.Context) {
	type span struct{ newest, tooLate int64 }
	spans := map[string]span{}
	for name, l := range r.logs {
		if _, unknown := l.lastWrite(); l.err == nil && unknown != "" && !cleans(l.settings.InEffect(cleanupPolicy), compact) {
			spans[name] = span{-1, r.now.UnixMilli() + 1}
		}
	}
	for first := true; len(spans) > 0; first = false {
		times := map[string]int64{}
		for name, s := range spans {
			// The first look is at the present, in case a message is stamped later.
			if times[name] = (s.newest + s.tooLate + 1) / 2; first {
				times[name] = s.tooLate
			}
		}
		for name, found := range r.lookUp(ctx, times) {
			l, s := r.logs[name], spans[name]
			var failure error
			for _, p := range found {
				s.newest, failure = max(s.newest, p.timestamp), cmp.Or(failure, p.err)
			}
			if s.newest < times[name] {
				s.tooLate = times[name]
			}
			if spans[name] = s; failure != nil {
				l.undated = failure.Error()
				delete(spans, name)
			}
		}
		maps.DeleteFunc(spans, func(name string, s span) bool {
			done := s.tooLate-s.newest <= 1
			for i, p := range r.logs[name].partitions {
				if done && p.end > p.start {
					r.logs[name].partitions[i].newest = s.newest
				}
			}
			return done
		})
	}
}
