package pulsar

import (
	"context"
	"fmt"

	"topicsync/provider"
	"topicsync/provider/pulsar/internal/admin"
	"topicsync/reconcile/resource"
)

// Check has no trial to ask Pulsar for. It can see the end of the refusals that
// come from other resources: a missing parent, remaining children, connected clients.
func (p *Provider) Check(ctx context.Context, changes []provider.Change) []error {
	return each(changes, func(change provider.Change) error {
		switch {
		case change.Creates() && change.Kind != tenantKind:
			return p.checkParent(ctx, change.Key)
		case change.Deletes() && change.Kind == topicKind:
			return p.checkUnused(ctx, change.Key, isPartitioned(change.Before.Fields))
		case change.Deletes():
			return p.checkEmpty(ctx, change.Key)
		}
		return provider.ErrUnchecked
	})
}

func (p *Provider) checkParent(ctx context.Context, key resource.Key) error {
	parent := parentOf(key)
	err := p.api.Get(ctx, pathOf(parent), new(any))
	if admin.IsMissing(err) {
		return provider.Refusal(fmt.Sprintf("%s does not exist. Define or restore it, and this is created after it.", parent))
	}
	return err
}

func (p *Provider) checkEmpty(ctx context.Context, key resource.Key) error {
	children, err := p.children(ctx, key)
	if err != nil || len(children) == 0 {
		return err
	}
	var names []string
	for _, child := range resource.SortedKeys(children) {
		names = append(names, child.Name)
	}
	return provider.Refusal(fmt.Sprintf("it still holds %s, and nothing is deleted by force. It is deleted once it is empty.", few(names)))
}

func (p *Provider) checkUnused(ctx context.Context, key resource.Key, partitioned bool) error {
	stats, err := p.fetchStatistics(ctx, key, partitioned)
	clients := len(stats.Publishers)
	for _, subscription := range stats.Subscriptions {
		clients += len(subscription.Consumers)
	}
	if clients > 0 {
		return provider.Refusal("clients are connected to it")
	}
	return err
}
