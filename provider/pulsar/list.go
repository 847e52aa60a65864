package pulsar

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/pulsar/internal/admin"
	"topicsync/reconcile/resource"
)

// listing holds resources, and whether each is a partitioned topic.
type listing map[resource.Key]bool

// List returns the tenants, namespaces and persistent topics. Pulsar has no
// cluster ID, so the cluster's name stands in for one.
func (p *Provider) List(ctx context.Context) (provider.Inventory, error) {
	if err := p.learnSettings(ctx); err != nil {
		return provider.Inventory{}, err
	}
	level, err := p.listTenants(ctx)
	all := listing{}
	for err == nil && len(level) > 0 {
		maps.Copy(all, level)
		level, err = p.listBelow(ctx, level)
	}
	if err != nil {
		return provider.Inventory{}, err
	}
	p.listed = all
	p.lastSeen.keepOnly(all)
	return provider.Inventory{ClusterID: p.broker.cluster, Keys: slices.Collect(maps.Keys(all))}, nil
}

// listTenants falls back on the tenants that definitions name, since only a superuser may list them.
func (p *Provider) listTenants(ctx context.Context) (listing, error) {
	var names []string
	err := p.api.Get(ctx, "tenants", &names)
	if admin.IsDenied(err) {
		err = nil
		for name := range p.tenants {
			if _, err := p.readTenant(ctx, resource.Key{Kind: tenantKind, Name: name}); err == nil {
				names = append(names, name)
			}
		}
	}
	tenants := listing{}
	for _, name := range names {
		tenants[resource.Key{Kind: tenantKind, Name: name}] = false
	}
	return tenants, err
}

func (p *Provider) listBelow(ctx context.Context, parents listing) (all listing, err error) {
	type answer struct {
		children listing
		err      error
	}
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(parents)), func(key resource.Key) bool { return key.Kind == topicKind })
	all = listing{}
	failures := 0
	for _, a := range few.Map(keys, func(key resource.Key) answer {
		children, err := p.children(ctx, key)
		return answer{children, err}
	}) {
		maps.Copy(all, a.children)
		if a.err != nil && !admin.IsMissing(a.err) && !admin.IsDenied(a.err) {
			failures, err = failures+1, cmp.Or(err, a.err)
		}
	}
	// A listing may omit things, so one sick namespace stops no other.
	if failures < len(keys) {
		err = nil
	}
	return all, err
}

// children lists a tenant's namespaces or a namespace's topics, without partitions and system topics.
func (p *Provider) children(ctx context.Context, parent resource.Key) (listing, error) {
	var names, partitioned []string
	children := listing{}
	if parent.Kind == tenantKind {
		err := p.api.Get(ctx, "namespaces/"+escape(parent.Name), &names)
		for _, name := range names {
			children[resource.Key{Kind: namespaceKind, Name: name}] = false
		}
		return children, err
	}
	path := "persistent/" + escapeParts(parent.Name)
	if err := p.api.Get(ctx, path, &names); err != nil {
		return nil, err
	}
	if err := p.api.Get(ctx, path+"/partitioned", &partitioned); err != nil {
		return nil, err
	}
	for i, name := range slices.Concat(names, partitioned) {
		if strings.HasPrefix(name, resource.PersistentScheme) && !resource.IsPartition(name) {
			children[resource.Key{Kind: topicKind, Name: name}] = i >= len(names)
		}
	}
	return children, nil
}
