package reconcile

import (
	"context"
	"hash/maphash"
	"slices"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// listing is a cluster's last keys, sorted, with a digest that takes no account of their order.
type listing struct {
	keys   []resource.Key
	digest uint64
}

var listingSeed = maphash.MakeSeed()

// list is the provider's List, with the cluster's name on each singleton. Its keys
// are in order and must not be modified. They are sorted again only if they have changed.
func (c *cluster) list(ctx context.Context) (provider.Inventory, error) {
	inventory, err := c.Provider.List(ctx)
	if err != nil {
		return inventory, err
	}
	var digest uint64
	for i, key := range inventory.Keys {
		if key.Name == "" && isSingleton(key) {
			inventory.Keys[i].Name = c.Name
		}
		digest += maphash.Comparable(listingSeed, key)
	}
	if digest != c.listing.digest {
		slices.SortFunc(inventory.Keys, resource.Key.Compare)
		c.listing = listing{slices.Compact(inventory.Keys), digest}
	}
	inventory.Keys = c.listing.keys
	return inventory, nil
}
