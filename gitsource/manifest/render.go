package manifest

import (
	"topicsync/gitsource/manifest/internal/native"
	"topicsync/reconcile/resource"
)

// Render writes a definition as one native document, in units for people.
// It leaves out any field that it could not read back.
func Render(def resource.Definition) []byte { return Resolved{Definition: def}.Render() }

// Render is as the function Render, and keeps the description and the clusters too.
func (r Resolved) Render() []byte { return native.Render(r.Definition, r.Description, r.Clusters) }
