package connect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// The two keys of a configuration that a definition has outside config.
const (
	nameKey  = "name"
	classKey = "connector.class"
)

// Read implements provider.Provider. A quick one sends nothing.
func (p *Provider) Read(ctx context.Context, query provider.Query) ([]resource.Live, error) {
	read := func(want provider.Want) resource.Live {
		live, err := p.read(ctx, want, query.Careful)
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
		return each(query.Wanted, read), nil
	}
	lives := make([]resource.Live, len(query.Wanted))
	for i, want := range query.Wanted {
		lives[i] = read(want)
	}
	return lives, nil
}

// read looks where the record has a connector, and then where Git has it. Failing both, it looks everywhere.
func (p *Provider) read(ctx context.Context, want provider.Want, careful bool) (resource.Live, error) {
	look := func(c *cluster) (resource.Live, error) {
		found, err := c.listed(want.Name)
		if careful && err == nil {
			found, err = c.fetch(ctx, want.Name)
		}
		if err != nil {
			return resource.Live{}, err
		}
		return c.describe(ctx, found, want.Recorded, want.Declared)
	}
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
	state := resource.Connector.Known(resource.ConnectorState)
	switch shown := strings.ToLower(found.status.Connector.State); {
	case slices.Contains(state.Choices, shown):
		live.Fields[state.Name] = shown
	case found.status.Connector.State == failed:
		// That hides what it was told to do, and is no drift. Git can still tell it something else.
		live.Fields[state.Name] = cmp.Or(recorded[state.Name], declared[state.Name], state.Default)
	default:
		live.Frozen = map[string]string{state.Name: "no worker has taken the connector up yet"}
	}
	return live, nil
}
