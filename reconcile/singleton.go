package reconcile

import (
	"context"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

func isSingleton(key resource.Key) bool {
	kind := resource.KindNamed(key.Kind)
	return kind != nil && kind.Singleton
}

// list is the provider's List, with the cluster's name on each singleton.
func (c *Cluster) list(ctx context.Context) (provider.Inventory, error) {
	inventory, err := c.Provider.List(ctx)
	for _, kind := range resource.Kinds() {
		if nameless := (resource.Key{Kind: kind.Name}); kind.Singleton && inventory.Keys[nameless] {
			delete(inventory.Keys, nameless)
			inventory.Keys[resource.Key{Kind: kind.Name, Name: c.Name}] = true
		}
	}
	return inventory, err
}

// asWritten is the word that a file with the resource's definition must hold.
func asWritten(key resource.Key) string {
	if isSingleton(key) {
		return key.Kind
	}
	return key.Name
}
