package pulsar

import (
	"context"
	"errors"
	"net/http"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

func (a *attempt) create(ctx context.Context) error {
	if a.Kind == tenantKind {
		return a.sendTenant(ctx, http.MethodPut)
	}
	if err := a.checkParent(ctx, a.Key); err != nil {
		return err
	}
	below, body, err := a.creation()
	if err == nil {
		err = a.send(ctx, http.MethodPut, below, body)
	}
	if err != nil {
		return err
	}
	if a.live = a.readInherited(ctx); a.live.Unreadable != "" {
		return errors.New(a.live.Unreadable)
	}
	return nil
}

// creation returns the request that makes a namespace or topic, with what cannot wait until afterwards.
func (a *attempt) creation() (below string, body any, err error) {
	values := a.Set.Fields()
	if reason := a.unfit(a.Key, values, resource.Live{})[replication]; reason != "" {
		return "", nil, provider.Refusal(reason)
	}
	if isPartitioned(values) {
		body, err = encode(a.kind.Field(resource.Partitions), values[resource.Partitions])
		return "partitions", body, err
	}
	if a.Kind == topicKind || values[bundles]+values[replication] == "" {
		return "", nil, nil
	}
	initial := map[string]any{"replication_clusters": resource.Members(values[replication] + "," + a.broker.cluster)}
	if count, ok := values[bundles]; ok {
		body, err = encode(a.kind.Field(bundles), count)
		initial["bundles"] = map[string]any{"numBundles": body}
	}
	return "", initial, err
}

// readInherited describes a resource that has just been made, and so has nothing of its own.
func (a *attempt) readInherited(ctx context.Context) resource.Live {
	if a.Kind == namespaceKind {
		return resource.Live{Found: true, Inherited: a.broker.defaults}
	}
	parent, err := a.fetchNamespace(ctx, parentOf(a.Key))
	return orUnreadable(resource.Live{Found: true, Inherited: parent.inEffect}, err)
}
