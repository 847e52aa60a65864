package manifest

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/format"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// EditAll is Edit for many definitions that are all to get the same values. Where those are all the users of
// a profile, it changes the profile. It returns the files, and the definitions that it has left out for want of a safe edit.
func (c *Catalog) EditAll(cluster string, keys []resource.Key, values resource.Values) (files map[string][]byte, left []resource.Key, err error) {
	b := batch{catalog: c, cluster: cluster, files: map[string][]byte{}, made: map[resource.Key]*edit{}, definitionOf: map[string]string{}}
	var edits []*edit
	for _, key := range keys {
		if e, err := c.planEdit(cluster, key, values); err == nil && (e.removes || len(e.changes) > 0) {
			edits = append(edits, e)
		}
	}
	if err = b.add(edits, true); err == nil && len(b.made) > 0 && !b.checksOut() {
		// A profile may not reach every user, so try again without, and then with one edit to a file.
		for _, edits := range [][]*edit{edits, firstInEachFile(edits)} {
			b.files, b.made = map[string][]byte{}, map[resource.Key]*edit{}
			if err = b.add(edits, false); err != nil || b.checksOut() {
				break
			}
			b.files, b.made = nil, nil
		}
	}
	if err == nil && len(b.made) > 0 {
		if err = c.relist(cluster, b.files, b.definitionOf); err != nil && !errors.Is(err, errUnread) {
			return nil, slices.Clone(keys), nil
		}
	}
	return b.files, slices.DeleteFunc(slices.Clone(keys), func(key resource.Key) bool { return b.made[key] != nil }), err
}

// batch is many edits to one tree.
type batch struct {
	catalog *Catalog
	cluster string
	files   map[string][]byte
	made    map[resource.Key]*edit
	// definitionOf holds, for a file that may be new, the file of the definition that it belongs to.
	definitionOf map[string]string
}

// revision is a change to one document, which makes some edits.
type revision struct {
	resolve.Placed
	ways  []way
	edits []*edit
}

func (b *batch) add(edits []*edit, throughProfiles bool) error {
	var revisions []revision
	if throughProfiles {
		revisions, edits = b.throughProfiles(edits)
	}
	var withParts []*edit
	for _, e := range edits {
		if e.touchesParts() {
			withParts = append(withParts, e)
		} else {
			revisions = append(revisions, revision{e.Placed, e.ways(), []*edit{e}})
		}
	}
	byFile := map[*resolve.File][]revision{}
	for _, r := range revisions {
		byFile[r.File] = append(byFile[r.File], r)
	}
	for file, revisions := range byFile {
		if err := b.revise(file, revisions); err != nil {
			return err
		}
	}
	for _, e := range withParts {
		if err := b.addAlone(e); err != nil {
			return err
		}
	}
	return nil
}

// addAlone makes an edit with all of its own checks, unless another has changed one of its files.
func (b *batch) addAlone(e *edit) error {
	files, err := e.run()
	if errors.Is(err, errUnread) {
		return err
	}
	for name := range files {
		if _, changed := b.files[name]; changed {
			return nil
		}
		b.definitionOf[name] = e.File.Path
	}
	if err == nil {
		maps.Copy(b.files, files)
		b.made[e.KeyOn(b.cluster)] = e
	}
	return nil
}

func (b *batch) revise(file *resolve.File, revisions []revision) error {
	if len(revisions) == 1 && revisions[0].Document == revisions[0].edits[0].Document {
		return b.addAlone(revisions[0].edits[0])
	}
	data, err := b.catalog.read(file)
	if err != nil {
		return err
	}
	changes := map[*document.Document][]func(document.Draft) error{}
	for _, r := range revisions {
		for _, w := range r.ways {
			changes[r.Document] = append(changes[r.Document], w)
		}
	}
	edited, done := file.RewriteEach(data, changes)
	for _, r := range revisions {
		for i := 0; i < len(r.edits) && done[r.Document]; i++ {
			b.files[file.Path], b.made[r.edits[i].KeyOn(b.cluster)] = edited, r.edits[i]
		}
	}
	return nil
}

// throughProfiles returns a revision of each profile whose users are all to change alike, and the other edits.
func (b *batch) throughProfiles(edits []*edit) (revisions []revision, rest []*edit) {
	s, users, editsOf := b.catalog.For(b.cluster), map[resolve.Placed]int{}, map[resolve.Placed][]*edit{}
	profileOf := func(p resolve.Placed) (profile resolve.Placed) {
		if name, _ := p.ProfileOn(b.cluster); len(s.shared.For(p)[name]) == 1 {
			return s.shared.For(p)[name][0]
		}
		return profile
	}
	for _, p := range s.sources {
		users[profileOf(p)]++
	}
	var profiles []resolve.Placed
	for _, e := range edits {
		profile := profileOf(e.Placed)
		if editsOf[profile] = append(editsOf[profile], e); len(editsOf[profile]) == 1 {
			profiles = append(profiles, profile)
		}
	}
	for _, profile := range profiles {
		all := editsOf[profile]
		differs := func(e *edit) bool {
			own := func(field string) bool { return e.Base.Mentions(field) || e.Overrides[b.cluster].Mentions(field) }
			return e.removes || e.Kind != all[0].Kind || !maps.Equal(e.changes, all[0].changes) || e.touchesParts() || slices.ContainsFunc(e.changes.Names(), own)
		}
		if profile.Document == nil || len(all) < max(2, users[profile]) || slices.ContainsFunc(all, differs) {
			rest = append(rest, all...)
			continue
		}
		revisions = append(revisions, revision{profile, []way{b.profileEdit(profile, all)}, all})
	}
	return revisions, rest
}

// profileEdit writes to the profile as it would to a definition that had the profile's values.
func (b *batch) profileEdit(profile resolve.Placed, users []*edit) way {
	asDefinition := *profile.Document
	asDefinition.Key, asDefinition.Base = users[0].Key, *profile.ByKind[users[0].Kind]
	asDefinition.Overrides = map[string]*document.Layer{b.cluster: profile.ByKind[document.OnCluster(users[0].Kind, b.cluster)]}
	e := &edit{Placed: resolve.Placed{Document: &asDefinition, File: profile.File}, catalog: b.catalog, cluster: b.cluster, changes: users[0].changes}
	elsewhere := func(c Cluster) bool {
		return c.Name != b.cluster && c.holds(profile.File.Path) && c.Broker == resource.KindNamed(users[0].Kind).Broker
	}
	if slices.ContainsFunc(b.catalog.clusters, elsewhere) || slices.ContainsFunc(users, func(user *edit) bool { return len(user.others) > 0 }) {
		return e.writeOverride
	}
	return e.writeInPlace
}

func firstInEachFile(edits []*edit) []*edit {
	seen := map[*resolve.File]bool{}
	return slices.DeleteFunc(slices.Clone(edits), func(e *edit) bool {
		defer func() { seen[e.File] = true }()
		return seen[e.File]
	})
}

func (b *batch) checksOut() bool {
	return b.catalog.differsOnlyBy(b.catalog.with(b.files), b.cluster, slices.Collect(maps.Values(b.made))...) == nil
}

// with returns the catalog as it would be with some files changed. A nil one is deleted.
func (c *Catalog) with(changed map[string][]byte) *Catalog {
	files := slices.DeleteFunc(slices.Clone(c.files), func(f resolve.File) bool { _, is := changed[f.Path]; return is })
	for name, data := range changed {
		if data != nil && hasDefinitionExtension(name) {
			files = append(files, resolve.File{File: gitsource.File{Path: name}, Content: format.Parse(data)})
		}
	}
	slices.SortFunc(files, func(a, b resolve.File) int { return strings.Compare(a.Path, b.Path) })
	all := map[string][]byte{}
	maps.Copy(all, c.changed)
	maps.Copy(all, changed)
	return newCatalog(c.loader, c.tree, c.clusters, files, c.kustomized, all)
}
