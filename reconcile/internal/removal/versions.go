package removal

import (
	"context"
	"path"
	"slices"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

// This file finds a definition's last versions, however far back they are.

// version is what one commit says of a definition.
type version int

const (
	undefined version = iota
	keeps
	deletes
	// unclear is a definition with an error, or one that is not for this cluster.
	unclear
)

// versions is what a commit says of all the removed definitions. Commits that cannot differ share one.
type versions struct {
	of map[resource.Key]version
	// named says that some file names one of them, for any cluster. Then a change to
	// another file, such as a profile, can matter; otherwise only one that names it can.
	named bool
}

// search is one walk of history, which holds for every definition that comes and goes with its key.
type search struct {
	key    resource.Key
	met    map[*versions]bool
	found  []string
	latest []string
}

func (s *search) holdsFor(key resource.Key) bool {
	for v := range s.met {
		if (v.of[key] == undefined) != (v.of[s.key] == undefined) {
			return false
		}
	}
	return true
}

// lastCommits returns the latest commits, along every parent, that have the definition.
func (q *inquiry) lastCommits(ctx context.Context, head string, key resource.Key) (_ map[version][]string, err error) {
	s, err := q.searchFor(ctx, head, key)
	if err != nil {
		return nil, err
	}
	byVersion := func(commits []string) map[version][]string {
		sorted := map[version][]string{}
		for _, id := range commits {
			v := q.versions[id].of[key]
			sorted[v] = append(sorted[v], id)
		}
		return sorted
	}
	// Which are the latest can take a long walk to learn, and matters only if they differ.
	if found := byVersion(s.found); len(found) <= 1 {
		return found, nil
	}
	if s.latest == nil {
		s.latest, err = q.History.Latest(ctx, s.found)
	}
	return byVersion(s.latest), err
}

func (q *inquiry) searchFor(ctx context.Context, head string, key resource.Key) (s *search, err error) {
	if i := slices.IndexFunc(q.searches, func(s *search) bool { return s.holdsFor(key) }); i >= 0 {
		return q.searches[i], nil
	}
	s = &search{key: key, met: map[*versions]bool{}}
	q.searches = append(q.searches, s)
	s.found, err = q.History.Search(ctx, head, func(id, child string) (bool, error) {
		v, err := q.versionsAt(ctx, id, child)
		if err != nil {
			return false, err
		}
		s.met[v] = true
		return v.of[key] != undefined, nil
	})
	return s, err
}

// versionsAt reads a commit's definitions only if it may differ from a child of it that has been read.
func (q *inquiry) versionsAt(ctx context.Context, commit, child string) (v *versions, err error) {
	if v = q.versions[commit]; v != nil {
		return v, nil
	}
	mayDiffer := true
	if child != "" {
		mayDiffer, err = q.mayDiffer(ctx, commit, child)
	} else if commit != "" {
		_, err = q.History.Commit(ctx, commit)
	}
	if v = q.versions[child]; err == nil && mayDiffer {
		var catalog *manifest.Catalog
		if catalog, err = q.Source.Catalog(commit); err == nil {
			v, err = q.versionsIn(catalog)
		}
	}
	q.versions[commit] = v
	return v, err
}

// mayDiffer parses only the files that changed, so that other people's commits cost next to nothing.
func (q *inquiry) mayDiffer(ctx context.Context, commit, child string) (bool, error) {
	changes, err := q.History.Changes(ctx, commit, child)
	if err != nil {
		return false, err
	}
	var before []gitsource.File
	for _, change := range changes {
		if !manifest.Reads([]manifest.Cluster{{}}, path.Base(change.Path)) && !change.Before.Link {
			continue
		}
		if q.versions[child].named {
			return true, nil
		}
		if change.Before.ID != "" {
			before = append(before, change.Before)
		}
	}
	if len(before) == 0 {
		return false, nil
	}
	catalog, err := q.partial.Load(manifest.Tree{Files: before, Read: q.Now.Tree().Read}, q.Source.Clusters)
	if err != nil {
		return false, err
	}
	v, err := q.versionsIn(catalog)
	return err == nil && v.named, err
}

func (q *inquiry) versionsIn(catalog *manifest.Catalog) (*versions, error) {
	v, set := &versions{of: map[resource.Key]version{}}, catalog.For(q.Cluster)
	for key, recorded := range q.Removed {
		_, invalid := set.Invalid[key]
		switch def := set.Definitions[key]; {
		case def != nil && def.Partial && !invalid: // it is no definition of the principal's own
			v.named = true
		case def != nil && def.DeleteOnRemove && !def.Unmanaged:
			v.of[key] = deletes
		case def != nil:
			v.of[key] = keeps
		case invalid || set.BrokenMention(AsWritten(key)) != "":
			v.of[key] = unclear
		default:
			places, err := catalog.Places(key)
			if err != nil {
				return nil, err
			}
			if v.named = v.named || len(places) > 0; slices.ContainsFunc(places, func(place manifest.Place) bool { return place.File == recorded || len(place.Clusters) == 0 }) {
				v.of[key] = unclear
			}
		}
	}
	v.named = v.named || len(v.of) > 0
	return v, nil
}

// AsWritten is the word that a file with the resource's definition must hold.
func AsWritten(key resource.Key) string {
	if kind := resource.KindNamed(key.Kind); kind != nil && kind.Singleton {
		return key.Kind
	}
	return key.Name
}
