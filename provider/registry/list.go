package registry

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
	"golang.org/x/sync/errgroup"

	"topicsync/provider"
	"topicsync/provider/internal/rest"
	"topicsync/reconcile/resource"
)

// page is where some registries cut a listing, without a word.
const page = 1000

// listing is what is known of the registry as a whole.
type listing struct {
	// level is the one for subjects with none of their own. It is empty if it may not be read.
	level string
	// modeless marks a registry like Apicurio 2, which has no modes. Nor does it
	// have soft deletion, or tell a level of none from having no level.
	modeless bool
	// cut says that there may be subjects which are not listed.
	cut bool
}

// List implements provider.Provider.
func (p *Provider) List(ctx context.Context) (inventory provider.Inventory, _ error) {
	var now listing
	var subjects []string
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		subjects, now.cut, err = p.subjects(ctx)
		return err
	})
	group.Go(func() error {
		global := p.client.Compatibility(ctx, sr.GlobalSubject)[0]
		now.level = levelText(global.Level)
		return unlessDeclined(global.Err)
	})
	group.Go(func() error {
		err := p.client.Do(ctx, http.MethodGet, "/mode", nil, nil)
		now.modeless = err != nil && !isDenied(err) || strings.HasSuffix(p.url, "/ccompat/v6")
		return unlessDeclined(err)
	})
	group.Go(func() (err error) {
		inventory.ClusterID, err = p.identity(ctx)
		return unlessDeclined(err)
	})
	if err := group.Wait(); err != nil {
		return provider.Inventory{}, plain(err)
	}
	p.listing = now
	for _, subject := range subjects {
		inventory.Keys = append(inventory.Keys, resource.Key{Kind: resource.Schema.Name, Name: subject})
	}
	return inventory, nil
}

// unlessDeclined forgives the answer of a registry, or its gateway, that does not offer a call.
func unlessDeclined(err error) error {
	if status := rest.StatusOf(err); isUnserved(err) || status/100 == 4 && status != http.StatusTooManyRequests {
		return nil
	}
	return err
}

// identity is that of the Kafka cluster that holds the registry's data, and of the registry in it. Only Confluent's has one.
func (p *Provider) identity(ctx context.Context) (string, error) {
	var answer struct {
		Scope struct{ Clusters map[string]string }
	}
	err := p.client.Do(ctx, http.MethodGet, "/v1/metadata/id", nil, &answer)
	return strings.Trim(answer.Scope.Clusters["kafka-cluster"]+"/"+answer.Scope.Clusters["schema-registry-cluster"], "/"), err
}

func (p *Provider) subjects(ctx context.Context) (all []string, cut bool, err error) {
	if all, err = p.client.Subjects(ctx); err != nil || len(all) != page {
		return all, false, err
	}
	if p.native != nil {
		whole, err := p.artifacts(ctx)
		if err != nil {
			return all, true, unlessDeclined(err)
		}
		return whole, false, nil
	}
	for last := all; len(last) == page; all = append(all, last...) {
		if last, err = p.client.Subjects(sr.WithParams(ctx, sr.Offset(len(all)), sr.Limit(page))); err != nil {
			return nil, false, err
		} else if len(last) > 0 && last[0] == all[0] { // it ignores paging
			return all, true, nil
		}
	}
	return all, false, nil
}

// nativeURL returns that of Apicurio's own API, or "" for another registry.
func nativeURL(url string) string {
	if root, _, is := strings.Cut(url, "/apis/ccompat/"); is {
		return root + "/apis/registry/v2"
	}
	return ""
}

// artifacts lists Apicurio's subjects through its own API. One request takes all, since its pages have no firm order.
func (p *Provider) artifacts(ctx context.Context) (subjects []string, _ error) {
	var answer struct{ Artifacts []struct{ ID string } }
	err := p.native.Get(ctx, fmt.Sprint("groups/default/artifacts?limit=", page*page), &answer)
	for _, artifact := range answer.Artifacts {
		subjects = append(subjects, artifact.ID)
	}
	return subjects, err
}
