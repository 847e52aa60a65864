package topic

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// brokerSettings holds the few settings of one broker that bear on topics.
type brokerSettings struct {
	byName map[string]wire.Setting
	err    error
}

// readBrokerSettings asks each reachable broker about itself.
func readBrokerSettings(ctx context.Context, c *wire.Cluster) map[int32]*brokerSettings {
	names := []string{leaderRate, followerRate}
	for _, behind := range wire.TimeDefaults {
		names = append(names, behind...)
	}
	answers := wire.SideBySide(c.Reachable, func(b wire.Broker) *brokerSettings {
		byName, err := c.DescribeBroker(ctx, b, names)
		return &brokerSettings{byName, err}
	})
	all := map[int32]*brokerSettings{}
	for i, b := range c.Reachable {
		all[b.ID] = answers[i]
	}
	return all
}

// beneath returns what a topic would inherit without this override, unset if that is unknown.
func (b *brokerSettings) beneath(override *wire.Setting) resource.Value {
	for _, synonym := range override.ConfigSynonyms {
		if synonym.Source != kmsg.ConfigSourceDynamicTopicConfig && synonym.Value != nil {
			return wire.InTopicUnits(synonym.Name, *synonym.Value)
		}
	}
	for _, name := range wire.TimeDefaults[override.Name] {
		if value := b.byName[name].Value; value != nil {
			return wire.InTopicUnits(name, *value)
		}
	}
	return resource.Value{}
}
