package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/reconcile/internal/access"
	"topicsync/reconcile/resource"
)

// This file reads who has access.

// whoMayChange returns the principals or roles that are allowed to change some fields, super users aside.
func (p *pass) whoMayChange(ctx context.Context, s *stock, keys []resource.Key, fields []string) (names []string, err error) {
	if p.Broker == resource.Pulsar {
		names, err = p.tenantAdmins(ctx, keys)
	} else {
		var acls access.ACLs
		acls, err = p.liveACLs(ctx, s.Keys)
		for _, key := range keys {
			for _, field := range fields {
				names = append(names, acls.Who(access.ToChange(key, field))...)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (c *Cluster) tenantAdmins(ctx context.Context, keys []resource.Key) (roles []string, _ error) {
	var wanted []provider.Want
	for _, key := range keys {
		name, _, _ := strings.Cut(strings.TrimPrefix(key.Name, resource.PersistentScheme), "/")
		tenant := resource.Key{Kind: resource.PulsarTenant.Name, Name: name}
		if key != tenant && !slices.ContainsFunc(wanted, func(w provider.Want) bool { return w.Key == tenant }) {
			wanted = append(wanted, provider.Want{Key: tenant})
		}
	}
	lives, err := c.ask(ctx, provider.Query{Wanted: wanted})
	for _, live := range lives {
		if live.Unreadable != "" {
			return nil, errors.New(live.Unreadable)
		}
		roles = append(roles, resource.Members(live.Fields[resource.AdminRoles])...)
	}
	return roles, err
}

// liveACLs reads those of every listed principal, in scope or not.
func (c *Cluster) liveACLs(ctx context.Context, listed []resource.Key) (access.ACLs, error) {
	// With no right to read ACLs none is listed, and only asking for one shows why.
	wanted := []provider.Want{{Key: resource.Key{Kind: resource.Principal.Name, Name: access.Everyone}}}
	for _, key := range listed {
		if key.Kind == resource.Principal.Name && key.Name != access.Everyone {
			wanted = append(wanted, provider.Want{Key: key})
		}
	}
	lives, err := c.ask(ctx, provider.Query{Wanted: wanted})
	acls := access.ACLs{}
	for i, live := range lives {
		if reason := cmp.Or(live.Unreadable, live.WhyUnread(resource.ACLPrefix+"any")); reason != "" {
			return nil, errors.New(strings.TrimPrefix(reason, "its ACLs cannot be read: "))
		}
		acls[wanted[i].Name] = resource.ACLs(live.Fields)
	}
	return acls, err
}
