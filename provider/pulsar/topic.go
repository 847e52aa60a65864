package pulsar

import (
	"context"
	"maps"
	"net/http"
	"strconv"

	"topicsync/provider"
	"topicsync/provider/internal/rest"
	"topicsync/provider/pulsar/internal/admin"
	"topicsync/reconcile/resource"
)

// noPartitions explains a partitioned topic that is there, and for whose policies Pulsar says that it is not.
const noPartitions = "its idle partitions have been removed, and before 4.0.7 Pulsar then hides its policies. " +
	"Run pulsar-admin topics create-missed-partitions for it, or upgrade Pulsar"

func (r *reading) readTopic(ctx context.Context, want provider.Want) (resource.Live, error) {
	key := want.Key
	parent, err := r.namespace(ctx, parentOf(key))
	if err != nil {
		return resource.Live{}, err
	}
	own, err := r.topicFields(ctx, key, want.Declared)
	var unread map[string]string
	if admin.IsMissing(err) && isPartitioned(own) {
		own, unread = resource.Fields{}, map[string]string{resource.ConfigPrefix + "*": noPartitions}
		err = r.fetchPartitions(ctx, key, own)
	}
	if admin.IsMissing(err) || err == nil && unread != nil && !isPartitioned(own) {
		return resource.Live{Lapsed: r.lapse(want.Declared, parent)}, nil
	} else if err != nil {
		return resource.Live{}, err
	}
	// A topic's own list of grants would have its namespace's mixed in.
	decodeGrants(dig(parent.topicGrants, key.Name), own)
	live := r.describe(want, own, parent.inEffect)
	live.Unread = unread
	return live, nil
}

// topicFields costs a request for each policy. So a quick read asks for the
// declared ones, and takes the rest from the last time that it asked for all.
// If a policy cannot be read, it still returns the partitions.
func (r *reading) topicFields(ctx context.Context, key resource.Key, declared resource.Fields) (resource.Fields, error) {
	partitioned, listed := r.listed[key]
	own, known := r.lastSeen.recall(key)
	whole := r.careful || r.whole[key] || !known || !listed || partitioned != isPartitioned(own)

	if !r.careful && listed && !partitioned {
		own[resource.Partitions] = "0"
	} else if whole || isPartitioned(declared) {
		if err := r.fetchPartitions(ctx, key, own); err != nil {
			return nil, err
		}
	}
	for _, policy := range topicPolicies {
		if whole || len(among(policy, declared)) > 0 {
			if err := r.fetchPolicy(ctx, key, policy, own); err != nil {
				return own, err
			}
		}
	}
	r.lastSeen.remember(key, maps.Clone(own), whole)
	return own, nil
}

func (p *Provider) fetchPartitions(ctx context.Context, key resource.Key, fields resource.Fields) error {
	var answer struct{ Partitions int }
	err := p.api.Get(ctx, pathOf(key)+"/partitions", &answer)
	fields[resource.Partitions] = strconv.Itoa(answer.Partitions)
	return err
}

// fetchPolicy replaces a policy's values in fields with the topic's own.
func (p *Provider) fetchPolicy(ctx context.Context, key resource.Key, policy *policy, fields resource.Fields) error {
	var answer any
	err := p.api.Get(ctx, pathOf(key)+"/"+policy.path+"?applied=false", &answer)
	if err != nil && !rest.Said(err, http.StatusMethodNotAllowed) { // topic policies are turned off, so it has none
		return err
	}
	for _, member := range policy.members {
		delete(fields, member.field)
	}
	policy.decode(answer, fields)
	return nil
}

// lapse says whether Pulsar may itself have deleted a missing topic. Its policies
// went with it, so the declared one stands in. A partitioned topic only loses its partitions.
func (p *Provider) lapse(declared resource.Fields, parent namespace) string {
	deletes := parent.inEffect[deletesIdle] != "false"
	if len(among(idlePolicy, declared)) > 0 {
		deletes = declared[deletesIdle] == "true"
	}
	if !deletes || isPartitioned(declared) || p.broker.defaults[deletesIdle] == "false" {
		return ""
	}
	return "Pulsar deletes this topic when it is idle. To keep it, give it or its namespace inactiveTopicPolicies: {deleteWhileInactive: false}."
}
