package connect

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/reconcile/resource"
)

// The two keys of a configuration that a definition has outside config.
const (
	nameKey  = "name"
	classKey = "connector.class"
)

// Read implements provider.Provider. A quick one sends nothing.
func (p *Provider) Read(ctx context.Context, query provider.Query) ([]resource.Live, error) {
	began := time.Now()
	read := func(want provider.Want) resource.Live {
		live, err := p.find(want, func(c *cluster) (resource.Live, error) {
			found, err := c.listed(want.Name)
			if query.Careful && err == nil {
				// One that is restarting shows no state for a moment. One whose worker has died must not hold the pass up.
				await(ctx, began.Add(c.Timeout/6), func() bool {
					found, err = c.fetch(ctx, want.Name)
					return found == nil || found.status.isTakenUp()
				})
			}
			if err != nil {
				return resource.Live{}, err
			}
			return c.describe(ctx, found, want.Recorded, want.Declared)
		})
		if err != nil {
			return resource.Live{Unreadable: err.Error()}
		}
		if place := want.Declared[resource.ConnectCluster]; want.Declared != nil && p.named(place) == nil {
			live.Unfit = map[string]string{resource.ConnectCluster: "Set connect to one of the Connect clusters in the configuration: " + namesOf(p.clusters) + "."}
		}
		if want.Deleting {
			live.Loss = "Its offsets are kept, so a new connector of the same name carries on from them."
		}
		return live
	}
	if query.Careful {
		return few.Map(query.Wanted, read), nil
	}
	lives := make([]resource.Live, len(query.Wanted))
	for i, want := range query.Wanted {
		lives[i] = read(want)
	}
	return lives, nil
}

// find looks where the record has a connector, and then where Git has it. Failing both, it looks everywhere.
func (p *Provider) find(want provider.Want, look func(*cluster) (resource.Live, error)) (resource.Live, error) {
	was, is := want.Recorded[resource.ConnectCluster], want.Declared[resource.ConnectCluster]
	switch recorded, declared := p.named(was), p.named(is); {
	case recorded != nil:
		live, err := look(recorded)
		if err == nil && !live.Found && declared != nil && declared != recorded {
			return look(declared)
		}
		return live, err
	case was != "" && want.Declared == nil: // one of that name elsewhere is not ours to delete
		return resource.Live{}, fmt.Errorf("it is on the Connect cluster %s, which the configuration no longer has. Put connect.%[1]s back", was)
	case declared != nil:
		return look(declared)
	}
	return p.search(look)
}

func (p *Provider) search(look func(*cluster) (resource.Live, error)) (found resource.Live, failure error) {
	var holders []*cluster
	for _, c := range p.clusters {
		live, err := look(c)
		if failure = cmp.Or(failure, err); live.Found {
			found, holders = live, append(holders, c)
		}
	}
	if len(holders) > 1 {
		return resource.Live{}, fmt.Errorf("several Connect clusters have one of that name: %s. Define it with connect set to one of them", namesOf(holders))
	} else if found.Found {
		return found, nil
	}
	return found, failure
}

// describe hides every secret but one that Git has had already.
func (c *cluster) describe(ctx context.Context, found *connector, recorded, declared resource.Fields) (resource.Live, error) {
	if found == nil {
		return resource.Live{}, nil
	}
	known, err := c.settingsOf(ctx, found.config[classKey])
	if err != nil {
		return resource.Live{}, err
	}
	live := resource.Live{Found: true, Fields: make(resource.Fields, len(found.config)+1)}
	live.Fields[resource.ConnectCluster], live.Fields[resource.ConnectorClass] = c.name, found.config[classKey]
	for key, value := range found.config {
		if key == nameKey || key == classKey {
			continue
		}
		field := resource.ConfigPrefix + key
		if value != declared[field] && value != recorded[field] && known.isSecret(key, value) {
			value = resource.Hidden
		}
		live.Fields[field] = value
	}
	switch state := resource.ConnectorState; {
	case !found.status.isTakenUp():
		live.Frozen = map[string]string{state: "no worker has taken the connector up yet"}
	case found.status.Connector.State == failed:
		// That hides what it was told to do, and is no drift. Git can still tell it something else.
		live.Fields[state] = cmp.Or(recorded[state], declared[state], running)
	default:
		live.Fields[state] = strings.ToLower(found.status.Connector.State)
	}
	return live, nil
}

func (s status) isTakenUp() bool {
	return s.Connector.State == failed || verbs[strings.ToLower(s.Connector.State)] != ""
}
