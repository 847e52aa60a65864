package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// principals serves resource.Principal.
type principals struct{ *Provider }

func principalKey(name string) resource.Key {
	return resource.Key{Kind: resource.Principal.Name, Name: name}
}

// roster is one broker's answer about every principal. A section that the
// broker declines to show is unread; any other error fails the whole.
type roster struct {
	acls, quotas     holdings
	noACLs, noQuotas error
	failure          error
}

func (c *cluster) roster(ctx context.Context, address string) *roster {
	r, l := &roster{}, line{address: address}
	if r.acls, r.noACLs = c.describeACLs(ctx, l); r.noACLs != nil && !isRefusal(r.noACLs) {
		return &roster{failure: fmt.Errorf("reading ACLs: %w", r.noACLs)}
	}
	if r.quotas, r.noQuotas = c.describeQuotas(ctx, l); r.noQuotas != nil && !isRefusal(r.noQuotas) {
		return &roster{failure: fmt.Errorf("reading quotas: %w", r.noQuotas)}
	}
	return r
}

func (r *roster) live(name string) resource.Live {
	if r.failure != nil {
		return resource.Live{Unreadable: r.failure.Error()}
	}
	live := resource.Live{Fields: r.acls[name]}
	if quotas := r.quotas[name]; quotas != nil {
		live.Fields = maps.Clone(quotas)
		maps.Copy(live.Fields, r.acls[name])
	}
	live.Found = len(live.Fields) > 0
	if r.noACLs != nil && resource.TakesACLs(name) {
		note(&live.Unread, resource.ACLPrefix+"*", "its ACLs cannot be read: "+r.noACLs.Error())
	}
	if r.noQuotas != nil {
		note(&live.Unread, resource.QuotaPrefix+"*", "its quotas cannot be read: "+r.noQuotas.Error())
	}
	return live
}

// list adds the principals that have anything. It never fails, since
// a cluster's topics must not depend on what it says about these.
func (k principals) list(ctx context.Context, located *cluster, keys map[resource.Key]bool) *roster {
	r := located.firstRoster(ctx)
	if err := cmp.Or(r.failure, r.noACLs, r.noQuotas); err != nil {
		k.config.Log.Debug("not listing every principal", "reason", err)
	}
	for _, section := range []holdings{r.acls, r.quotas} {
		for name := range section {
			keys[principalKey(name)] = true
		}
	}
	return r
}

// firstRoster asks the broker that answered first, on a cluster that has not been surveyed.
func (c *cluster) firstRoster(ctx context.Context) *roster {
	response, err := c.greet(ctx, c.entry)
	if err != nil {
		return &roster{failure: err}
	}
	greeted := &cluster{pool: c.pool, versions: commonVersions(nil, response)}
	return greeted.roster(ctx, c.entry)
}

func (k principals) read(ctx context.Context, c *cluster, query provider.Query) (map[resource.Key]resource.Live, error) {
	var names []string
	for key := range query.Wanted {
		if key.Kind == resource.Principal.Name {
			names = append(names, key.Name)
		}
	}
	lives := make(map[resource.Key]resource.Live, len(names))
	if !query.Careful && k.listed != nil {
		for _, name := range names {
			lives[principalKey(name)] = k.listed.principals.live(name)
		}
		return lives, nil
	}
	jury := &jury{cluster: c, members: c.reachable}
	eventually(ctx, k.waits.disagreement, func() bool {
		jury.poll(ctx)
		names = slices.DeleteFunc(names, func(name string) bool {
			live, agreed := jury.verdict(name)
			lives[principalKey(name)] = live
			return agreed
		})
		return len(names) == 0
	})
	return lives, ctx.Err()
}

// jury reads principals from every reachable broker.
type jury struct {
	*cluster
	// members drops a broker that fails, so that it costs one timeout and no more.
	members []broker
	rosters []*roster
}

func (j *jury) poll(ctx context.Context) {
	rosters := make([]*roster, len(j.members))
	var reading sync.WaitGroup
	for i, b := range j.members {
		reading.Go(func() { rosters[i] = j.roster(ctx, b.address) })
	}
	reading.Wait()
	var answering []broker
	j.rosters = nil
	for i, r := range rosters {
		if r.failure == nil {
			answering, j.rosters = append(answering, j.members[i]), append(j.rosters, r)
		}
	}
	if len(answering) == 0 {
		j.rosters = rosters[:1]
	} else {
		j.members = answering
	}
}

// verdict returns what the last poll showed, which is unreadable if the brokers disagree.
func (j *jury) verdict(name string) (live resource.Live, agreed bool) {
	live = j.rosters[0].live(name)
	for i := 1; i < len(j.rosters); i++ {
		if other := j.rosters[i].live(name); !maps.Equal(live.Fields, other.Fields) || len(live.Unread) != len(other.Unread) {
			return resource.Live{Unreadable: fmt.Sprintf("brokers %d and %d disagree about it for now", j.members[0].id, j.members[i].id)}, false
		}
	}
	return live, true
}
