package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// referencesText leaves out each version that is its subject's latest, since numbers differ from one registry to the next.
func (r *reader) referencesText(ctx context.Context, live []sr.SchemaReference) (string, error) {
	all := make([]resource.Reference, len(live))
	for i, reference := range live {
		target, err := r.newest(ctx, reference.Subject)
		if err != nil && !isMissing(err) && !isDenied(err) {
			return "", err
		}
		if all[i] = resource.Reference(reference); target.Version == reference.Version {
			all[i].Version = 0
		}
	}
	return resource.ReferencesText(all), nil
}

// satisfies takes any version for one that is not declared: it was the latest when it was registered.
func satisfies(live []sr.SchemaReference, declared string) bool {
	all := resource.ParseReferences(declared)
	return len(all) == len(live) && !slices.ContainsFunc(all, func(d resource.Reference) bool {
		return !slices.ContainsFunc(live, func(l sr.SchemaReference) bool {
			return l.Name == d.Name && l.Subject == d.Subject && (d.Version == 0 || d.Version == l.Version)
		})
	})
}

func sameReferences(a, b []sr.SchemaReference) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(r sr.SchemaReference) bool { return !slices.Contains(b, r) })
}

// resolve gives each reference its version's number.
func (p *Provider) resolve(ctx context.Context, declared string) (all []sr.SchemaReference, _ error) {
	for _, reference := range resource.ParseReferences(declared) {
		asked, which := latest, ""
		if reference.Version != 0 {
			asked, which = reference.Version, fmt.Sprintf("version %d of ", reference.Version)
		}
		target, err := p.client.SchemaByVersion(ctx, reference.Subject, asked)
		if isMissing(err) {
			return nil, provider.Refusal(fmt.Sprintf("it refers to %s%s, which the registry does not have. Define that, or correct references", which, reference.Subject))
		} else if err != nil {
			return nil, err
		}
		all = append(all, sr.SchemaReference{Name: reference.Name, Subject: reference.Subject, Version: target.Version})
	}
	return all, nil
}

// referrers returns the other subjects that refer to any version of one.
func (p *Provider) referrers(ctx context.Context, subject string) (subjects []string, _ error) {
	versions, err := p.client.SubjectVersions(ctx, subject)
	if isMissing(err) {
		return nil, nil
	}
	for _, version := range versions {
		users, err := p.client.SchemaReferences(ctx, subject, version)
		if err != nil {
			return nil, err
		}
		for _, user := range users {
			if user.Subject != subject {
				subjects = append(subjects, user.Subject)
			}
		}
	}
	slices.Sort(subjects)
	return slices.Compact(subjects), err
}

// mayFetch reports whether nobody has reviewed a JSON Schema that could have the registry load another from a URL.
func mayFetch(ctx context.Context, schema sr.Schema) bool {
	if schema.Type != sr.TypeJSON || !provider.Unmerged(ctx) {
		return false
	}
	var leaves, hasURL bool
	// Tokens, since a registry may heed the first of two keys with one name, which decoding would drop.
	decoder, key := json.NewDecoder(strings.NewReader(schema.Schema)), ""
	for decoder.UseNumber(); ; {
		token, err := decoder.Token()
		if err != nil {
			return leaves && hasURL
		}
		text, isText := token.(string)
		refers := isText && (key == "$ref" || key == "$dynamicRef" || key == "$recursiveRef") && !strings.HasPrefix(text, "#")
		leaves = leaves || refers
		hasURL = hasURL || (refers || key == "$id" || key == "id") && strings.Contains(text, ":")
		key = text
	}
}
