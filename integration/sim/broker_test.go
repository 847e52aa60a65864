package sim

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

const (
	retention = "config.retention.ms"
	segment   = "config.segment.bytes"
	// The broker caps clamped, and refuses tooSmall as a segment's size.
	clamped, ceiling = "config.flush.ms", 5000
	tooSmall         = "20"
	ignored          = "config.segment.ms"
	excluded         = "theirs"
)

var defaults = resource.Fields{retention: "604800000", segment: "1073741824", clamped: "5000", ignored: "604800000"}

type broker struct {
	name   string
	topics map[string]*topic
	// old holds each topic as it was before its last change, for reads that lag.
	old map[string]*topic
	// throttled holds the topics for which a move of ours has left throttles.
	throttled map[string]bool
	// denied holds the topics to which controllers may not write.
	denied map[string]bool
	// late holds writes that will land, at the latest just before the next.
	late    []func()
	down    bool
	servers *servers
}

type topic struct {
	id     string
	fields resource.Fields
	// ours marks the fields that a controller wrote last.
	ours   map[string]bool
	moving bool
}

// edit keeps a topic's present state for lagging reads, and returns a copy to change.
func (b *broker) edit(name string) *topic {
	t := b.topics[name]
	if b.old[name] = t; t == nil {
		return nil
	}
	b.topics[name] = &topic{id: t.id, fields: maps.Clone(t.fields), ours: maps.Clone(t.ours), moving: t.moving}
	return b.topics[name]
}

func (w *world) newTopic(b *broker, name string) *topic {
	b.edit(name)
	delete(b.throttled, name)
	w.serial++
	b.topics[name] = &topic{id: fmt.Sprint("id", w.serial), fields: resource.Fields{resource.Partitions: "1", resource.ReplicationFactor: "1"}, ours: map[string]bool{}}
	return b.topics[name]
}

func (t *topic) live() resource.Live {
	if t == nil {
		return resource.Live{}
	}
	if t.id == "" { // a principal
		return resource.Live{Found: true, Fields: t.fields}
	}
	live := resource.Live{Found: true, ID: t.id, Fields: t.fields, Inherited: defaults}
	if t.moving {
		live.Frozen = map[string]string{resource.ReplicationFactor: "moving", resource.Partitions: "moving"}
	}
	return live
}

// value is a field's value, with existence as one of them.
func (t *topic) value(field string) resource.Value {
	if field == resource.Exists {
		return map[bool]resource.Value{true: resource.Present, false: resource.Absent}[t != nil]
	}
	return t.live().Fields.Get(field)
}

// landLateWrites makes the writes that had timed out and were still on their way.
func (b *broker) landLateWrites() {
	for _, land := range b.late {
		land()
	}
	b.late = nil
}

// brokerClient is one controller's provider.
type brokerClient struct {
	*controller
	broker *broker
}

func (c *brokerClient) request(call string) error {
	c.brokerCalls++
	if err := c.reach(call); err != nil || c.broker.down {
		return errFault
	}
	return nil
}

// lagging returns a topic as a broker that may be behind shows it.
func (c *brokerClient) lagging(name string) *topic {
	if old, changed := c.broker.old[name]; changed && c.fault("stale read", name) {
		return old
	}
	return c.broker.topics[name]
}

func (c *brokerClient) List(context.Context) (provider.Inventory, error) {
	c.beginPass(c.broker)
	if err := c.request("list"); err != nil {
		return provider.Inventory{}, err
	}
	inventory := provider.Inventory{ClusterID: c.broker.name}
	for _, name := range slices.Compact(slices.Clone(names)) {
		if c.lagging(name) != nil {
			inventory.Keys = append(inventory.Keys, keyOf(name))
		}
	}
	return inventory, nil
}

func keyOf(name string) resource.Key {
	if name == principal {
		return resource.Key{Kind: "Principal", Name: name}
	}
	return resource.Key{Kind: "Topic", Name: name}
}

func (c *brokerClient) Read(_ context.Context, query provider.Query) ([]resource.Live, error) {
	if err := c.request("read"); err != nil {
		return nil, err
	}
	if !query.Careful {
		c.quickReads++
	}
	live := make([]resource.Live, len(query.Wanted))
	for i, want := range query.Wanted {
		key := want.Key
		t := c.lagging(key.Name)
		switch {
		case c.fault("partial read", key.Name):
			live[i] = resource.Live{Unreadable: "timed out"}
		case query.Careful && t != c.broker.topics[key.Name]:
			live[i] = resource.Live{Unreadable: "the brokers disagree"}
		default:
			if live[i] = t.live(); t != nil && c.broker.throttled[key.Name] {
				live[i].Leftover = resource.ReplicationFactor
			}
			if query.Careful {
				c.sawCarefully(c.broker, key.Name, t)
			}
		}
	}
	return live, nil
}

func (b *broker) refusal(change provider.Change) string {
	if b.denied[change.Name] {
		return "not authorised"
	} else if change.Set[segment].Text == tooSmall {
		return "segment.bytes is too small"
	}
	return ""
}

func (c *brokerClient) Check(_ context.Context, changes []provider.Change) []error {
	errs, failure := make([]error, len(changes)), c.request("check")
	for i, change := range changes {
		if errs[i] = failure; c.broker.refusal(change) != "" {
			errs[i] = provider.Refusal(c.broker.refusal(change))
		}
	}
	return errs
}

func (c *brokerClient) Apply(_ context.Context, changes []provider.Change, proceed func() error) (results []provider.Result) {
	for _, change := range changes {
		result := provider.Result{Refused: map[string]string{}, Failed: map[string]string{}, Running: map[string]string{}}
		var after *topic
		for _, set := range requests(change) {
			part := provider.Change{Key: change.Key, Set: set, Before: change.Before}
			outcome, text := c.send(part, proceed, &result, &after)
			for name := range set {
				if outcome != nil {
					outcome[name] = text
				}
			}
		}
		result.After = after.live()
		results = append(results, result)
	}
	return results
}

// requests splits a change as Kafka does, so that it can be half applied.
func requests(change provider.Change) (sets []resource.Values) {
	if change.Creates() || change.Deletes() {
		return []resource.Values{change.Set}
	}
	if change.Name == principal {
		return additionsThenRemovals(change.Set)
	}
	settings := maps.Clone(change.Set)
	for _, name := range []string{resource.Partitions, resource.ReplicationFactor} {
		if v, ok := settings[name]; ok {
			sets = append(sets, resource.Values{name: v})
			delete(settings, name)
		}
	}
	if len(settings) > 0 {
		sets = append(sets, settings)
	}
	return sets
}

// send makes one request, and returns which of the result's maps its fields belong in, if any.
func (c *brokerClient) send(change provider.Change, proceed func() error, result *provider.Result, after **topic) (map[string]string, string) {
	b, call := c.broker, fmt.Sprintf("write %s/%s %v", c.broker.name, change.Name, change.Set)
	if err := c.request(call); err != nil || proceed() != nil || c.dead {
		return result.Failed, "not sent"
	}
	c.receive(b, change.Name)
	if change.Name == principal {
		*after = c.writePrincipal(change)
		return c.reply(call, result)
	}
	b.landLateWrites()
	t := b.topics[change.Name]
	factor, moves := change.Set[resource.ReplicationFactor]
	moves = moves && !change.Creates()
	switch _, grows := change.Set[resource.Partitions]; {
	case moves && (!change.Before.Found || t != nil && !t.moving && (!factor.IsSet || t.fields[resource.ReplicationFactor] == factor.Text)):
		delete(b.throttled, change.Name)
		*after = t
		return c.reply(call+": throttles cleared", result)
	case b.refusal(change) != "":
		c.count("refusal")
		c.wrote(call)
		return result.Refused, b.refusal(change)
	case change.Creates() && t != nil:
		return result.Refused, "it exists already"
	case change.Deletes() && (t == nil || t.id != change.Before.ID):
		return nil, ""
	case !change.Creates() && (t == nil || t.moving && (moves || grows)):
		return result.Failed, "not now"
	case !change.Creates() && grows && number(t.fields[resource.Partitions]) > number(change.Set[resource.Partitions].Text):
		c.checkGrowth(b, change)
		return result.Refused, "partitions cannot shrink"
	}
	c.checkWrite(b, change)
	if !moves && !change.Creates() && !change.Deletes() && !change.Set[resource.Partitions].IsSet && c.fault("late write", call) {
		c.wrote(call)
		b.late = append(b.late, func() {
			if now := b.topics[change.Name]; now != nil && now.id == t.id {
				c.note("late: %s", call)
				c.write(change)
			}
		})
		return result.Failed, "timed out"
	}
	*after = c.write(change)
	if moves {
		c.count("move")
		(*after).moving, b.throttled[change.Name] = true, true
	}
	if outcome, text := c.reply(call, result); outcome != nil || !moves {
		return outcome, text
	}
	return result.Running, "moving"
}

func (c *brokerClient) reply(call string, result *provider.Result) (map[string]string, string) {
	if c.answer(call) != nil {
		return result.Failed, "no reply"
	}
	return nil, ""
}

func (c *brokerClient) write(change provider.Change) *topic {
	t := c.broker.edit(change.Name)
	switch {
	case change.Deletes():
		c.count("delete")
		delete(c.broker.topics, change.Name)
		return nil
	case change.Creates():
		c.count("create")
		t = c.newTopic(c.broker, change.Name)
	}
	for name, v := range change.Set {
		if name == clamped && v.IsSet && number(v.Text) > ceiling {
			v = resource.Of(fmt.Sprint(ceiling))
		}
		if name != resource.Exists {
			t.fields.Put(name, v)
			t.ours[name] = true
		}
	}
	return t
}

func (c *brokerClient) Close() {}
