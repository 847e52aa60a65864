package sim

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file adds each cluster's BrokerConfig: one default, and one setting that is rolled over three servers.

const (
	dynamic, rolled = "config.log.roll.ms", "config.num.partitions"
	settingsFile    = "topics/settings.yaml"
)

// servers holds the cluster's default and each server's own value.
type servers struct {
	fields resource.Fields
	own    [3]string
	// byHand says of each field that a person changed it last.
	byHand map[string]bool
	// gaveUp says that a roll was abandoned.
	gaveUp bool
}

func newServers() *servers {
	return &servers{fields: resource.Fields{}, own: [3]string{"1", "1", "1"}, byHand: map[string]bool{}}
}

func settingsKey(b *broker) resource.Key { return resource.Key{Kind: "BrokerConfig", Name: b.name} }

func (s *servers) live(declared resource.Fields) resource.Live {
	live := resource.Live{Found: true, Fields: maps.Clone(s.fields), Preset: map[string]bool{rolled: true, dynamic: len(s.fields) == 0}}
	if wanted, ok := declared[rolled]; ok {
		live.Fields[rolled] = s.own[max(0, slices.IndexFunc(s.own[:], func(v string) bool { return v != wanted }))]
		if s.own[0] != s.own[1] || s.own[1] != s.own[2] {
			live.Uneven = map[string]string{rolled: fmt.Sprint(s.own)}
		}
	}
	return live
}

// changeSettings is a commit to the BrokerConfig, or a change by hand.
func (w *world) changeSettings(b *broker) {
	s, value := b.servers, fmt.Sprint(2+w.rng.IntN(3))
	switch n := w.rng.IntN(10); {
	case n < 5:
		text := pick(w, []string{"log.roll.ms: %s", "num.partitions: %s", "log.roll.ms: %s, num.partitions: %[1]s"})
		text = fmt.Sprintf("kind: BrokerConfig\nconfig: {"+text+"}\n", value)
		w.commit(strings.ReplaceAll(text, "\n", " "), map[string][]byte{settingsFile: []byte(text)})
		return
	case n < 6:
		w.commit("remove the settings", map[string][]byte{settingsFile: nil})
		return
	case n < 8:
		s.fields[dynamic], s.byHand[dynamic] = value, true
	default:
		for i := range pick(w, []int{1, 3}) {
			s.own[i], s.byHand[rolled] = value, true
		}
	}
	w.note("hand: %s's settings are %v %v", b.name, s.fields, s.own)
}

// withSettings serves the BrokerConfig, and leaves all else to the client beneath.
type withSettings struct{ *brokerClient }

func (c withSettings) List(ctx context.Context) (provider.Inventory, error) {
	inventory, err := c.brokerClient.List(ctx)
	if err == nil {
		inventory.Keys = append(inventory.Keys, resource.Key{Kind: "BrokerConfig"})
	}
	return inventory, err
}

func (c withSettings) Read(ctx context.Context, query provider.Query) ([]resource.Live, error) {
	key := settingsKey(c.broker)
	at := slices.IndexFunc(query.Wanted, func(want provider.Want) bool { return want.Key == key })
	if at < 0 {
		return c.brokerClient.Read(ctx, query)
	}
	lives, err := c.brokerClient.Read(ctx, provider.Query{Wanted: slices.Delete(slices.Clone(query.Wanted), at, at+1), Careful: query.Careful})
	if err != nil {
		return nil, err
	}
	return slices.Insert(lives, at, c.readSettings(query.Wanted[at], query.Careful)), nil
}

func (c withSettings) readSettings(want provider.Want, careful bool) resource.Live {
	if c.fault("partial read", want.Kind) {
		return resource.Live{Unreadable: "timed out"}
	}
	s := c.broker.servers
	live := s.live(want.Declared)
	if careful {
		ours := map[string]bool{dynamic: !s.byHand[dynamic], rolled: !s.byHand[rolled] || live.Uneven != nil}
		c.seen[place{cluster: want.Name, topic: want.Name}] = &topic{fields: live.Fields, ours: ours}
	}
	return live
}

func (c withSettings) Apply(ctx context.Context, changes []provider.Change, proceed func() error) (results []provider.Result) {
	for _, change := range changes {
		if change.Key == settingsKey(c.broker) {
			results = append(results, c.applySettings(change, proceed))
		} else {
			results = append(results, c.brokerClient.Apply(ctx, []provider.Change{change}, proceed)...)
		}
	}
	return results
}

func (c withSettings) applySettings(change provider.Change, proceed func() error) provider.Result {
	if change.Creates() {
		c.require(false, 5, "the settings, which always exist, were taken for absent")
		return provider.Result{Refused: map[string]string{resource.Exists: "they exist already"}}
	}
	s, result := c.broker.servers, provider.Result{After: change.Before, Failed: map[string]string{}, Abandoned: map[string]string{}}
	result.After.Fields = maps.Clone(change.Before.Fields)
	send := func(field string, write func()) bool {
		call := fmt.Sprintf("write %s's %s=%v", c.broker.name, field, change.Set[field])
		sent := c.request(call) == nil && proceed() == nil && !c.dead
		if sent {
			c.receive(c.broker, change.Name)
			c.checkSettingsWrite(c.broker, field, change.Set[field])
			write()
		}
		if !sent || c.answer(call) != nil {
			result.Failed[field] = "not sent, or no reply"
		}
		return result.Failed[field] == ""
	}
	for _, field := range change.Set.Names() {
		value := change.Set[field]
		result.After.Fields.Put(field, value)
		if field == dynamic {
			send(field, func() { s.fields.Put(field, value); s.byHand[field] = false })
			continue
		}
		for i := range s.own {
			if s.own[i] == value.Text {
				c.received[place{cluster: c.broker.name, topic: change.Name}] = true // a hand got there first, which a roll takes for done
				continue
			} else if c.fault("abandoned roll", c.broker.name) {
				result.Abandoned[field], s.gaveUp = "the command failed", true
				break
			} else if !send(field, func() { c.count("restart"); s.own[i], s.byHand[field] = value.Text, s.byHand[field] && i > 0 }) {
				break
			}
		}
	}
	return result
}

func (c *controller) checkSettingsWrite(b *broker, field string, to resource.Value) {
	seen, wasRead := c.seen[place{cluster: b.name, topic: b.name}]
	c.require(wasRead, 5, "the settings of %s were written without having been read", b.name)
	def := c.definitions(c.head(b), b).Definitions[settingsKey(b)]
	c.require(def != nil && (field == dynamic || def.Fields.Get(field) == to), 2, "%s of %s is not managed", field, b.name)
	intent := c.recorded(c.repo.tips[stateBranch(b)], b.name).Intent[field]
	// A roll is not held to the value that it replaces, since the servers may each have their own.
	from := seen.value(field)
	replaced := field == rolled || intent.From == from || slices.Contains(intent.To, from)
	c.require(slices.Contains(intent.To, to) && replaced || c.justDamaged(b), 3, "%s of %s was written before that was in Git", field, b.name)
}

// checkSettingsDrift makes sure that neither our writes nor servers that differ are called drift.
func (c *controller) checkSettingsDrift(b *broker, field string, live resource.Value) {
	seen := c.seen[place{cluster: b.name, topic: b.name}]
	c.count("drifted setting")
	c.require(seen.live().Fields.Get(field) == live, 5, "%s of %s is called drifted to %v, which is not what was read", field, b.name, live)
	// A merge, or a commit of what a proposal showed, can bring a value that the cluster has since left.
	proposed := slices.ContainsFunc(c.lines(c.passes[b.name][stateBranch(b)], "resources/"), func(line stored) bool { return line.Offered[field] != nil })
	c.require(seen == nil || !seen.ours[field] || len(c.merged) > 0 || proposed || c.damaged(b), 4, "our own write to %s of %s is called drift", field, b.name)
}

func (w *world) checkSettingsConverged(promise int, b *broker, def *resource.Definition, res reconcile.Resource) {
	switch live := b.servers.live(def.Fields); res.Status {
	case plan.InSync:
		for field, wanted := range def.Fields {
			w.require(live.Fields[field] == wanted, promise, "%s is called in sync, and its %s is not", res.Key, field)
		}
	case plan.Pending:
		w.require(false, promise, "%s is still pending", res.Key)
	case plan.Failed:
		w.require(b.servers.gaveUp, promise, "%s has failed, and no roll did", res.Key)
	}
}
