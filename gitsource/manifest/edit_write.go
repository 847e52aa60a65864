package manifest

import (
	"errors"
	"fmt"
	"slices"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/format"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// apply tries each way of making the change, the neatest first, and returns the first result that checks out.
func (e *edit) apply(data []byte) ([]byte, error) {
	if e.removes && len(e.others) == 0 && e.File.HoldsOne() {
		return nil, nil
	}
	var firstErr error
	for _, way := range e.ways() {
		edited, err := e.try(way, data)
		if err == nil {
			return edited, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}

// way makes a change in a document.
type way func(document.Draft) error

func (e *edit) ways() []way {
	switch {
	case e.removes && len(e.others) == 0:
		return []way{func(document.Draft) error { return document.ErrEmptied }}
	case e.removes:
		return []way{e.dropOverrideAndLeave, e.leaveToOthers}
	case len(e.others) > 0:
		return []way{e.writeOverride}
	}
	// An override can shadow a value that anchors keep from being changed where it stands.
	return []way{e.writeInPlace, e.writeOverride}
}

func (e *edit) try(change way, data []byte) ([]byte, error) {
	edited, err := e.File.Rewrite(data, e.Document, change)
	if err != nil {
		return nil, err
	}
	return edited, e.verify(format.Parse(edited))
}

// leaveToOthers makes the definition name the other clusters alone.
func (e *edit) leaveToOthers(d document.Draft) error {
	if e.Format.Clusters == nil {
		return errors.New("other clusters share the definition, and its format cannot leave one out")
	}
	names := e.others
	if e.Clusters != nil {
		names = slices.DeleteFunc(slices.Clone(e.Clusters), func(name string) bool { return name == e.cluster })
	}
	return d.Set(e.Format.Clusters, yamldoc.Value{IsList: true, Items: names})
}

func (e *edit) dropOverrideAndLeave(d document.Draft) error {
	if e.Overrides[e.cluster] != nil {
		if err := d.Remove(e.overridePath()); err != nil {
			return err
		}
	}
	return e.leaveToOthers(d)
}

func (e *edit) overridePath() yamldoc.Path { return e.Format.Overrides.Join(e.cluster) }

func (e *edit) writeInPlace(d document.Draft) error {
	return e.writeAll(d, e.Overrides[e.cluster].Mentions)
}

func (e *edit) writeOverride(d document.Draft) error {
	if e.Format.Overrides == nil {
		return errors.New("other clusters share the definition, and its format has no overrides")
	}
	return e.writeAll(d, func(string) bool { return true })
}

// writeAll removes fields last, so that a map is not dropped as empty only to be made again.
func (e *edit) writeAll(d document.Draft, inOverride func(field string) bool) error {
	for _, set := range []bool{true, false} {
		for _, name := range e.changes.Names() {
			if e.changes[name].IsSet != set {
				continue
			}
			if err := e.write(d, name, inOverride(name)); err != nil {
				return fmt.Errorf("%s cannot be changed: %w", resource.ShortName(name), err)
			}
		}
	}
	return e.checkWithTool(d)
}

// checkWithTool keeps a file usable by the tool whose format it is.
func (e *edit) checkWithTool(d document.Draft) error {
	for _, name := range e.changes.Names() {
		if value := e.changes[name]; value.IsSet && e.Format.Refuses != nil {
			if reason := e.Format.Refuses(d, name, value.Text); reason != "" {
				return fmt.Errorf("%s cannot be changed: %s %s", resource.ShortName(name), e.Format.Tool, reason)
			}
		}
	}
	return nil
}

func (e *edit) write(d document.Draft, name string, inOverride bool) error {
	value := e.changes[name]
	if acl, isACL := resource.ParseACL(name); isACL && e.Format.ACLs != nil {
		return e.writeACL(d, acl, inOverride)
	}
	if e.Format.Write != nil {
		if done, err := e.Format.Write(d, name, value); done || err != nil {
			return err
		}
	}
	if _, key := e.Format.Place(name); key == "" {
		return fmt.Errorf("the format of %s has no place for it", e.Format.Tool)
	}
	path := e.pathOf(d, nil, name)
	previous := d.Get(path)
	if inOverride {
		path = e.pathOf(d, e.overridePath(), name)
		if own := d.Get(path); own != nil && !own.Null {
			previous = own
		}
	}
	switch {
	case value.IsSet:
		return d.Set(path, e.Format.Spell(resource.KindNamed(e.Kind).Field(name), value.Text, previous))
	case e.setBeneath(name, inOverride):
		return d.Set(path, yamldoc.Value{Null: true})
	}
	if err := d.Remove(path); err != nil || e.Format.Tool == "" || d.Get(path[:1]) != nil {
		return err
	}
	return d.Set(path[:1], yamldoc.Value{IsEmptyMap: true}) // other tools require their spec
}

// writeACL adds or removes one entry. One that a lower layer gives is marked absent instead.
func (e *edit) writeACL(d document.Draft, acl resource.ACL, inOverride bool) error {
	if inOverride {
		d = d.Beneath(e.overridePath())
	}
	wanted := e.changes[acl.Field()].IsSet
	if err := e.Format.ACLs.Drop(d, e.Name, acl, wanted); err != nil || wanted == e.setBeneath(acl.Field(), inOverride) {
		return err
	}
	return e.Format.ACLs.Add(d, e.Name, acl, !wanted)
}

// pathOf returns where a field is, or would be, in the layer at a path.
func (e *edit) pathOf(d document.Draft, layer yamldoc.Path, field string) yamldoc.Path {
	parent, key := e.Format.Place(field)
	parent = layer.Join(parent...)
	if found := d.Get(parent).FindDotted(key); found != nil {
		return parent.Join(found...)
	}
	return parent.Join(document.KeysOf(resource.KindNamed(e.Kind).Field(field), key)...)
}

// setBeneath reports whether a lower layer's value would show if the field were only removed.
func (e *edit) setBeneath(field string, inOverride bool) bool {
	if inOverride && e.Base.Mentions(field) {
		return e.Base.Fields.Get(field).IsSet
	}
	profile, _ := e.catalog.For(e.cluster).shared.For(e.Placed).Profile(e.Placed, e.cluster)
	return profile.Mentions(field)
}
