package reconcile

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"topicsync/gitsource/manifest"
	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// Export returns a cluster's resources as the files that discovery would offer to
// a repository with nothing but its teams, by path, with a warning for each that cannot be read.
// The name may be empty if there is only one cluster.
func (r *Reconciler) Export(ctx context.Context, name string) (map[string][]byte, []resource.Problem, error) {
	return r.export(ctx, name, (*manifest.Catalog).Add)
}

// ExportWithProfiles is Export, with the settings that definitions repeat drawn into a few profiles.
func (r *Reconciler) ExportWithProfiles(ctx context.Context, name string) (map[string][]byte, []resource.Problem, error) {
	return r.export(ctx, name, (*manifest.Catalog).AddWithProfiles)
}

func (r *Reconciler) export(ctx context.Context, name string, add func(*manifest.Catalog, string, []resource.Definition) (map[string][]byte, error)) (map[string][]byte, []resource.Problem, error) {
	r.running.Lock()
	defer r.running.Unlock()
	chosen, err := r.choose(name)
	if err != nil {
		return nil, nil, err
	} else if len(chosen) != 1 {
		return nil, nil, errors.New("there are several clusters. Choose one with --cluster")
	}
	c := chosen[0]
	defs, problems, err := c.describeAll(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	empty, err := new(manifest.Loader).Load(manifest.Tree{}, r.source.Clusters)
	if err != nil {
		return nil, nil, err
	}
	// The repository may not exist yet, and is needed only for its teams.
	if snap, err := r.snapshot(ctx, Options{}); snap != nil && len(snap.Catalog.For(c.Name).Teams()) > 0 {
		empty = snap.Catalog.OnlyTeams()
	} else if err != nil && strings.Contains(c.Layout, "{team}") {
		problems = append(problems, c.problem(resource.Warning, "The files are placed as if there were no teams: %v", err))
	}
	files, err := add(empty, c.Name, defs)
	return files, problems, err
}

func (c *cluster) describeAll(ctx context.Context) (defs []resource.Definition, problems []resource.Problem, err error) {
	inventory, err := c.list(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range inventory.Endpoints {
		if e.Err != nil && e.Name == "" {
			return nil, nil, e.Err
		} else if e.Err != nil {
			problems = append(problems, c.problem(resource.Warning, "%s: what it holds is left out: %v", e.Name, e.Err))
		}
	}
	query := provider.Query{Careful: true}
	for _, key := range inventory.Keys {
		if c.wants(key) {
			query.Wanted = append(query.Wanted, provider.Want{Key: key})
		}
	}
	lives, err := c.ask(ctx, query)
	for i, live := range lives {
		key := query.Wanted[i].Key
		if def, err := c.describe(key, live); err == nil {
			defs = append(defs, def)
		} else if !errors.Is(err, errNotFound) && !isSingleton(key) { // few users may read a cluster's own settings
			problems = append(problems, resource.Problem{Severity: resource.Warning, Cluster: c.Name, Message: fmt.Sprintf("%s is left out: %v", key, err)})
		}
	}
	return defs, problems, err
}
