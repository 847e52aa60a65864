package topic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// A throttle is a list of replicas on the topic and a rate on each broker.
// The lists are set first and cleared last, so wherever the process dies,
// a rate of ours has a marked list that vouches for it.
const (
	leaderReplicas   = "leader.replication.throttled.replicas"
	followerReplicas = "follower.replication.throttled.replicas"
	leaderRate       = "leader.replication.throttled.rate"
	followerRate     = "follower.replication.throttled.rate"

	// marker is a partition:broker entry that names no real replica. What comes
	// before it in a list was there already; what follows it is ours.
	marker = "2147483647:2147483647"
)

var (
	listKeys = []string{leaderReplicas, followerReplicas}
	rateKeys = []string{leaderRate, followerRate}
)

func withoutOurThrottle(list string) (others string, marked bool) {
	others, _, marked = strings.Cut(list, marker)
	return strings.TrimSuffix(others, ","), marked
}

func withOurThrottle(others string, ours []string) string {
	if others == "*" {
		return others
	}
	present := resource.Members(others)
	ours = slices.DeleteFunc(ours, func(entry string) bool { return slices.Contains(present, entry) })
	return strings.TrimPrefix(strings.Join(slices.Concat([]string{others, marker}, ours), ","), ",")
}

// othersList is the throttle list that is not ours, as it stands after this change's own settings.
func (a *attempt) othersList(key string) resource.Value {
	if field := resource.ConfigPrefix + key; a.updates(field) {
		return a.Set[field]
	}
	return a.now.Fields.Get(resource.ConfigPrefix + key)
}

// throttle limits the moves that copy data, and waits until the brokers show
// the limit. It reports the attempts that must not go ahead.
func (b *batch) throttle(ctx context.Context, attempts []*attempt, moves map[string][]move) {
	edits := map[string]resource.Values{}
	involved := map[int32]bool{}
	for _, a := range attempts {
		var senders, receivers []string
		for _, m := range moves[a.Name] {
			if added := m.added(); len(added) > 0 {
				senders = append(senders, entries(m.partition, m.from)...)
				receivers = append(receivers, entries(m.partition, added)...)
				for _, id := range m.to {
					involved[id] = true
				}
			}
		}
		if len(receivers) > 0 {
			edits[a.Name] = resource.Values{
				leaderReplicas:   resource.Of(withOurThrottle(a.othersList(leaderReplicas).Text, senders)),
				followerReplicas: resource.Of(withOurThrottle(a.othersList(followerReplicas).Text, receivers)),
			}
		}
	}
	reportFailures(attempts, b.w.Run(ctx, b.w.AlterSettings(kmsg.ConfigResourceTypeTopic, edits)))
	listed := where(attempts, func(a *attempt) bool { return edits[a.Name] != nil && !a.Reported(factorField) })
	if len(listed) == 0 {
		return
	}
	shown := func(a *attempt) bool {
		return a.now.throttled || a.othersList(leaderReplicas).Text == "*" && a.othersList(followerReplicas).Text == "*"
	}
	err := errors.New("the brokers do not show it")
	if len(b.until(ctx, listed, shown, b.w.Waits.Setting)) == 0 {
		err = b.setRates(ctx, involved)
	}
	if err != nil {
		for _, a := range listed {
			a.Report(fmt.Errorf("replicas are only moved under a throttle, and setting it failed: %w", err), factorField)
		}
	}
}

func entries(partition int32, brokers []int32) []string {
	var list []string
	for _, id := range brokers {
		list = append(list, fmt.Sprintf("%d:%d", partition, id))
	}
	return list
}

// setRates leaves alone a rate that is already in force, whoever set it.
func (b *batch) setRates(ctx context.Context, involved map[int32]bool) error {
	var missing []rate
	settings := readBrokerSettings(ctx, b.w.Cluster)
	for _, each := range b.w.Reachable {
		if !involved[each.ID] {
			continue
		}
		if err := settings[each.ID].err; err != nil {
			return err
		}
		for _, key := range rateKeys {
			source := settings[each.ID].byName[key].Source
			if source != kmsg.ConfigSourceDynamicBrokerConfig && source != kmsg.ConfigSourceDynamicDefaultBrokerConfig {
				missing = append(missing, rate{Broker: each.ID, Key: key})
			}
		}
	}
	return b.writeRates(ctx, missing, resource.Of(strconv.FormatInt(b.throttleRate, 10)))
}

// writeRates sets or clears rates, and waits for that to show, since what is written next depends on it.
func (b *batch) writeRates(ctx context.Context, rates []rate, value resource.Value) error {
	for _, each := range b.w.Reachable {
		edits := resource.Values{}
		for _, r := range rates {
			if r.Broker == each.ID {
				edits[r.Key] = value
			}
		}
		if len(edits) == 0 {
			continue
		}
		name := strconv.Itoa(int(each.ID))
		op := b.w.AlterSettings(kmsg.ConfigResourceTypeBroker, map[string]resource.Values{name: edits})
		op.Address, op.Permission = each.Address, "AlterConfigs on the cluster"
		if err := b.w.Run(ctx, op)[name]; err != nil {
			return err
		}
	}
	shown := func() bool {
		settings := readBrokerSettings(ctx, b.w.Cluster)
		return !slices.ContainsFunc(rates, func(r rate) bool {
			own := settings[r.Broker].byName[r.Key].Source == kmsg.ConfigSourceDynamicBrokerConfig
			return settings[r.Broker].err != nil || own != value.IsSet
		})
	}
	if len(rates) > 0 && !wire.Eventually(ctx, b.w.Waits.Setting, shown) {
		return errors.New("the brokers do not show the new rate")
	}
	return nil
}

// clearThrottles takes away what we set for moves that have ended.
func (b *batch) clearThrottles(ctx context.Context, attempts []*attempt) {
	if len(attempts) == 0 || b.w.Dialect.FactorSetting != "" || !b.w.CanReplicate() {
		return
	}
	waiting, err := b.clearRates(ctx, attempts)
	edits := map[string]resource.Values{}
	for _, a := range attempts {
		switch {
		case err != nil:
			a.unfinished(err)
		case waiting != "":
			delete(a.Result.Refused, factorField) // a refusal would not be sent again, to clear up
			a.Running(factorField, waiting)
		case a.now.moving: // whatever is moving keeps its lists
		case a.now.throttled && (a.now.offline || len(b.w.Reachable) < len(b.w.Brokers)) && !a.Reported(factorField):
			a.Running(factorField, "moved; waiting for a stopped broker, to clear its throttle")
		case a.now.throttled:
			edits[a.Name] = resource.Values{}
			for _, key := range listKeys {
				edits[a.Name][key] = a.othersList(key)
			}
		}
	}
	outcomes := b.w.Run(ctx, b.w.AlterSettings(kmsg.ConfigResourceTypeTopic, edits))
	for _, a := range attempts {
		a.unfinished(outcomes[a.Name])
	}
	cleared := where(attempts, func(a *attempt) bool { return edits[a.Name] != nil && outcomes[a.Name] == nil })
	b.until(ctx, cleared, func(a *attempt) bool { return !a.now.throttled }, b.w.Waits.Setting)
}

// unfinished reports a failure to clear up. It is never a refusal, so that the change is sent again.
func (a *attempt) unfinished(err error) {
	if err != nil {
		delete(a.Result.Refused, factorField)
		wire.Note(&a.Result.Failed, factorField, "its throttle could not be cleared: "+err.Error())
	}
}

// clearRates removes our rates unless a move still relies on them. It returns
// why the attempts must be sent again, if no other move of ours will clear them.
func (b *batch) clearRates(ctx context.Context, attempts []*attempt) (waiting string, err error) {
	present, err := ownRates(readBrokerSettings(ctx, b.w.Cluster))
	if wire.IsRefusal(err) && !slices.ContainsFunc(attempts, func(a *attempt) bool { return a.now.throttled }) {
		return "", nil // without that permission, none was set
	}
	ours := slices.DeleteFunc(present, func(r rate) bool {
		return !slices.ContainsFunc(attempts, func(a *attempt) bool { return b.setBy(a, r) })
	})
	if err != nil || len(ours) == 0 {
		return "", err
	}
	ourMove, otherMove, err := b.throttledMoves(ctx)
	switch {
	case err != nil:
		return "", err
	case ourMove != "" && !slices.ContainsFunc(ours, func(r rate) bool { return !r.is(b.throttleRate) }):
		return "", nil
	case ourMove != "" || otherMove != "":
		return "its throttle stays until " + cmp.Or(otherMove, ourMove) + " has moved", nil
	}
	return "", b.writeRates(ctx, ours, resource.Value{})
}

// throttledMoves names a moving topic that we throttle, and one that someone else does.
func (b *batch) throttledMoves(ctx context.Context) (ours, others string, err error) {
	moving, err := reassignments(ctx, b.w.Cluster)
	if err != nil || len(moving) == 0 {
		return "", "", err
	}
	found, err := b.careful.readSettled(ctx, slices.Sorted(maps.Keys(moving)))
	for _, name := range slices.Sorted(maps.Keys(found)) {
		t := found[name]
		listed := func(key string) bool { return t.Fields[resource.ConfigPrefix+key] != "" }
		if t.throttled {
			ours = name
		} else if t.Unreadable != "" || slices.ContainsFunc(listKeys, listed) {
			others = name
		}
	}
	return ours, others, err
}
