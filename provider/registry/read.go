package registry

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/sr"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/reconcile/resource"
)

// latest stands for a subject's newest version, in place of its number.
const latest = -1

// Read implements provider.Provider. It asks for each subject by name, and so for none that is someone else's.
func (p *Provider) Read(ctx context.Context, query provider.Query) ([]resource.Live, error) {
	r := &reader{Provider: p}
	return few.Map(query.Wanted, func(want provider.Want) resource.Live {
		live, _ := r.read(ctx, want)
		return live
	}), nil
}

// A reader asks for each subject's latest version once, however many others refer to it.
type reader struct {
	*Provider
	versions sync.Map
}

func (r *reader) newest(ctx context.Context, subject string) (sr.SubjectSchema, error) {
	ask, _ := r.versions.LoadOrStore(subject, sync.OnceValues(func() (sr.SubjectSchema, error) { return r.client.SchemaByVersion(ctx, subject, latest) }))
	return ask.(func() (sr.SubjectSchema, error))()
}

// read returns a subject, and its latest version as the registry gave it.
func (r *reader) read(ctx context.Context, want provider.Want) (live resource.Live, version sr.SubjectSchema) {
	version, err := r.newest(ctx, want.Name)
	if isMissing(err) {
		return live, version
	} else if err == nil {
		live, err = r.describe(ctx, want, version)
	}
	if err != nil {
		return resource.Live{Unreadable: plain(err).Error()}, version
	}
	if r.listing.modeless {
		live.Fixed = map[string]string{resource.Exists: "this registry deletes only for good, which would make the messages that use it unreadable. If none does, delete it there by hand"}
	} else if want.Deleting {
		live.Loss = "The deletion is soft: messages that use its versions stay readable, but producers can no longer look them up."
	}
	return live, version
}

func (r *reader) describe(ctx context.Context, want provider.Want, version sr.SubjectSchema) (live resource.Live, _ error) {
	digest, err := digestOf(version.Schema)
	if err != nil {
		return live, fmt.Errorf("version %d is no %s schema: %w", version.Version, typeText(version.Type), err)
	}
	live = resource.Live{
		Found: true, Texts: resource.Texts{digest: version.Schema.Schema}, Matches: map[string]bool{},
		Fields: resource.Fields{resource.SchemaText: digest, resource.SchemaType: typeText(version.Type)},
	}
	if r.listing.level != "" {
		live.Inherited = resource.Fields{resource.Compatibility: r.listing.level}
	}
	level, err := r.level(ctx, want.Name)
	if err != nil {
		return live, err
	}
	live.Fields.Put(resource.Compatibility, level)
	if len(version.References) > 0 {
		if live.Fields[resource.References], err = r.referencesText(ctx, version.References); err != nil {
			return live, err
		}
		live.Matches[resource.References] = satisfies(version.References, want.Declared[resource.References])
	}
	// Registries respell what they are given, so only they can say that another text is the same schema.
	if declared := want.Declared[resource.SchemaText]; declared != digest && want.Texts[declared] != "" {
		asked := sr.Schema{Schema: want.Texts[declared], Type: typeOf(want.Declared[resource.SchemaType]), References: version.References}
		found, err := r.lookUp(ctx, want.Name, asked)
		live.Matches[resource.SchemaText] = found.Version == version.Version
		return live, err
	}
	return live, nil
}

// level returns a subject's own.
func (p *Provider) level(ctx context.Context, subject string) (resource.Value, error) {
	var own struct { // sr's own call starts a goroutine each time
		Level sr.CompatibilityLevel `json:"compatibilityLevel"`
	}
	switch err := p.client.Do(ctx, http.MethodGet, "/config/"+url.PathEscape(subject), nil, &own); {
	case isMissing(err):
		return resource.Value{}, nil
	case err != nil || own.Level == 0 || own.Level == sr.CompatNone && p.listing.modeless:
		return resource.Value{}, err
	}
	return resource.Of(levelText(own.Level)), nil
}

// lookUp returns the version that the registry takes a schema for. Its number is zero if there is none.
func (p *Provider) lookUp(ctx context.Context, subject string, schema sr.Schema) (found sr.SubjectSchema, err error) {
	if mayFetch(ctx, schema) {
		return found, nil
	}
	if found, err = p.client.LookupSchema(ctx, subject, schema); isRefusal(err) && !isDenied(err) {
		return sr.SubjectSchema{}, nil
	}
	return found, err
}

func digestOf(schema sr.Schema) (string, error) {
	return resource.SchemaDigest(typeText(schema.Type), schema.Schema)
}

func typeText(t sr.SchemaType) string              { return strings.ToLower(t.String()) }
func levelText(level sr.CompatibilityLevel) string { return strings.ToLower(level.String()) }

func typeOf(text string) (t sr.SchemaType) {
	_ = t.UnmarshalText([]byte(text)) // a definition can have no other
	return t
}
