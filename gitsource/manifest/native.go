package manifest

import (
	"topicsync/gitsource/manifest/internal/native"
	"topicsync/reconcile/resource"
)

// Render writes a definition as one native document, in units for people.
// It leaves out any field that it could not read back.
func Render(def resource.Definition) []byte { return Resolved{Definition: def}.Render() }

// Render is as the function Render, and keeps the description and the clusters too.
func (r Resolved) Render() []byte {
	return native.Render(r.Definition, native.Heading{Description: r.Description, Clusters: r.Clusters})
}

// Keys describes the keys of native documents that are no field of a resource.
type Keys struct {
	Name, Description, Profile, Clusters, Overrides *resource.Field
	// Managing lists those that say how a resource is managed, such as onDrift. An override may have them too.
	Managing []*resource.Field
	// Of returns those that only definitions of one kind have.
	Of func(*resource.Kind) []*resource.Field
	// Rule and Team list those that only a document of that kind has.
	Rule, Team []*resource.Field
}

// NativeKeys returns the descriptions by which those keys are read. They must not be modified.
func NativeKeys() Keys {
	return Keys{
		Name: native.NameKey, Description: native.DescriptionKey, Profile: native.ProfileKey, Clusters: native.ClustersKey, Overrides: native.OverridesKey,
		Managing: native.ManagingKeys(nil), Of: native.ManagingKeys, Rule: native.RuleKeys, Team: native.TeamKeys,
	}
}
