package kafka

import (
	"context"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/contents"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

var _ provider.Assessor = (*Provider)(nil)

// Assess implements provider.Assessor.
func (p *Provider) Assess(ctx context.Context, stakes []provider.Stake, ignoreGroups []string) []*impact.Impact {
	return contents.Assess(ctx, p.client.Survey, stakes, ignoreGroups)
}

// Survey implements provider.Assessor.
func (p *Provider) Survey(ctx context.Context, keys []resource.Key, ignoreGroups []string) []*impact.Use {
	return contents.Survey(ctx, p.client.Survey, keys, ignoreGroups)
}
