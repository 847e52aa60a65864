// Package team says who owns each name and folder, and keeps what is in a team's folder to what the team owns.
package team

import (
	"path"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/reconcile/resource"
)

// Teams is those that one cluster sees. The zero value has none.
type Teams struct {
	// All is in the order of their names.
	All      []*resource.Team
	byFolder map[string]*resource.Team
	// rivals holds, for each team, those whose names overlap with its own.
	rivals map[*resource.Team][]*resource.Team
}

// New checks the teams against each other. Whatever is wrong with them only ever narrows what their folders may hold.
// With nested, owning a name owns all that is beneath it, as on Pulsar.
func New(written []resource.Team, nested bool) (t Teams, problems []resource.Problem) {
	fail := func(team *resource.Team, format string, args ...any) {
		problem := advice.Problem(resource.Error, team.Line, format, args...)
		problem.File = team.File
		problems = append(problems, problem)
	}
	holder := func(of *resource.Team, among func(resource.Team) bool) int {
		return slices.IndexFunc(written, func(other resource.Team) bool { return Inside(other.Path, of.File) && among(other) })
	}
	anyTeam := func(resource.Team) bool { return true }
	onPlatform := func(team resource.Team) bool { return holder(&team, anyTeam) < 0 }
	t = Teams{byFolder: map[string]*resource.Team{}, rivals: map[*resource.Team][]*resource.Team{}}
	for _, team := range written {
		if i := holder(&team, anyTeam); i >= 0 {
			fail(&team, "Team %s is defined in the folder of team %s, and a team cannot say who owns what. Move it outside all teams' folders", advice.Shown(team.Name), advice.Shown(written[i].Name))
			// Two teams can each be in the other's folder. Nothing says which came first, so both folders are closed.
			if team.Owns = nil; holder(&team, onPlatform) >= 0 {
				continue
			}
		}
		for _, other := range t.All {
			if claim := conflict(other, &team, nested); claim != "" {
				fail(&team, "Team %s and team %s, at %s:%d, %s", advice.Shown(team.Name), advice.Shown(other.Name), other.File, other.Line, claim)
				t.rivals[other], t.rivals[&team] = append(t.rivals[other], &team), append(t.rivals[&team], other)
			}
		}
		t.All, t.byFolder[team.Path] = append(t.All, &team), &team
	}
	slices.SortStableFunc(t.All, func(a, b *resource.Team) int { return strings.Compare(a.Name, b.Name) })
	return t, problems
}

func conflict(first, second *resource.Team, nested bool) string {
	for _, a := range first.Owns {
		for _, b := range second.Owns {
			x, y := document.WithoutScheme(a), document.WithoutScheme(b)
			if forPrincipals(x) == forPrincipals(y) && (overlap(x, y) || nested && (overlap(x+"/*", y) || overlap(x, y+"/*"))) {
				return "own some of the same names, by " + advice.Shown(b) + " and " + advice.Shown(a) + ". Narrow one of them"
			}
		}
	}
	switch {
	case first.Name == second.Name:
		return "have the same name. Rename one"
	case first.Path == second.Path || Inside(first.Path, second.Path) || Inside(second.Path, first.Path):
		return "share a folder, by " + second.Path + " and " + first.Path + ". Give each one of its own"
	}
	return ""
}

// overlap reports whether some name matches both patterns.
func overlap(a, b string) bool {
	tried := map[[2]int]bool{}
	var from func(i, j int) bool
	from = func(i, j int) bool {
		for i < len(a) && j < len(b) && a[i] != '*' && b[j] != '*' {
			if a[i] != b[j] && a[i] != '?' && b[j] != '?' {
				return false
			}
			i, j = i+1, j+1
		}
		if i == len(a) || j == len(b) {
			return strings.Trim(a[i:]+b[j:], "*") == ""
		} else if tried[[2]int{i, j}] {
			return false
		}
		tried[[2]int{i, j}] = true
		return from(i+1, j) || from(i, j+1) // one of the two is a star, which ends here or takes the other's next
	}
	return from(0, 0)
}

// Inside reports whether a path is beneath a folder.
func Inside(folder, file string) bool {
	return folder == "" || len(file) > len(folder) && file[len(folder)] == '/' && file[:len(folder)] == folder
}

// At returns the team whose folder holds a file, or nil on the platform's ground.
func (t Teams) At(file string) *resource.Team {
	for folder := file; len(t.All) > 0 && folder != ""; {
		if folder, _ = path.Split(folder); folder != "" {
			folder = folder[:len(folder)-1]
		}
		if team := t.byFolder[folder]; team != nil {
			return team
		}
	}
	return nil
}

// Owner returns the team that owns a name, or nil.
func (t Teams) Owner(key resource.Key) *resource.Team {
	if i := slices.IndexFunc(t.All, func(team *resource.Team) bool { return owns(team, key) }); i >= 0 {
		return t.All[i]
	}
	return nil
}

// Every principal's name has a colon, and no topic's has.
func forPrincipals(pattern string) bool { return strings.Contains(pattern, ":") }

func owns(team *resource.Team, key resource.Key) bool {
	kind := resource.KindNamed(key.Kind)
	if kind != nil && kind.Singleton {
		return false
	}
	onPulsar, isUser := kind != nil && kind.Broker == resource.Pulsar, kind == resource.Principal || kind == resource.Credential
	for name := document.WithoutScheme(key.Name); name != ""; name = resource.PulsarParent(name) {
		for _, pattern := range team.Owns {
			if pattern = document.WithoutScheme(pattern); (onPulsar || forPrincipals(pattern) == isUser) && resource.MatchAny([]string{pattern}, name) {
				return true
			}
		}
		if !onPulsar {
			break
		}
	}
	return false
}
