package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/internal/rest"
	"topicsync/reconcile/resource"
)

// Check implements provider.Provider. Validating can make a plugin open connections with the
// worker's secrets, so what nobody has reviewed is sent only where the configuration allows it.
func (p *Provider) Check(ctx context.Context, changes []provider.Change) []error {
	return few.Map(changes, func(change provider.Change) error {
		c := p.homeOf(change)
		edits, err := editsOf(change)
		switch {
		case err != nil:
			return err
		case len(edits) == 0, provider.Unmerged(ctx) && !c.ValidatePlans:
			return provider.ErrUnchecked
		}
		found, err := c.fetch(ctx, change.Name)
		if err != nil {
			return err
		}
		return c.validate(ctx, edits.over(change.Name, found))
	})
}

// homeOf is never nil, since Read finds a definition that names no cluster unfit.
func (p *Provider) homeOf(change provider.Change) *cluster {
	if change.Before.Found {
		return p.named(change.Before.Fields[resource.ConnectCluster])
	}
	return p.named(change.Declared[resource.ConnectCluster])
}

// edits is a change to a configuration, as PATCH takes it: a null removes its key.
type edits map[string]resource.Value

// configFields returns those of a change's fields that are in the connector's configuration.
func configFields(change provider.Change) []string {
	return slices.DeleteFunc(change.Set.Names(), func(field string) bool {
		return field != resource.ConnectorClass && !strings.HasPrefix(field, resource.ConfigPrefix)
	})
}

func editsOf(change provider.Change) (edits, error) {
	all := edits{}
	for _, field := range configFields(change) {
		key := resource.ShortName(field)
		if field == resource.ConnectorClass {
			key = classKey
		}
		if all[key] = change.Set[field]; all[key].Text == resource.Hidden {
			return nil, provider.Refusal(key + " held a secret, which topicsync did not keep and cannot put back. Give it a config provider's reference in the definition")
		}
	}
	return all, nil
}

// over returns the whole configuration that the edits make of a connector's, or of none.
func (e edits) over(name string, found *connector) map[string]string {
	config := resource.Fields{nameKey: name}
	if found != nil {
		maps.Copy(config, found.config)
	}
	for key, value := range e {
		config.Put(key, value)
	}
	return config
}

// validate names the settings at fault, and leaves out what Connect says of them.
func (c *cluster) validate(ctx context.Context, config map[string]string) error {
	var verdict struct {
		Errors  int `json:"error_count"`
		Configs []struct {
			Value struct {
				Name   string
				Errors []string
			}
		}
	}
	path := pluginPath(config[classKey]) + "/validate"
	switch err := c.api.AskWith(ctx, http.MethodPut, path, config, &verdict); {
	case rest.StatusOf(err) == http.StatusForbidden:
		return fmt.Errorf("%w: %w", provider.ErrNotAllowed, provider.Refusal(err.Error()))
	case isRefusal(err):
		return provider.Refusal(err.Error())
	case err != nil || verdict.Errors == 0:
		return err
	}
	known, _ := c.settingsOf(ctx, config[classKey]) // without them, fewer are named
	var faulty []string
	for _, setting := range verdict.Configs {
		// Any other name may have been built from a resolved value, as a transform's settings are.
		name := setting.Value.Name
		if _, sent := config[name]; len(setting.Value.Errors) > 0 && (sent || known[name] != "") {
			faulty = append(faulty, name)
		}
	}
	slices.Sort(faulty)
	faulty = slices.Compact(faulty)
	what := cmp.Or(strings.Join(faulty, ", "), "the configuration")
	if slices.Contains(faulty, classKey) && known == nil {
		return provider.Refusal(noSuchClass)
	}
	return provider.Refusal(fmt.Sprintf("Connect finds fault with %s. %s. To read them, PUT the configuration to /%s", what, withheld, path))
}

func isRefusal(err error) bool {
	return says(err, invalid) || says(err, noSuchClass) || errors.As(err, new(provider.Refusal))
}
