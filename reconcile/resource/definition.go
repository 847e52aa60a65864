package resource

import (
	"path"
	"strings"
)

// OnDrift says what to do about a change made outside Git.
type OnDrift string

// The drift policies.
const (
	Propose OnDrift = "propose"
	Revert  OnDrift = "revert"
	Ignore  OnDrift = "ignore"
)

// ProfileKind is the kind of a document that holds shared values and is no resource.
const ProfileKind = "Profile"

// Definition is what Git says about one resource on one cluster, with its
// profile and overrides resolved. Its maps must not be modified.
type Definition struct {
	Key
	File string
	Line int
	// Fields holds canonical values, as Field.Parse returns them.
	Fields Fields
	// Lines holds the line in File of each field that is written there.
	Lines map[string]int
	// Source is the file, from File's folder, whose text a Long field stands for. Texts holds that.
	Source string
	Texts  Texts
	// Kept names the document of each field that is released, not reset, when that whole document is removed.
	Kept map[string]string

	OnDrift        OnDrift // empty: the cluster's default
	Adopt          *bool   // nil: the cluster's default
	DeleteOnRemove bool
	Unmanaged      bool
	IgnoreFields   []string

	// Team owns its name, if any does.
	Team string
	// Readers and Writers are a topic's. They are none of its fields: each adds some to a principal's.
	Readers, Writers []string
	// Granted lists, in order, the fields that a principal has only from those. Partial says that
	// it has no definition of its own, so that no other field of it is compared or written.
	Granted []string
	Partial bool
}

// SourcePath returns Source from the repository's root.
func (d *Definition) SourcePath() string {
	return path.Join(path.Dir(d.File), strings.ReplaceAll(d.Source, `\`, "/"))
}

// Texts holds the text that each value of a Long field stands for.
type Texts map[string]string
