package topic

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

const (
	// readLanes is how many reads overlap on one broker.
	readLanes = 4
	// readBatch is the most topics in one read: small enough for every lane to get some of 1,000.
	readBatch = 250
)

// Read answers for each wanted topic, in order.
func (k *Kind) Read(ctx context.Context, c *wire.Cluster, query provider.Query) ([]resource.Live, error) {
	names := make([]string, len(query.Wanted))
	for i, want := range query.Wanted {
		names[i] = want.Name
	}
	var found map[string]topic
	var err error
	if query.Careful {
		found, err = k.readCarefully(ctx, c, names, query.Wanted)
	} else {
		found, err = k.readQuickly(ctx, c, names)
	}
	if err != nil {
		return nil, fmt.Errorf("reading topics: %w", err)
	}
	k.condition.learn(found)
	lives := make([]resource.Live, len(names))
	for i, name := range names {
		if lives[i] = found[name].Live; len(lives[i].Implied) > 0 && query.Wanted[i].Declared == nil {
			lives[i].Fields = withoutRedundant(lives[i])
		}
	}
	return lives, nil
}

// withoutRedundant keeps what any new topic would be given out of a definition that is made from this one.
func withoutRedundant(live resource.Live) resource.Fields {
	fields := maps.Clone(live.Fields)
	maps.DeleteFunc(fields, func(field, value string) bool { return live.Implied[field] && live.Inherited[field] == value })
	return fields
}

// readQuickly asks one broker, and only for what the last List did not show.
func (k *Kind) readQuickly(ctx context.Context, c *wire.Cluster, names []string) (map[string]topic, error) {
	found, err := (&describer{Cluster: c}).readFrom(ctx, c.Entry, names, k.listed)
	if len(found) == 0 {
		return nil, err
	}
	for _, name := range names {
		if _, answered := found[name]; !answered {
			found[name] = unreadable(err.Error())
		}
	}
	return found, nil
}

// ReadFrom returns the named topics as one broker has them, for a question that turns on their settings.
func ReadFrom(ctx context.Context, c *wire.Cluster, address string, names []string) (map[string]resource.Live, error) {
	found, err := (&describer{Cluster: c}).readFrom(ctx, address, names, nil)
	lives := make(map[string]resource.Live, len(found))
	for name, t := range found {
		lives[name] = t.Live
	}
	return lives, err
}

// readFrom reads topics from one broker in overlapping batches. It stops at
// the first request that fails, and returns the error with what it has read.
func (d *describer) readFrom(ctx context.Context, address string, names []string, listed map[string]topic) (map[string]topic, error) {
	var (
		mu      sync.Mutex
		batches = slices.Collect(slices.Chunk(names, readBatch))
		found   = make(map[string]topic, len(names))
		failure error
		lanes   sync.WaitGroup
	)
	// exchange takes a lane's last result and gives it its next batch.
	exchange := func(read map[string]topic, err error) (next []string) {
		mu.Lock()
		defer mu.Unlock()
		maps.Copy(found, read)
		if failure == nil {
			failure = err
		}
		if failure == nil && len(batches) > 0 {
			next, batches = batches[0], batches[1:]
		}
		return next
	}
	for lane := range min(readLanes, len(batches)) {
		lanes.Go(func() {
			for batch := exchange(nil, nil); batch != nil; {
				batch = exchange(d.readBatch(ctx, d.Lane(address, lane), batch, listed))
			}
		})
	}
	lanes.Wait()
	return found, failure
}

func (d *describer) readBatch(ctx context.Context, conn wire.Conn, names []string, listed map[string]topic) (map[string]topic, error) {
	found := make(map[string]topic, len(names))
	var unlisted []string
	for _, name := range names {
		if t := listed[name]; t.Found {
			found[name] = t
		} else {
			unlisted = append(unlisted, name)
		}
	}
	if len(unlisted) > 0 {
		byName, err := layouts(ctx, conn, unlisted)
		if err != nil {
			return nil, err
		}
		for _, name := range unlisted {
			found[name] = byName[name]
		}
	}
	if err := d.describe(ctx, conn, found); err != nil {
		return nil, err
	}
	return found, nil
}
