// Package profiles finds the settings that many definitions repeat.
package profiles

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

const (
	mostProfiles = 5
	// commonest is how many different sets of settings are compared with each other.
	commonest = 30
)

// Profile is some settings of one kind, and the definitions that have them all.
type Profile struct {
	Name   string
	Kind   string
	Fields resource.Fields
	Users  []resource.Key
}

// Draw returns a few profiles, the one that saves the most lines first. No definition uses two.
func Draw(defs []resource.Definition) (drawn []Profile) {
	left := slices.DeleteFunc(slices.Clone(defs), func(def resource.Definition) bool {
		kind := resource.KindNamed(def.Kind)
		return kind.Singleton || kind.Notional || kind.Setting != ""
	})
	for len(drawn) < mostProfiles {
		var best Profile
		for _, p := range candidates(left) {
			for _, def := range left {
				if def.Kind == p.Kind && len(common(p.Fields, def.Fields)) == len(p.Fields) {
					p.Users = append(p.Users, def.Key)
				}
			}
			if p.saves() > best.saves() {
				best = p
			}
		}
		if best.saves() <= 0 {
			break
		}
		best.Name = nameFor(best, drawn)
		uses := map[resource.Key]bool{}
		for _, key := range best.Users {
			uses[key] = true
		}
		drawn, left = append(drawn, best), slices.DeleteFunc(left, func(def resource.Definition) bool { return uses[def.Key] })
	}
	return drawn
}

// saves counts lines. Each user gains one that names the profile, and loses its config: as often as not.
func (p Profile) saves() int { return max(0, len(p.Users)-2) * len(p.Fields) }

// candidates returns the commonest sets of settings, and what each two of them share.
func candidates(defs []resource.Definition) (all []Profile) {
	sets, counts := map[string]Profile{}, map[string]int{}
	for _, def := range defs {
		settings := maps.Clone(def.Fields)
		// These say what one topic is, and who may use it.
		maps.DeleteFunc(settings, func(name, _ string) bool {
			return name == resource.Partitions || strings.HasPrefix(name, resource.PermissionsPrefix)
		})
		id := fmt.Sprint(def.Kind, settings)
		sets[id] = Profile{Kind: def.Kind, Fields: settings}
		counts[id]++
	}
	ids := slices.SortedFunc(maps.Keys(sets), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	ids, seen := ids[:min(len(ids), commonest)], map[string]bool{}
	for i, a := range ids {
		for _, b := range ids[i:] {
			p := Profile{Kind: sets[a].Kind, Fields: common(sets[a].Fields, sets[b].Fields)}
			// One with no setting would take every topic, and say next to nothing.
			hasSetting := len(p.Fields) > 1 || len(p.Fields) == 1 && p.Fields[resource.ReplicationFactor] == ""
			if id := fmt.Sprint(p.Kind, p.Fields); hasSetting && !seen[id] {
				all, seen[id] = append(all, p), true
			}
		}
	}
	return all
}

func common(a, b resource.Fields) resource.Fields {
	both := maps.Clone(a)
	maps.DeleteFunc(both, func(name, text string) bool { return b.Get(name) != resource.Of(text) })
	return both
}

func nameFor(p Profile, earlier []Profile) string {
	name := "standard"
	if retention := p.Fields.Get("config.retention.ms"); strings.Contains(p.Fields["config.cleanup.policy"], "compact") {
		name = "compacted"
	} else if retention.Text == "-1" {
		name = "kept-for-ever"
	} else if retention.IsSet {
		name = "kept-" + resource.Topic.Field("config.retention.ms").Human(retention)
	}
	for n, free := 2, name; ; n, free = n+1, fmt.Sprint(name, "-", n) {
		if !slices.ContainsFunc(earlier, func(other Profile) bool { return other.Name == free }) {
			return free
		}
	}
}
