package contents

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
)

// Diagnose says whether self can see who reads a topic. A pass works without that, so it never fails.
func Diagnose(ctx context.Context, c *wire.Cluster, self string) provider.Finding {
	const check = "consumer groups"
	r := &reader{Cluster: c}
	unknown := r.readGroups(ctx, nil).unknown
	if unknown == "" && r.deniesNewGroups(ctx) {
		unknown = unseen + "a new one would be hidden"
	}
	if unknown == "" {
		return provider.Found(check, self+" can see every group", nil)
	}
	return provider.Finding{Check: check, Status: provider.Warning, Message: unknown +
		". Plans can then not say who has unread messages, and onUnread: block holds what discards any. " + self + " needs Describe on the cluster and on group *"}
}

// deniesNewGroups describes a group that does not exist, since a broker checks the right first.
func (r *reader) deniesNewGroups(ctx context.Context) bool {
	response, err := askBroker[*kmsg.DescribeGroupsResponse](ctx, r, r.Reachable[0], &kmsg.DescribeGroupsRequest{Groups: []string{"any-new-group"}})
	return err == nil && len(response.Groups) == 1 && response.Groups[0].ErrorCode == kerr.GroupAuthorizationFailed.Code
}
