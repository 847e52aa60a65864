package pulsar

import (
	"context"
	"errors"
	"net/http"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

func (j *job) create(ctx context.Context) error {
	if j.Kind == tenantKind {
		return j.sendTenant(ctx, http.MethodPut)
	}
	if err := j.checkParent(ctx, j.Key); err != nil {
		return err
	}
	below, body, err := j.creation()
	if err == nil {
		err = j.send(ctx, http.MethodPut, below, body)
	}
	if err != nil {
		return err
	}
	if j.live = j.readInherited(ctx); j.live.Unreadable != "" {
		return errors.New(j.live.Unreadable)
	}
	return nil
}

// creation returns the request that makes a namespace or topic, with what cannot wait until afterwards.
func (j *job) creation() (below string, body any, err error) {
	values := j.Set.Fields()
	if reason := j.unfit(j.Key, values, resource.Live{})[replication]; reason != "" {
		return "", nil, provider.Refusal(reason)
	}
	if isPartitioned(values) {
		body, err = encode(j.kind.Field(resource.Partitions), values[resource.Partitions])
		return "partitions", body, err
	}
	if j.Kind == topicKind || values[bundles]+values[replication] == "" {
		return "", nil, nil
	}
	initial := map[string]any{"replication_clusters": resource.Members(values[replication] + "," + j.broker.cluster)}
	if count, ok := values[bundles]; ok {
		body, err = encode(j.kind.Field(bundles), count)
		initial["bundles"] = map[string]any{"numBundles": body}
	}
	return "", initial, err
}

// readInherited describes a resource that has just been made, and so has nothing of its own.
func (j *job) readInherited(ctx context.Context) resource.Live {
	if j.Kind == namespaceKind {
		return resource.Live{Found: true, Inherited: j.broker.defaults}
	}
	parent, err := j.fetchNamespace(ctx, parentOf(j.Key))
	return orUnreadable(resource.Live{Found: true, Inherited: parent.inEffect}, err)
}
