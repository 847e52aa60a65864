package manifest

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/native"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// extend gives a cluster those definitions that only other clusters have, with an override where it differs.
// It adds to files, and returns the definitions that need one of their own.
func (c *Catalog) extend(cluster string, defs []resource.Definition, files map[string][]byte) ([]resource.Definition, error) {
	target, _ := c.cluster(cluster)
	elsewhere := map[resource.Key]resolve.Placed{}
	for _, p := range slices.Backward(documentsOf(c.files)) {
		if p.Format == native.Format && !p.Allows(cluster) && p.Overrides[cluster] == nil && target.holds(p.File.Path) && !document.IsSingleton(p.Kind) && p.Kind != resource.Schema.Name {
			elsewhere[p.Key] = p
		}
	}
	changes, wanted := map[*resolve.File]map[*document.Document][]func(document.Draft) error{}, map[resource.Key]*resource.Definition{}
	for _, def := range defs {
		p, found := elsewhere[def.Key]
		if !found || !c.For(cluster).teams.Admits(p.File.Path, def) {
			continue
		}
		if want, change := c.extension(p, cluster, def); want != nil {
			if changes[p.File] == nil {
				changes[p.File] = map[*document.Document][]func(document.Draft) error{}
			}
			changes[p.File][p.Document], wanted[def.Key] = []func(document.Draft) error{change}, want
		}
	}
	edited := map[string][]byte{}
	for file, all := range changes {
		data, err := c.read(file)
		if err != nil {
			return nil, err
		}
		data, done := file.RewriteEach(data, all)
		for doc := range all {
			if done[doc] {
				edited[file.Path] = data
			} else {
				delete(wanted, doc.Key)
			}
		}
	}
	if len(edited) == 0 || c.differsOnlyIn(c.with(edited), cluster, wanted) != nil {
		return defs, nil //nolint:nilerr // where no edit is safe, each gets a new file
	}
	maps.Copy(files, edited)
	return slices.DeleteFunc(slices.Clone(defs), func(def resource.Definition) bool { return wanted[def.Key] != nil }), nil
}

// extension returns the definition that the cluster is to have, and the change that gives it. Adopting
// must write nothing and arm nothing, so the cluster takes no grants and no onRemove: delete from the others.
func (c *Catalog) extension(p resolve.Placed, cluster string, live resource.Definition) (*resource.Definition, func(document.Draft) error) {
	s := c.For(cluster)
	inherited := s.teams.Bound(p, nil, resolve.WithoutParts(p, cluster, s.shared.For(p))).Definition
	if inherited == nil {
		return nil, nil
	}
	e := &edit{Placed: p, catalog: c, cluster: cluster, changes: resource.Values{}}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(live.Fields)), maps.Keys(inherited.Fields)) {
		if live.Fields.Get(name) != inherited.Fields.Get(name) {
			e.changes[name] = live.Fields.Get(name)
		}
	}
	want := e.changed(inherited)
	want.Readers, want.Writers, want.DeleteOnRemove, want.Unmanaged = nil, nil, false, live.Unmanaged
	return want, func(d document.Draft) error {
		err := errors.Join(d.Set(p.Format.Clusters, yamldoc.Value{IsList: true, Items: append(slices.Clone(p.Clusters), cluster)}), e.writeOverride(d))
		for _, reset := range []struct {
			needed bool
			key    string
			to     yamldoc.Value
		}{
			{inherited.Unmanaged != live.Unmanaged, document.Managed.Name, yamldoc.Value{Text: strconv.FormatBool(!live.Unmanaged), Typed: true}},
			{inherited.DeleteOnRemove, document.OnRemove.Name, yamldoc.Value{Text: "keep"}},
			{len(inherited.Readers) > 0, resource.Readers, yamldoc.Value{IsList: true}},
			{len(inherited.Writers) > 0, resource.Writers, yamldoc.Value{IsList: true}},
		} {
			if reset.needed && err == nil {
				err = d.Set(e.overridePath().Join(reset.key), reset.to)
			}
		}
		return err
	}
}
