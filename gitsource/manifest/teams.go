package manifest

import (
	"maps"
	"path"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/gitsource/manifest/internal/team"
	"topicsync/reconcile/resource"
)

// Teams returns those under the cluster's path, by name.
func (s *Set) Teams() []*resource.Team { return s.teams.All }

// Teams returns those of every cluster, once for each folder.
func (c *Catalog) Teams() (all []*resource.Team) {
	for _, name := range c.clusterNames() {
		all = append(all, c.sets[name].Teams()...)
	}
	slices.SortStableFunc(all, func(a, b *resource.Team) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(all, func(a, b *resource.Team) bool { return a.Path == b.Path })
}

// Owner returns the team that owns a resource's name, or nil.
func (s *Set) Owner(key resource.Key) *resource.Team { return s.teams.Owner(key) }

// teamsOf returns the teams under a cluster's path. One whose folder is not under that path means it from there.
func teamsOf(files []resolve.File, cluster Cluster) (team.Teams, []resource.Problem) {
	var written []resource.Team
	for _, f := range files {
		for i := 0; i < len(f.Teams) && cluster.holds(f.Path); i++ {
			t := f.Teams[i]
			if t.File = f.Path; t.Path != "" && !team.Inside(cluster.Path, t.Path+"/") && !team.Inside(t.Path, cluster.Path) {
				t.Path = path.Join(cluster.Path, t.Path)
			}
			written = append(written, t)
		}
	}
	return team.New(slices.DeleteFunc(written, func(t resource.Team) bool { return t.Path == "" }), cluster.Broker == resource.Pulsar)
}

// likeliestTeams is for when the tree may be any folder of the repository, or hold it: a team's path is the first reading of it that has files.
func likeliestTeams(files []resolve.File) (team.Teams, []resource.Problem) {
	var written []resource.Team
	for _, f := range files {
		for _, t := range f.Teams {
			readings := []string{t.Path}
			for above := path.Dir(f.Path); above != path.Dir(above); above = path.Dir(above) {
				readings = append(readings, path.Join(above, t.Path))
			}
			for _, rest, deeper := strings.Cut(t.Path, "/"); deeper; _, rest, deeper = strings.Cut(rest, "/") {
				readings = append(readings, rest)
			}
			i := slices.IndexFunc(readings, func(folder string) bool {
				return slices.ContainsFunc(files, func(f resolve.File) bool { return team.Inside(folder, f.Path) })
			})
			if t.File = f.Path; t.Path != "" {
				t.Path = readings[max(i, 0)]
				written = append(written, t)
			}
		}
	}
	return team.New(written, false)
}

// addGrants gives each principal the ACLs that topics' readers and writers ask for. One that has no definition gets one of only those.
func (s *Set) addGrants() (problems []resource.Problem) {
	var topics []*resource.Definition
	for _, def := range s.Definitions {
		if len(def.Readers)+len(def.Writers) > 0 {
			topics = append(topics, def)
		}
	}
	slices.SortFunc(topics, func(a, b *resource.Definition) int { return a.Compare(b.Key) })
	granted := map[resource.Key]*resource.Definition{}
	for _, topic := range topics {
		for list, names := range map[string][]string{resource.Readers: topic.Readers, resource.Writers: topic.Writers} {
			for _, name := range names {
				key := resource.Key{Kind: resource.Principal.Name, Name: name}
				if _, invalid := s.Invalid[key]; invalid {
					continue
				} else if granted[key] == nil {
					granted[key] = readyForGrants(key, s.Definitions[key], topic)
					if owner := s.Owner(key); owner != nil {
						granted[key].Team = owner.Name
					}
				}
				grant(granted[key], resource.GrantField(resource.ListOperations[list], topic.Name))
				grant(granted[key], resource.GrantField("describe", topic.Name))
				if granted[key].Unmanaged {
					problems = append(problems, resource.Problem{Severity: resource.Warning, File: topic.File, Line: topic.Line,
						Message: name + " is among the " + list + " of " + topic.Name + ", and is given nothing, since " + granted[key].File + " says managed: false. Remove that line, or grant it by hand"})
				}
			}
		}
	}
	for _, def := range granted {
		slices.Sort(def.Granted)
	}
	maps.Copy(s.Definitions, granted)
	return problems
}

func readyForGrants(key resource.Key, own, topic *resource.Definition) *resource.Definition {
	if own == nil {
		return &resource.Definition{Key: key, File: topic.File, Line: topic.Line, Fields: resource.Fields{}, Adopt: new(true), Partial: true}
	}
	def := *own
	def.Fields = resource.Fields{}
	maps.Copy(def.Fields, own.Fields)
	return &def
}

func grant(def *resource.Definition, field string) {
	if _, has := def.Fields[field]; !has {
		def.Fields[field], def.Granted = resource.ACLPresent, append(def.Granted, field)
	}
}
