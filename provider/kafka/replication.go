package kafka

import (
	"context"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

const (
	minInSync        = resource.ConfigPrefix + "min.insync.replicas"
	leaderReplicas   = "leader.replication.throttled.replicas"
	followerReplicas = "follower.replication.throttled.replicas"
	leaderRate       = "leader.replication.throttled.rate"
	followerRate     = "follower.replication.throttled.rate"
)

func withoutOurThrottle(list string) (string, bool)                    { return list, false }
func (k topics) noteThrottles(context.Context, *panel) (string, error) { return "", nil }
func (b *batch) holdBackMinInSync()                                    {}
func (b *batch) releaseMinInSync(context.Context)                      {}
func (b *batch) checkReplication(ctx context.Context)                  { b.replicate(ctx) }

func (b *batch) replicate(context.Context) {
	for _, j := range where(b.jobs, func(j *job) bool { return j.updates(resource.ReplicationFactor) }) {
		j.report(provider.Refusal("changing the replication factor is not supported yet"), resource.ReplicationFactor)
	}
}
