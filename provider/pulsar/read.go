package pulsar

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/pulsar/internal/admin"
	"topicsync/reconcile/resource"
)

// reading is one Read. It asks for each namespace once, however many of its topics are wanted.
type reading struct {
	*Provider
	careful bool
	// whole holds the topics of a quick read whose undeclared policies are due for a look.
	whole      map[resource.Key]bool
	namespaces sync.Map
	timeouts   timeouts
}

// Read answers for each wanted resource. It never reads a topic's statistics:
// that loads it, and a loaded topic can be deleted for being idle.
func (p *Provider) Read(ctx context.Context, query provider.Query) ([]resource.Live, error) {
	if err := p.learnSettings(ctx); err != nil {
		return nil, err
	}
	for _, want := range query.Wanted {
		p.tenants[tenantOf(want.Key)] = true
	}
	r := &reading{Provider: p, careful: query.Careful}
	if !query.Careful {
		r.whole = p.lastSeen.due(query.Wanted)
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	lives := few.Map(query.Wanted, func(want provider.Want) resource.Live {
		live, err := r.read(ctx, want)
		r.timeouts.watch(err, giveUp)
		return orUnreadable(live, err)
	})
	return lives, context.Cause(ctx)
}

func orUnreadable(live resource.Live, err error) resource.Live {
	if err != nil {
		return resource.Live{Unreadable: err.Error()}
	}
	return live
}

// readOne is a careful read of one resource.
func (p *Provider) readOne(ctx context.Context, key resource.Key, declared resource.Fields) resource.Live {
	return orUnreadable(p.tryReadOne(ctx, key, declared))
}

func (p *Provider) tryReadOne(ctx context.Context, key resource.Key, declared resource.Fields) (resource.Live, error) {
	r := &reading{Provider: p, careful: true}
	return r.read(ctx, provider.Want{Key: key, Declared: declared})
}

func (r *reading) read(ctx context.Context, want provider.Want) (live resource.Live, err error) {
	switch want.Kind {
	case tenantKind:
		live, err = r.readTenant(ctx, want.Key)
	case namespaceKind:
		live, err = r.readNamespace(ctx, want)
	default:
		live, err = r.readTopic(ctx, want)
	}
	if admin.IsMissing(err) {
		live, err = resource.Live{}, nil
	}
	if want.Declared == nil {
		dropRedundant(live.Fields)
	}
	live.Unfit = r.unfit(want.Key, want.Declared, live)
	if isPulsars(want.Key) {
		live.Fixed = map[string]string{resource.Exists: "Pulsar itself relies on it"}
	}
	return live, err
}

// dropRedundant keeps what says nothing out of a definition that is made from these fields.
func dropRedundant(own resource.Fields) {
	if own[resource.AdminRoles] == "" {
		delete(own, resource.AdminRoles)
	}
	if own[quotaTimePolicy] == own[quotaPolicy] {
		delete(own, quotaTimePolicy)
	}
}

func (p *Provider) readTenant(ctx context.Context, key resource.Key) (resource.Live, error) {
	var answer any
	if err := p.api.Get(ctx, pathOf(key), &answer); err != nil {
		return resource.Live{}, err
	}
	roles, clusters := textOf(dig(answer, "adminRoles")), textOf(dig(answer, "allowedClusters"))
	return resource.Live{
		Found:   true,
		Fields:  resource.Fields{resource.AdminRoles: roles, resource.AllowedClusters: clusters},
		Implied: map[string]bool{resource.AdminRoles: roles == ""},
	}, nil
}

// namespace is all that one request tells of a namespace.
type namespace struct {
	own resource.Fields
	// inEffect is what its topics inherit.
	inEffect    resource.Fields
	topicGrants any
}

func (p *Provider) fetchNamespace(ctx context.Context, key resource.Key) (namespace, error) {
	var answer any
	if err := p.api.Get(ctx, pathOf(key), &answer); err != nil {
		return namespace{}, err
	}
	n := namespace{own: resource.Fields{}, inEffect: maps.Clone(p.broker.defaults), topicGrants: dig(answer, "auth_policies", "destination_auth")}
	for _, policy := range namespacePolicies {
		value := dig(answer, policy.key)
		if policy.perCluster {
			value = dig(value, p.broker.cluster)
		}
		policy.decode(value, n.own)
	}
	maps.Copy(n.inEffect, n.own)
	if !n.own.Get(quotaSize).IsSet {
		n.inEffect.Put(quotaPolicy, p.broker.defaults.Get(quotaPolicy))
	}
	decodeGrants(dig(answer, "auth_policies", "namespace_auth"), n.own)
	return n, nil
}

func (r *reading) namespace(ctx context.Context, key resource.Key) (namespace, error) {
	once, _ := r.namespaces.LoadOrStore(key, sync.OnceValues(func() (namespace, error) { return r.fetchNamespace(ctx, key) }))
	return once.(func() (namespace, error))()
}

func (r *reading) readNamespace(ctx context.Context, want provider.Want) (resource.Live, error) {
	n, err := r.namespace(ctx, want.Key)
	if err != nil {
		return resource.Live{}, err
	}
	own := maps.Clone(n.own)
	own.Put(bundles, want.Declared.Get(bundles)) // Pulsar splits them as it likes
	return r.describe(want, own, r.broker.defaults), nil
}

func (r *reading) describe(want provider.Want, own, inherited resource.Fields) resource.Live {
	policies, declared := policiesOf(want.Kind), want.Declared
	live := resource.Live{Found: true, Fields: own, Implied: implied(policies, own, inherited, declared)}
	if r.careful {
		live.Inherited = withoutOwn(policies, live, inherited, declared)
	}
	return live
}

// unfit says which of the values Pulsar would take and should not, or cannot hold.
func (p *Provider) unfit(key resource.Key, values resource.Fields, live resource.Live) map[string]string {
	clusters, replicated := values[replication]
	if replicated && !slices.Contains(resource.Members(clusters), p.broker.cluster) {
		return map[string]string{replication: "replicationClusters leaves out " + p.broker.cluster +
			", which is this cluster, and Pulsar would delete the namespace's topics. Add it to the list."}
	}
	if key.Kind != topicKind || !live.Found {
		return nil
	}
	const never = " Pulsar cannot change that, and nothing is ever recreated. "
	switch has := live.Fields[resource.Partitions]; {
	case isPartitioned(live.Fields) && !isPartitioned(values):
		return map[string]string{resource.Partitions: "It is partitioned, and its definition is not." + never + "Set partitions: " + has + ", or use another name."}
	case !isPartitioned(live.Fields) && isPartitioned(values):
		return map[string]string{resource.Partitions: "It is not partitioned, and its definition is." + never + "Remove partitions, or use another name."}
	}
	return nil
}

func isPartitioned(fields resource.Fields) bool {
	return strings.Trim(fields[resource.Partitions], "0") != ""
}

func isPulsars(key resource.Key) bool {
	return resource.KindNamed(key.Kind).Owner(key.Name) == resource.OwnerPulsar
}
