package manifest

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/layout"
	"topicsync/gitsource/manifest/internal/native"
	"topicsync/gitsource/manifest/internal/profiles"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/gitsource/manifest/internal/schemafile"
	"topicsync/reconcile/resource"
)

// Add returns the files, by path, that give each definition to this cluster and no other. One that another
// cluster has already is extended, and the rest get a native file each. It fails if one has an illegal name or is defined already.
func (c *Catalog) Add(cluster string, defs []resource.Definition) (map[string][]byte, error) {
	a, err := c.adder(cluster, defs)
	if err != nil {
		return nil, err
	}
	left, err := c.extend(cluster, a.defs, a.files)
	for _, def := range left {
		a.add(def, "")
	}
	return a.files, err
}

// AddWithProfiles gives each definition a file, and draws the settings that they repeat into a few profiles.
func (c *Catalog) AddWithProfiles(cluster string, defs []resource.Definition) (map[string][]byte, error) {
	a, err := c.adder(cluster, defs)
	if err != nil {
		return nil, err
	}
	profileOf := map[resource.Key]profiles.Profile{}
	for _, p := range profiles.Draw(a.defs) {
		if c.restriction(a.target, path.Join(a.target.Path, "a.yaml")) != nil { // the other clusters' profiles may come to lie beside these
			p.Name = cluster + "-" + p.Name
		}
		key := resource.Key{Kind: resource.ProfileKind, Name: p.Name}
		a.files[a.taken.Free(layout.In(path.Join(a.target.Path, "profiles"), key), key)] = native.RenderProfile(p.Name, resource.KindNamed(p.Kind), p.Fields)
		for _, user := range p.Users {
			profileOf[user] = p
		}
	}
	for _, def := range a.defs {
		def.Fields = maps.Clone(def.Fields)
		maps.DeleteFunc(def.Fields, func(name, _ string) bool { return profileOf[def.Key].Fields.Get(name).IsSet })
		a.add(def, profileOf[def.Key].Name)
	}
	return a.files, nil
}

// OnlyTeams returns the catalog of a repository that has the same teams, and nothing else.
func (c *Catalog) OnlyTeams() *Catalog {
	var files []resolve.File
	for _, f := range c.files {
		if len(f.Teams) > 0 {
			files = append(files, resolve.File{File: f.File, Content: &document.Content{Teams: f.Teams}})
		}
	}
	return newCatalog(c.loader, Tree{}, c.clusters, files, c.kustomized, nil)
}

// adder places new files for one cluster.
type adder struct {
	*Catalog
	target     Cluster
	defs       []resource.Definition
	neighbours []*resource.Definition
	taken      layout.Taken
	files      map[string][]byte
}

func (c *Catalog) adder(cluster string, defs []resource.Definition) (*adder, error) {
	target, configured := c.cluster(cluster)
	a := &adder{Catalog: c, target: target, taken: layout.Of(c.tree.Files), files: make(map[string][]byte, len(defs))}
	if !configured {
		return nil, fmt.Errorf("cluster %s is not in the configuration", cluster)
	} else if a.taken.Obstructs(path.Join(target.Path, "a.yaml")) {
		return nil, fmt.Errorf("cannot add files under %s, because that or what holds it is not a folder. Change the cluster's path", target.Path)
	}
	s := c.For(cluster)
	a.defs = slices.SortedFunc(slices.Values(defs), func(a, b resource.Definition) int { return a.Compare(b.Key) })
	for _, def := range a.defs {
		if err := s.checkNew(def.Key); err != nil {
			return nil, fmt.Errorf("cannot add %s: %w", advice.ShownKey(def.Key), err)
		}
	}
	for _, key := range resource.SortedKeys(s.Definitions) {
		// Another tool would stumble over a native file among its own.
		if def := s.Definitions[key]; !def.Partial && s.sources[identityOf(key)].Format == native.Format && s.teams.At(def.File) == nil {
			a.neighbours = append(a.neighbours, def)
		}
	}
	return a, nil
}

// add takes the first place in which the definition would be read and allowed: the layout's, its team's, its neighbour's, or the cluster's path.
func (a *adder) add(def resource.Definition, profile string) {
	teams, owner := a.For(a.target.Name).teams, resource.Team{}
	var places []string
	if found := teams.Owner(def.Key); found != nil {
		owner, places = *found, []string{layout.In(found.Path, def.Key)}
	}
	if a.target.Layout != "" {
		places = slices.Insert(places, 0, path.Join(a.target.Path, layout.Fill(a.target.Layout, a.target.Name, owner.Name, def.Key)))
	}
	if folder, found := layout.Beside(a.neighbours, def.Key); found {
		places = append(places, layout.In(folder, def.Key))
	}
	places = slices.DeleteFunc(places, func(file string) bool {
		return !a.target.holds(file) || a.taken.Obstructs(file) || !teams.Admits(file, def)
	})
	name := a.taken.Free(append(places, layout.In(a.target.Path, def.Key))[0], def.Key)
	if text := def.Texts[def.Fields[resource.SchemaText]]; text != "" {
		file := a.taken.Free(strings.TrimSuffix(name, path.Ext(name))+schemafile.Ending(def.Fields[resource.SchemaType]), def.Key)
		a.files[file], def.Source = []byte(resource.LaidOut(text, "  ")), path.Base(file)
	}
	a.files[name] = native.Render(def, native.Heading{Clusters: a.restriction(a.target, name), Profile: profile})
}

func (s *Set) checkNew(key resource.Key) error {
	kind := resource.KindNamed(key.Kind)
	if kind == nil {
		return errors.New(advice.Shown(key.Kind) + " is not a kind")
	}
	if def := s.Definitions[key]; def != nil {
		return fmt.Errorf("it is defined already, at %s:%d", def.File, def.Line)
	} else if _, invalid := s.Invalid[key]; invalid {
		return fmt.Errorf("it is defined already, at %s", s.sources[identityOf(key)])
	}
	return kind.CheckName(key.Name)
}

// restriction returns the clusters that a new file must name to keep the others from picking it up.
func (c *Catalog) restriction(target Cluster, file string) []string {
	for _, other := range c.clusters {
		if other.Name != target.Name && other.Broker == target.Broker && other.holds(file) {
			return []string{target.Name}
		}
	}
	return nil
}
