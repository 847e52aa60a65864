package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/reconcile/resource"
)

var _ provider.Vetoer = (*Provider)(nil)

// Veto implements provider.Vetoer. What it cannot find out, Apply asks again.
func (p *Provider) Veto(ctx context.Context, changes []provider.Change) []string {
	coming, leaving := subjectsOf(changes, registers), subjectsOf(changes, provider.Change.Deletes)
	return few.Map(changes, func(c provider.Change) (reason string) {
		if c.Deletes() {
			reason, _ = p.whyNeeded(ctx, c.Name, leaving)
		} else if registers(c) && !refersToAny(c, coming) {
			if schema, err := p.schemaOf(ctx, c); err == nil {
				reason, _ = p.whyFutile(ctx, c, schema)
			}
		}
		return reason
	})
}

func refersToAny(c provider.Change, subjects map[string]bool) bool {
	return slices.ContainsFunc(resource.ParseReferences(referencesOf(c)), func(r resource.Reference) bool { return subjects[r.Subject] })
}

// whyNeeded says which subjects refer to one, beside those that are deleted before it.
func (p *Provider) whyNeeded(ctx context.Context, subject string, leaving map[string]bool) (string, error) {
	users, err := p.referrers(ctx, subject)
	if users = slices.DeleteFunc(users, func(user string) bool { return leaving[user] }); len(users) == 0 {
		return "", err
	}
	return fmt.Sprintf("Another subject refers to it, so it stays: %.400s. Delete that first, or define this one again.", strings.Join(users, ", ")), nil
}

// whyFutile says why registering a schema would not make it the latest version, or would only pretend to undo a later one.
func (p *Provider) whyFutile(ctx context.Context, c provider.Change, schema sr.Schema) (string, error) {
	if c.Creates() {
		return "", nil
	}
	versions, err := p.client.SubjectVersions(ctx, c.Name)
	if err != nil || len(versions) == 0 {
		return "", err
	}
	slices.Sort(versions)
	found, err := p.lookUp(ctx, c.Name, schema)
	if err == nil && found.Version == 0 {
		found, err = p.search(ctx, c.Name, versions, schema)
	}
	switch newest := versions[len(versions)-1]; {
	case err != nil || found.Version == 0:
		return "", err
	case !sameReferences(found.References, schema.References):
		return fmt.Sprintf("This registry overlooks references, and would take the schema for version %d and change nothing. Change the schema's text too, if only a doc.", found.Version), nil
	case found.Version != newest:
		return fmt.Sprintf("Git's schema is version %d, and the registry has gone on to version %d. That cannot be unregistered, since messages may already use it. "+
			"Put version %[2]d in the schema's file, or commit a new schema that is compatible with it.", found.Version, newest), nil
	}
	return "", nil
}

// search finds the version that differs from a schema only in layout, which a registry that compares bytes does not.
func (p *Provider) search(ctx context.Context, subject string, versions []int, schema sr.Schema) (sr.SubjectSchema, error) {
	wanted, _ := digestOf(schema) // it was read once already
	for _, number := range slices.Backward(versions) {
		version, err := p.client.SchemaByVersion(ctx, subject, number)
		if digest, _ := digestOf(version.Schema); err != nil || digest == wanted && version.Type == schema.Type && sameReferences(version.References, schema.References) {
			return version, err
		}
	}
	return sr.SubjectSchema{}, nil
}
