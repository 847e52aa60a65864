// Package settings reads and changes the brokers' own settings, and rolls those that need a restart.
package settings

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
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// Kind serves resource.BrokerConfig. There is one, whatever name it is asked for by.
type Kind struct{ Roll RollConfig }

// List asks nothing.
func (k *Kind) List(context.Context, *wire.Cluster) ([]resource.Key, error) {
	return []resource.Key{{Kind: resource.BrokerConfig.Name}}, nil
}

// clusterDefaults is the name under which Kafka keeps the settings of every broker.
const clusterDefaults = ""

// Read never fails: not every user may describe the cluster, and topics do not depend on it.
func (k *Kind) Read(ctx context.Context, c *wire.Cluster, query provider.Query) (lives []resource.Live, _ error) {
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
func (k *Kind) readQuickly(ctx context.Context, c *wire.Cluster, declared resource.Fields) clusterSettings {
	if len(declared) == 0 {
		return k.combine(c, viewsOf(ctx, c, []wire.Broker{{Address: c.Entry}}, false, nil), nil)
	}
	return k.combine(c, viewsOf(ctx, c, c.Brokers, true, slices.Sorted(maps.Keys(wire.SettingsOf(declared)))), declared)
}

func (k *Kind) readCarefully(ctx context.Context, c *wire.Cluster, declared resource.Fields) (s clusterSettings) {
	wire.Eventually(ctx, c.Waits.Disagreement, func() bool {
		s = k.combine(c, viewsOf(ctx, c, c.Reachable, true, nil), declared)
		if len(s.restart) > 0 {
			assessRoll(ctx, c, &s, declared)
		}
		return !s.disputed
	})
	return s
}

// Check asks nothing of a broker that would make the change, and cannot try a roll.
func (k *Kind) Check(ctx context.Context, w *wire.Writer, changes []provider.Change) []error {
	verdicts := make([]error, len(changes))
	for i, change := range changes {
		if whyNoDefaults(w.Cluster) != "" {
			verdicts[i] = provider.ErrUnchecked
			continue
		}
		a := &wire.Attempt{Change: &change}
		dynamic, rolled, _ := k.split(ctx, w, a)
		k.setDefaults(ctx, w, a, dynamic)
		if verdicts[i] = a.FirstError(a.Set.Names()); verdicts[i] == nil && len(rolled) > 0 {
			verdicts[i] = provider.ErrUnchecked
		}
	}
	return verdicts
}

// Apply writes the defaults, and then rolls what needs a restart.
func (k *Kind) Apply(ctx context.Context, w *wire.Writer, changes []provider.Change) []provider.Result {
	results := make([]provider.Result, len(changes))
	for i, change := range changes {
		a := &wire.Attempt{Change: &change}
		dynamic, rolled, before := k.split(ctx, w, a)
		k.setDefaults(ctx, w, a, dynamic)
		a.Result.After = k.readBack(ctx, w, a, before)
		if len(rolled) > 0 {
			// The defaults are not read again: a change by hand during a long roll is no echo.
			a.Result.After = withFields(a.Result.After, rolled)
			(&roll{RollConfig: k.Roll, w: w, clusterName: a.Name, settings: rolled}).run(ctx, a)
		}
		results[i] = a.Result
	}
	return results
}

// split divides a change by how the brokers take each setting, and reports those that they cannot.
func (k *Kind) split(ctx context.Context, w *wire.Writer, a *wire.Attempt) (dynamic resource.Values, rolled resource.Fields, now clusterSettings) {
	now = k.readCarefully(ctx, w.Cluster, a.Set.Fields())
	dynamic, rolled = resource.Values{}, resource.Fields{}
	for field, value := range a.Set {
		obstacle, overtaken := cmp.Or(now.Frozen[field], now.Fixed[field]), a.Overtaken(field, now.Live)
		switch refusal := resource.BrokerConfig.Refuses(field); {
		case refusal != "":
			a.Report(provider.Refusal(resource.ShortName(field)+" "+refusal), field)
		case resource.ShortName(field) == field:
			a.Report(provider.Refusal("a cluster's settings have no field "+field), field)
		case now.Unreadable != "":
			a.Report(errors.New("not sent, since the settings are unreadable: "+now.Unreadable), field)
		case now.restart[field] && obstacle != "" && slices.Contains(k.Roll.Keys, resource.ShortName(field)):
			a.Running(field, obstacle) // it arose since the plan, and the next plan shows it
		case now.restart[field] && obstacle != "":
			a.Report(provider.Refusal(obstacle), field)
		case now.Fixed[field] != "":
			a.Report(provider.Refusal(now.Fixed[field]), field)
		case now.restart[field] && !now.holds(field, value):
			rolled[field] = value.Text
		case now.restart[field], !value.IsSet && !a.Before.Fields.Get(field).IsSet && whyNoDefaults(w.Cluster) != "":
		case overtaken != nil:
			a.Report(overtaken, field)
		case field == wire.MinInSync && now.holds(field, value): // any write of it makes Kafka forget its eligible leaders
		default:
			dynamic[field] = value
		}
	}
	return dynamic, rolled, now
}

func (k *Kind) setDefaults(ctx context.Context, w *wire.Writer, a *wire.Attempt, settings resource.Values) {
	if reason := whyNoDefaults(w.Cluster); reason != "" {
		a.Report(provider.Refusal(reason), settings.Names()...)
		return
	}
	w.Edit(ctx, wire.Edits{a: settings}, wire.Editor{
		Send: func(edits map[string]resource.Values) map[string]error {
			op := w.AlterSettings(kmsg.ConfigResourceTypeBroker, map[string]resource.Values{clusterDefaults: edits[a.Name]})
			op.Permission = "AlterConfigs on the cluster"
			return map[string]error{a.Name: w.Run(ctx, op)[clusterDefaults]}
		},
		Reread: func([]string) map[string]resource.Live {
			return map[string]resource.Live{a.Name: k.readCarefully(ctx, w.Cluster, a.Set.Fields()).Live}
		},
	})
}

// whyNoDefaults says why this cluster's defaults are never written, or returns "".
func whyNoDefaults(c *wire.Cluster) string {
	if c.Surveyed() && !c.Supports(kmsg.IncrementalAlterConfigs, 0) {
		return "this broker can only replace all of its defaults at once, hidden ones included. Make this change by hand"
	}
	return c.Dialect.NoDefaults
}

// readBack waits for every broker to show what was written. Kafka echoes a default as it was sent.
func (k *Kind) readBack(ctx context.Context, w *wire.Writer, a *wire.Attempt, now clusterSettings) resource.Live {
	var pause wire.Backoff
	started := time.Now()
	for len(a.Awaited) > 0 {
		now = k.combine(w.Cluster, viewsOf(ctx, w.Cluster, w.Reachable, true, nil), a.Set.Fields())
		var late []string
		for _, field := range a.Awaited {
			if !now.holds(field, a.Set[field]) && now.Frozen[field] == "" {
				late = append(late, field)
			}
		}
		if len(late) == 0 {
			break
		}
		if time.Since(started) > w.Waits.Existence && !w.Busy() || wire.Sleep(ctx, pause.Next()) != nil {
			a.Report(fmt.Errorf("the broker accepted it, but %s", cmp.Or(now.Unreadable, "did not show it in time")), late...)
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
