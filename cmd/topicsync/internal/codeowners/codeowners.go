// Package codeowners writes a forge's code owners file from the teams, and checks the one that is committed.
package codeowners

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

// places lists where each forge looks for the file, in its order.
var places = map[string][]string{
	"github": {".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"},
	"gitlab": {"CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"},
	"gitea":  {"CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS"},
}

// Path returns where a forge looks first.
func Path(forge string) string { return places[forge][0] }

// Has reports whether a tree has the file in a place where a forge looks.
func Has(forge string, tree manifest.Tree) bool {
	file, _ := read(forge, tree)
	return file != ""
}

// Render returns the file, and a warning for each team that it can ask nobody of.
func Render(forge string, teams []*resource.Team) (text string, problems []resource.Problem) {
	text = "# From topicsync codeowners. Add a line for the platform's own files, the teams and this file among them.\n"
	for _, team := range teams {
		if len(team.Reviewers) == 0 {
			problems = append(problems, resource.Problem{Severity: resource.Warning, File: team.File, Line: team.Line, Message: "Team " + team.Name + " has no reviewers, so nobody has to approve changes in its folder. Add some"})
			continue
		}
		pattern := "/" + regexp.MustCompile(`[ #\[\]\\]`).ReplaceAllString(team.Path, `\$0`) + "/"
		if forge == "gitea" { // a regular expression, from which Gitea first takes one level of backslashes
			pattern = regexp.MustCompile(`[ #\\]`).ReplaceAllString(regexp.QuoteMeta(team.Path), `\$0`) + "/.*"
		}
		text += pattern + " @" + strings.Join(team.Reviewers, " @") + "\n"
	}
	return text, problems
}

// Check warns of each team whose folder the committed file, if there is one, gives other owners.
func Check(forge string, tree manifest.Tree, teams []*resource.Team) (problems []resource.Problem) {
	file, rules := read(forge, tree)
	for i := 0; i < len(teams) && file != ""; i++ {
		team, files := teams[i], []string{teams[i].Path + "/new.yaml"}
		first, _ := slices.BinarySearchFunc(tree.Files, team.Path+"/", byPath)
		for n := first; n < len(tree.Files) && strings.HasPrefix(tree.Files[n].Path, team.Path+"/"); n++ {
			files = append(files, tree.Files[n].Path)
		}
		for _, name := range files {
			owners, line := ownersOf(forge, rules, name)
			missing := slices.DeleteFunc(slices.Clone(team.Reviewers), func(r string) bool { return slices.Contains(owners, strings.ToLower(r)) })
			// On Gitea every owner is asked. Elsewhere any one may approve, so another beside the team weakens it.
			if len(missing) > 0 || forge != "gitea" && len(team.Reviewers) > 0 && len(owners) > len(team.Reviewers) {
				problems = append(problems, resource.Problem{Severity: resource.Warning, File: file, Line: line, Message: fmt.Sprintf(
					"%s has %s approve %s, but team %s's reviewers are %s. Bring it up to date from: topicsync codeowners",
					file, cmp.Or(strings.Join(owners, ", "), "nobody"), strings.TrimSuffix(name, "new.yaml"), team.Name, strings.Join(team.Reviewers, ", "))})
				break
			}
		}
	}
	return problems
}

func byPath(f gitsource.File, path string) int { return strings.Compare(f.Path, path) }

// rule is one line of the file.
type rule struct {
	line    int
	section string
	matches func(file string) bool
	owners  []string
}

var (
	word    = regexp.MustCompile(`(\\.|[^\s\\])+`)
	escape  = regexp.MustCompile(`\\(.)`)
	section = regexp.MustCompile(`^\^?\[([^]]+)](\[\d+])?`)
)

func read(forge string, tree manifest.Tree) (file string, rules []rule) {
	for _, place := range places[forge] {
		if i, found := slices.BinarySearchFunc(tree.Files, place, byPath); found && !tree.Files[i].Link {
			// One that cannot be read gives no owners, and so is warned of.
			data, _ := tree.Read(tree.Files[i].ID, 3<<20)
			data, _ = manifest.DecodeText(data)
			return place, parse(forge, string(data))
		}
	}
	return "", nil
}

func parse(forge, text string) (rules []rule) {
	var heading rule
	for n, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		name := section.FindString(line)
		if forge == "gitlab" && name != "" {
			line = "section " + line[len(name):]
		}
		words := word.FindAllString(line, -1)
		if i := slices.IndexFunc(words, func(w string) bool { return w[0] == '#' }); i >= 0 {
			words = words[:i]
		}
		if len(words) == 0 {
			continue
		}
		r := rule{line: n + 1, section: heading.section, matches: matcher(forge, words[0]), owners: heading.owners}
		if len(words) > 1 {
			r.owners = strings.Fields(strings.ToLower(strings.ReplaceAll(" "+strings.Join(words[1:], " "), " @", " ")))
		}
		if forge != "gitlab" || name == "" {
			rules = append(rules, r)
		} else if heading = (rule{section: strings.ToLower(name)}); len(words) > 1 {
			heading.owners = r.owners
		}
	}
	return rules
}

func matcher(forge, written string) func(string) bool {
	if forge != "gitea" {
		pattern := gitignore.ParsePattern(written, nil)
		return func(file string) bool { return pattern.Match(strings.Split(file, "/"), false) == gitignore.Exclude }
	}
	text, negated := strings.CutPrefix(escape.ReplaceAllString(written, "$1"), "!")
	pattern, err := regexp.Compile("^" + text + "$")
	return func(file string) bool { return err == nil && pattern.MatchString(file) != negated }
}

// ownersOf takes every line that matches on Gitea, and elsewhere the last in each section.
func ownersOf(forge string, rules []rule, file string) (owners []string, line int) {
	decided := map[string]bool{}
	for _, r := range slices.Backward(rules) {
		if (forge == "gitea" || !decided[r.section]) && r.matches(file) {
			owners, line, decided[r.section] = append(owners, r.owners...), cmp.Or(line, r.line), true
		}
	}
	slices.Sort(owners)
	return slices.Compact(owners), line
}
