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

// keys lists the principals that have anything.
func (r *roster) keys() (keys []resource.Key) {
	for name := range r.acls {
		keys = append(keys, principalKey(name))
	}
	for name := range r.quotas {
		if _, listed := r.acls[name]; !listed {
			keys = append(keys, principalKey(name))
		}
	}
	return keys
}

// list never fails, since a cluster's topics must not depend on what it says about its principals.
func (k principals) list(ctx context.Context, located *cluster) *roster {
	r := located.firstRoster(ctx)
	if err := cmp.Or(r.failure, r.noACLs, r.noQuotas); err != nil {
		k.config.Log.Debug("not listing every principal", "reason", err)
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

func (k principals) read(ctx context.Context, c *cluster, query provider.Query) ([]resource.Live, error) {
	lives := make([]resource.Live, len(query.Wanted))
	if !query.Careful && k.listed != nil {
		for i, want := range query.Wanted {
			lives[i] = k.listed.principals.live(want.Name)
		}
		return lives, nil
	}
	jury := &jury{cluster: c, members: c.reachable}
	agreed := make([]bool, len(lives))
	eventually(ctx, k.waits.disagreement, func() bool {
		jury.poll(ctx)
		for i, want := range query.Wanted {
			if !agreed[i] {
				lives[i], agreed[i] = jury.verdict(want.Name)
			}
		}
		return !slices.Contains(agreed, false)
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
