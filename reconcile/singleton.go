package reconcile

import (
	"context"
	"slices"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

func isSingleton(key resource.Key) bool {
	kind := resource.KindNamed(key.Kind)
	return kind != nil && kind.Singleton
}

// list is the provider's List, in order and with the cluster's name on each singleton.
func (c *Cluster) list(ctx context.Context) (provider.Inventory, error) {
	inventory, err := c.Provider.List(ctx)
	for i, key := range inventory.Keys {
		if key.Name == "" && isSingleton(key) {
			inventory.Keys[i].Name = c.Name
		}
	}
	slices.SortFunc(inventory.Keys, resource.Key.Compare)
	inventory.Keys = slices.Compact(inventory.Keys)
	return inventory, err
}

// asWritten is the word that a file with the resource's definition must hold.
func asWritten(key resource.Key) string {
	if isSingleton(key) {
		return key.Kind
	}
	return key.Name
}
