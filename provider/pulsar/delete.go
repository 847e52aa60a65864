package pulsar

import (
	"context"
	"net/http"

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
