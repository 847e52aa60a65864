package pulsar

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/pulsar/internal/admin"
)

var _ provider.Diagnoser = (*Provider)(nil)

// DiagnoseConnection implements provider.Diagnoser.
func (p *Provider) DiagnoseConnection(ctx context.Context) []provider.Finding {
	_, err := p.isSuperuser(ctx)
	if err == nil {
		err = p.learnSettings(ctx)
	}
	return []provider.Finding{provider.Found("connection", "Pulsar cluster "+p.broker.cluster, err)}
}

// isSuperuser asks for the list of tenants, which only a superuser gets.
func (p *Provider) isSuperuser(ctx context.Context) (bool, error) {
	err := p.api.Get(ctx, "tenants", new([]string))
	if admin.IsDenied(err) {
		return false, nil
	}
	return err == nil, err
}

// DiagnosePermissions implements provider.Diagnoser.
func (p *Provider) DiagnosePermissions(ctx context.Context, needs []provider.Need) []provider.Finding {
	if superuser, err := p.isSuperuser(ctx); superuser || err != nil {
		return []provider.Finding{provider.Found("permissions", "the role is a superuser", err)}
	}
	findings := []provider.Finding{provider.Found("permissions", "the role is no superuser, so it works only in tenants that it administers", nil)}
	defined := map[string]bool{}
	for _, need := range needs {
		tenant := tenantOf(need.Key)
		defined[tenant] = defined[tenant] || need.Kind == tenantKind && need.Write
	}
	return append(findings, few.Map(slices.Sorted(maps.Keys(defined)), func(tenant string) provider.Finding {
		return p.diagnoseTenant(ctx, tenant, defined[tenant])
	})...)
}

func (p *Provider) diagnoseTenant(ctx context.Context, tenant string, defined bool) provider.Finding {
	check := "tenant " + tenant
	err := p.api.Get(ctx, "namespaces/"+escape(tenant), new([]string))
	switch {
	case admin.IsDenied(err) || admin.IsMissing(err):
		err = fmt.Errorf("%w. Have a superuser create the tenant with topicsync's role in its adminRoles, or use a superuser's token", err)
	case err == nil && defined:
		return provider.Finding{Check: check, Status: provider.Warning, Message: "the role administers it, but only a superuser can apply changes to its PulsarTenant"}
	}
	return provider.Found(check, "the role administers it", err)
}
