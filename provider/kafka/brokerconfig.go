package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// brokerConfigs serves the BrokerConfig kind. There is one, whatever name it is asked for by.
type brokerConfigs struct{ *Provider }

// clusterDefaults is the name under which Kafka keeps the settings of every broker.
const clusterDefaults = ""

// read never fails: not every user may describe the cluster, and topics do not depend on it.
func (k brokerConfigs) read(ctx context.Context, c *cluster, query provider.Query) (lives []resource.Live, _ error) {
	read := k.readQuickly
	if query.Careful {
		read = k.readCarefully
	}
	for _, want := range query.Wanted {
		lives = append(lives, read(ctx, c, want.Declared).Live)
	}
	return lives, nil
}

// readQuickly costs one request, and one for each broker if Git declares anything.
func (k brokerConfigs) readQuickly(ctx context.Context, c *cluster, declared resource.Fields) clusterSettings {
	if len(declared) == 0 {
		return k.combine(c, c.viewsOf(ctx, []broker{{address: c.entry}}, false, nil), nil)
	}
	return k.combine(c, c.viewsOf(ctx, c.brokers, true, sortedNames(settingsOf(declared))), declared)
}

func (k brokerConfigs) readCarefully(ctx context.Context, c *cluster, declared resource.Fields) (s clusterSettings) {
	eventually(ctx, k.waits.disagreement, func() bool {
		s = k.combine(c, c.viewsOf(ctx, c.reachable, true, nil), declared)
		if len(s.restart) > 0 {
			k.assessRoll(ctx, c, &s, declared)
		}
		return !s.disputed
	})
	return s
}

// check asks nothing of a broker that would make the change, and cannot try a roll.
func (k brokerConfigs) check(ctx context.Context, w *writer, changes []provider.Change) []error {
	verdicts := make([]error, len(changes))
	for i, change := range changes {
		if w.whyNoDefaults() != "" {
			verdicts[i] = provider.ErrUnchecked
			continue
		}
		j := &job{Change: &change}
		dynamic, rolled, _ := k.split(ctx, w, j)
		k.setDefaults(ctx, w, j, dynamic)
		if verdicts[i] = j.setback(j.Set.Names()); verdicts[i] == nil && len(rolled) > 0 {
			verdicts[i] = provider.ErrUnchecked
		}
	}
	return verdicts
}

func (k brokerConfigs) apply(ctx context.Context, w *writer, changes []provider.Change) []provider.Result {
	results := make([]provider.Result, len(changes))
	for i, change := range changes {
		j := &job{Change: &change}
		dynamic, rolled, before := k.split(ctx, w, j)
		k.setDefaults(ctx, w, j, dynamic)
		j.result.After = k.readBack(ctx, w.cluster, j, before)
		if len(rolled) > 0 {
			// The defaults are not read again: a change by hand during a long roll is no echo.
			j.result.After = withFields(j.result.After, rolled)
			(&roll{Provider: k.Provider, proceed: w.proceed, clusterName: j.Name, settings: rolled}).run(ctx, j)
		}
		results[i] = j.result
	}
	return results
}

// split divides a change by how the brokers take each setting, and reports those that they cannot.
func (k brokerConfigs) split(ctx context.Context, w *writer, j *job) (dynamic resource.Values, rolled resource.Fields, now clusterSettings) {
	now = k.readCarefully(ctx, w.cluster, j.Set.Fields())
	dynamic, rolled = resource.Values{}, resource.Fields{}
	for field, value := range j.Set {
		obstacle, overtaken := cmp.Or(now.Frozen[field], now.Fixed[field]), j.Overtaken(field, now.Live)
		switch refusal := resource.BrokerConfig.Refuses(field); {
		case refusal != "":
			j.report(provider.Refusal(resource.ShortName(field)+" "+refusal), field)
		case resource.ShortName(field) == field:
			j.report(provider.Refusal("a cluster's settings have no field "+field), field)
		case now.Unreadable != "":
			j.report(errors.New("not sent, since the settings are unreadable: "+now.Unreadable), field)
		case now.restart[field] && obstacle != "" && slices.Contains(k.config.Roll.Keys, resource.ShortName(field)):
			j.running(field, obstacle) // it arose since the plan, and the next plan shows it
		case now.restart[field] && obstacle != "":
			j.report(provider.Refusal(obstacle), field)
		case now.Fixed[field] != "":
			j.report(provider.Refusal(now.Fixed[field]), field)
		case now.restart[field] && !now.holds(field, value):
			rolled[field] = value.Text
		case now.restart[field], !value.IsSet && !j.Before.Fields.Get(field).IsSet && w.whyNoDefaults() != "":
		case overtaken != nil:
			j.report(overtaken, field)
		case field == minInSync && now.holds(field, value): // any write of it makes Kafka forget its eligible leaders
		default:
			dynamic[resource.ShortName(field)] = value
		}
	}
	return dynamic, rolled, now
}

func (k brokerConfigs) setDefaults(ctx context.Context, w *writer, j *job, settings resource.Values) {
	if len(settings) == 0 {
		return
	}
	var err error = provider.Refusal(w.whyNoDefaults())
	if w.whyNoDefaults() == "" {
		op := w.alterSettings(kmsg.ConfigResourceTypeBroker, map[string]resource.Values{clusterDefaults: settings})
		op.permission = "AlterConfigs on the cluster"
		err = w.run(ctx, op)[clusterDefaults]
	}
	for key := range settings {
		j.report(err, resource.ConfigPrefix+key)
	}
}

// whyNoDefaults says why this cluster's defaults are never written, or returns "".
func (c *cluster) whyNoDefaults() string {
	if c.versions != nil && !c.supports(kmsg.IncrementalAlterConfigs, 0) {
		return "this broker can only replace all of its defaults at once, hidden ones included. Make this change by hand"
	}
	return c.dialect.noDefaults
}

// readBack waits for every broker to show what was written. Kafka echoes a default as it was sent.
func (k brokerConfigs) readBack(ctx context.Context, c *cluster, j *job, now clusterSettings) resource.Live {
	var pause backoff
	started := time.Now()
	for len(j.awaited) > 0 {
		now = k.combine(c, c.viewsOf(ctx, c.reachable, true, nil), j.Set.Fields())
		var late []string
		for _, field := range j.awaited {
			if !now.holds(field, j.Set[field]) && now.Frozen[field] == "" {
				late = append(late, field)
			}
		}
		if len(late) == 0 {
			break
		}
		if time.Since(started) > k.waits.existence && time.Now().After(k.busyUntil) || sleep(ctx, pause.next()) != nil {
			j.report(fmt.Errorf("the broker accepted it, but %s", cmp.Or(now.Unreadable, "did not show it in time")), late...)
			break
		}
	}
	return now.Live
}

func withFields(live resource.Live, fields resource.Fields) resource.Live {
	all := resource.Fields{}
	maps.Copy(all, live.Fields)
	maps.Copy(all, fields)
	live.Fields = all
	return live
}
