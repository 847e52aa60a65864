package contents

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/internal/tally"
	"topicsync/provider/kafka/internal/topic"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// heirs returns a question for each topic that a change of the cluster's settings reaches, and why there may be more.
func (r *reader) heirs(ctx context.Context, stake provider.Stake, others []inquiry) (questions []*question, missed string) {
	// Sizes come first, so that a topic created in between does not pass for a hidden one.
	stored := r.storedTopics(ctx)
	described, err := r.At(r.Entry).Metadata(ctx, nil)
	if err != nil {
		return nil, err.Error()
	}
	names := make([]string, len(described))
	for i, t := range described {
		names[i] = wire.Text(t.Topic)
		delete(stored, names[i])
	}
	if len(stored) > 0 {
		missed = fmt.Sprintf("cannot see %d of the cluster's topics: grant Describe and DescribeConfigs on all of them", len(stored))
	}
	lives, err := topic.ReadFrom(ctx, r.Cluster, r.Entry, names)
	if err != nil {
		return nil, err.Error()
	}
	changed := map[string]resource.Values{}
	for _, other := range others {
		if other.Kind == resource.Topic.Name {
			changed[other.Name] = other.Set
		}
	}
	defaults := asTopicSettings(stake)
	var unread []string
	for _, name := range slices.Sorted(maps.Keys(lives)) {
		if live := lives[name]; live.Unreadable != "" {
			unread = append(unread, name)
		} else if q := inherit(defaults, name, live, changed[name]); live.Found && (q.cut != harmless || raisesMinInSync(q.Change)) {
			questions = append(questions, q)
		}
	}
	if len(unread) > 0 {
		impact.Doubt(&missed, fmt.Sprintf("cannot tell what %s inherit: %s", impact.Few(unread), lives[unread[0]].Unreadable))
	}
	return questions, missed
}

// storedTopics returns every topic with files on a broker. Unlike a listing, it has those that we may not describe.
func (r *reader) storedTopics(ctx context.Context) map[string]bool {
	stored := map[string]bool{}
	for _, answer := range r.describeLogDirs(ctx, func(wire.Broker) *kmsg.DescribeLogDirsRequest { return kmsg.NewPtrDescribeLogDirsRequest() }) {
		for _, dir := range answer.dirs {
			for _, t := range dir.Topics {
				if len(t.Partitions) > 0 {
					stored[t.Topic] = true
				}
			}
		}
	}
	return stored
}

// asTopicSettings restates a change of the cluster's settings under the names, and in the units, of a topic's.
// Its values are those that will be in effect. A setting that no topic has keeps its name.
func asTopicSettings(stake provider.Stake) provider.Stake {
	restated := provider.Stake{Change: provider.Change{Set: resource.Values{}}}
	for _, field := range stake.Set.Names() {
		name, value := settingBehind(field), tally.After(stake.Change, field)
		if name == retentionTime {
			if outranked(stake.Change, field) {
				continue
			}
			value = shorter(restated.Set, wire.InTopicUnits(resource.ShortName(field), value.Text))
		}
		if restated.Set[name] = value; slices.Contains(stake.Discarding, field) {
			restated.Discarding = append(restated.Discarding, name)
		}
	}
	return restated
}

func settingBehind(field string) string {
	key := resource.ShortName(field)
	if slices.Contains(wire.TimeDefaults["retention.ms"], key) {
		return retentionTime
	}
	if name := resource.ConfigPrefix + strings.TrimPrefix(strings.TrimPrefix(key, "log."), "cleaner."); resource.Topic.Known(name) != nil {
		return name
	}
	return field
}

// outranked reports whether the retention will be set in a finer unit than this field's.
func outranked(c provider.Change, field string) bool {
	units := wire.TimeDefaults["retention.ms"]
	return slices.ContainsFunc(units[:slices.Index(units, resource.ShortName(field))], func(key string) bool {
		value, changes := c.Set[resource.ConfigPrefix+key]
		return value.IsSet || !changes && c.Before.Fields.Get(resource.ConfigPrefix+key).IsSet
	})
}

// shorter is for a change of the retention in two units, either of which may be in effect for a while.
func shorter(set resource.Values, value resource.Value) resource.Value {
	other, both := set[retentionTime]
	if n := tally.Number(other); both && n >= 0 && (tally.Number(value) < 0 || n < tally.Number(value)) {
		return other
	}
	return value
}

// inherit asks what new defaults do to a topic. Its own change may be made too, or be held, so the cut is that of either.
func inherit(defaults provider.Stake, name string, live resource.Live, own resource.Values) *question {
	after := live
	after.Fields = maps.Clone(live.Fields)
	for field, value := range own {
		after.Fields.Put(field, value)
	}
	now := inherited(defaults, live)
	now.Key = resource.Key{Kind: resource.Topic.Name, Name: name}
	return &question{Change: now.Change, cut: cutOf(now).with(cutOf(inherited(defaults, after)))}
}

// inherited leaves out the defaults that the topic overrides.
func inherited(defaults provider.Stake, live resource.Live) provider.Stake {
	overrides := func(field string) bool { return live.Fields.Get(field).IsSet }
	stake := provider.Stake{
		Change:     provider.Change{Set: resource.Values{}, Before: live},
		Discarding: slices.DeleteFunc(slices.Clone(defaults.Discarding), overrides),
	}
	for field, value := range defaults.Set {
		if !overrides(field) {
			// An unset value would pass for a reset, to the default that is being replaced.
			stake.Set[field] = cmp.Or(value, worst(field))
		}
	}
	return stake
}

func worst(field string) resource.Value {
	if field == cleanupPolicy {
		return resource.Of(compact + "," + expire)
	}
	return resource.Of("0")
}
