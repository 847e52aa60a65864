package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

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
func (j *job) othersList(key string) resource.Value {
	if field := resource.ConfigPrefix + key; j.updates(field) {
		return j.Set[field]
	}
	return j.now.Fields.Get(resource.ConfigPrefix + key)
}

// throttle limits the moves that copy data, and waits until the brokers show
// the limit. It reports the jobs that must not go ahead.
func (b *batch) throttle(ctx context.Context, jobs []*job, moves map[string][]move) {
	edits := map[string]resource.Values{}
	involved := map[int32]bool{}
	for _, j := range jobs {
		var senders, receivers []string
		for _, m := range moves[j.Name] {
			if added := m.added(); len(added) > 0 {
				senders = append(senders, entries(m.partition, m.from)...)
				receivers = append(receivers, entries(m.partition, added)...)
				for _, id := range m.to {
					involved[id] = true
				}
			}
		}
		if len(receivers) > 0 {
			edits[j.Name] = resource.Values{
				leaderReplicas:   resource.Of(withOurThrottle(j.othersList(leaderReplicas).Text, senders)),
				followerReplicas: resource.Of(withOurThrottle(j.othersList(followerReplicas).Text, receivers)),
			}
		}
	}
	reportFailures(jobs, b.w.run(ctx, b.w.alterSettings(kmsg.ConfigResourceTypeTopic, edits)))
	listed := where(jobs, func(j *job) bool { return edits[j.Name] != nil && !j.reported(factorField) })
	if len(listed) == 0 {
		return
	}
	shown := func(j *job) bool {
		return j.now.throttled || j.othersList(leaderReplicas).Text == "*" && j.othersList(followerReplicas).Text == "*"
	}
	err := errors.New("the brokers do not show it")
	if len(b.until(ctx, listed, shown, b.waits.setting)) == 0 {
		err = b.setRates(ctx, involved)
	}
	if err != nil {
		for _, j := range listed {
			j.report(fmt.Errorf("replicas are only moved under a throttle, and setting it failed: %w", err), factorField)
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
	settings := b.w.brokerSettings(ctx)
	for _, each := range b.w.reachable {
		if !involved[each.id] {
			continue
		}
		if err := settings[each.id].err; err != nil {
			return err
		}
		for _, key := range rateKeys {
			source := settings[each.id].byName[key].Source
			if source != kmsg.ConfigSourceDynamicBrokerConfig && source != kmsg.ConfigSourceDynamicDefaultBrokerConfig {
				missing = append(missing, rate{Broker: each.id, Key: key})
			}
		}
	}
	return b.writeRates(ctx, missing, resource.Of(strconv.FormatInt(b.config.ReassignThrottle, 10)))
}

// writeRates sets or clears rates, and waits for that to show, since what is written next depends on it.
func (b *batch) writeRates(ctx context.Context, rates []rate, value resource.Value) error {
	for _, each := range b.w.reachable {
		edits := resource.Values{}
		for _, r := range rates {
			if r.Broker == each.id {
				edits[r.Key] = value
			}
		}
		if len(edits) == 0 {
			continue
		}
		name := strconv.Itoa(int(each.id))
		op := b.w.alterSettings(kmsg.ConfigResourceTypeBroker, map[string]resource.Values{name: edits})
		op.address, op.permission = each.address, "AlterConfigs on the cluster"
		if err := b.w.run(ctx, op)[name]; err != nil {
			return err
		}
	}
	shown := func() bool {
		settings := b.w.brokerSettings(ctx)
		return !slices.ContainsFunc(rates, func(r rate) bool {
			own := settings[r.Broker].byName[r.Key].Source == kmsg.ConfigSourceDynamicBrokerConfig
			return settings[r.Broker].err != nil || own != value.IsSet
		})
	}
	if len(rates) > 0 && !eventually(ctx, b.waits.setting, shown) {
		return errors.New("the brokers do not show the new rate")
	}
	return nil
}

// clearThrottles takes away what we set for moves that have ended.
func (b *batch) clearThrottles(ctx context.Context, jobs []*job) {
	if len(jobs) == 0 || b.w.dialect.factorSetting != "" || !b.w.canReplicate() {
		return
	}
	waiting, err := b.clearRates(ctx, jobs)
	edits := map[string]resource.Values{}
	for _, j := range jobs {
		switch {
		case err != nil:
			j.unfinished(err)
		case waiting != "":
			delete(j.result.Refused, factorField) // a refusal would not be sent again, to clear up
			j.running(factorField, waiting)
		case j.now.moving: // whatever is moving keeps its lists
		case j.now.throttled && (j.now.offline || len(b.w.reachable) < len(b.w.brokers)) && !j.reported(factorField):
			j.running(factorField, "moved; waiting for a stopped broker, to clear its throttle")
		case j.now.throttled:
			edits[j.Name] = resource.Values{}
			for _, key := range listKeys {
				edits[j.Name][key] = j.othersList(key)
			}
		}
	}
	outcomes := b.w.run(ctx, b.w.alterSettings(kmsg.ConfigResourceTypeTopic, edits))
	for _, j := range jobs {
		j.unfinished(outcomes[j.Name])
	}
	cleared := where(jobs, func(j *job) bool { return edits[j.Name] != nil && outcomes[j.Name] == nil })
	b.until(ctx, cleared, func(j *job) bool { return !j.now.throttled }, b.waits.setting)
}

// unfinished reports a failure to clear up. It is never a refusal, so that the change is sent again.
func (j *job) unfinished(err error) {
	if err != nil {
		delete(j.result.Refused, factorField)
		note(&j.result.Failed, factorField, "its throttle could not be cleared: "+err.Error())
	}
}

// clearRates removes our rates unless a move still relies on them. It returns
// why the jobs must be sent again, if no other move of ours will clear them.
func (b *batch) clearRates(ctx context.Context, jobs []*job) (waiting string, err error) {
	present, err := ownRates(b.w.brokerSettings(ctx))
	if isRefusal(err) && !slices.ContainsFunc(jobs, func(j *job) bool { return j.now.throttled }) {
		return "", nil // without that permission, none was set
	}
	ours := slices.DeleteFunc(present, func(r rate) bool {
		return !slices.ContainsFunc(jobs, func(j *job) bool { return b.setBy(j, r) })
	})
	if err != nil || len(ours) == 0 {
		return "", err
	}
	ourMove, otherMove, err := b.throttledMoves(ctx)
	switch {
	case err != nil:
		return "", err
	case ourMove != "" && !slices.ContainsFunc(ours, func(r rate) bool { return !r.is(b.config.ReassignThrottle) }):
		return "", nil
	case ourMove != "" || otherMove != "":
		return "its throttle stays until " + cmp.Or(otherMove, ourMove) + " has moved", nil
	}
	return "", b.writeRates(ctx, ours, resource.Value{})
}

// throttledMoves names a moving topic that we throttle, and one that someone else does.
func (b *batch) throttledMoves(ctx context.Context) (ours, others string, err error) {
	moving, err := b.w.reassignments(ctx)
	if err != nil || len(moving) == 0 {
		return "", "", err
	}
	found, err := b.panel.readSettled(ctx, sortedNames(moving), b.waits.disagreement)
	for _, name := range sortedNames(found) {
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
