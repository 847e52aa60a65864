package pulsar

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/provider/pulsar/internal/admin"
	"topicsync/reconcile/resource"
)

// remove deletes a resource, never by force: what is in it or using it stops that.
func (a *attempt) remove(ctx context.Context) (err error) {
	below := ""
	switch {
	case isPulsars(a.Key):
		return provider.Refusal("Pulsar itself relies on it, so it is never deleted.")
	case a.Kind != topicKind:
		err = a.checkEmpty(ctx, a.Key, func(resource.Key) bool { return false })
	case isPartitioned(a.live.Fields):
		below = "partitions"
	}
	if err == nil {
		err = a.send(ctx, http.MethodDelete, below, nil)
	}
	if admin.IsMissing(err) {
		// The same answer comes for a topic that is now of the other sort.
		if after := a.readOne(ctx, a.Key, nil); !after.Found && after.Unreadable == "" {
			return nil
		}
	}
	return err
}

// statistics is the part of a topic's that matters before deleting it.
type statistics struct {
	Publishers    []any
	Subscriptions map[string]struct {
		MsgBacklog int64
		Consumers  []any
	}
}

func (p *Provider) fetchStatistics(ctx context.Context, key resource.Key, partitioned bool) (s statistics, err error) {
	below := "/stats"
	if partitioned {
		below = "/partitioned-stats?perPartition=false"
	}
	err = p.api.Get(ctx, pathOf(key)+below, &s)
	return s, err
}

// loss names the subscriptions with unread messages, which do not stop Pulsar deleting a topic.
func (p *Provider) loss(ctx context.Context, key resource.Key, partitioned bool) string {
	stats, err := p.fetchStatistics(ctx, key, partitioned)
	if err != nil && !admin.IsMissing(err) {
		return "Its subscriptions may have unread messages, which cannot be counted: " + err.Error()
	}
	var behind []string
	for _, name := range slices.Sorted(maps.Keys(stats.Subscriptions)) {
		if unread := stats.Subscriptions[name].MsgBacklog; unread > 0 {
			behind = append(behind, fmt.Sprintf("%s (%d)", name, unread))
		}
	}
	if len(behind) == 0 {
		return ""
	}
	return "Subscriptions have unread messages, which go with it: " + few(behind) + "."
}

func few(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
