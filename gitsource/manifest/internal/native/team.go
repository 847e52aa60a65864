package native

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// TeamKeys describes the keys that only a team has. Those of its budget are dotted.
var TeamKeys = []*resource.Field{
	{Name: "path", Doc: "The team's folder, from the repository's root."},
	{Name: "owns", Type: resource.Set, Doc: "Patterns of its names. One with a colon is for principals."},
	{Name: "reviewers", Type: resource.Set, Doc: "The forge's users, or teams as organisation/team, who approve for it."},
	{Name: "notify", Doc: "The channel, of notify.channels, that hears of its drift and failures."},
	{Name: "budget.topics", Type: resource.Integer, Range: &resource.Range{Max: 1<<31 - 1}, Doc: "Most topics that it may have on each cluster."},
	{Name: "budget.partitions", Type: resource.Integer, Range: &resource.Range{Max: 1<<31 - 1}, Doc: "Most partitions that it may have on each cluster."},
}

var teamKeyNames = []string{"path", "owns", "reviewers", "notify", "budget"}

var (
	teamName     = regexp.MustCompile(`^\w[\w-]{0,62}$`)
	reviewerName = regexp.MustCompile(`^@?\w[\w.-]*(/[\w.-]+)*$`)
)

// readTeam keeps a team with an error too, since leaving it out would open its folder to every name.
func readTeam(r *document.Reader, root *yamldoc.Node) *document.Document {
	r.Kind, r.Layer = &resource.Kind{Name: resource.TeamKind}, &document.Layer{}
	team := resource.Team{Line: root.Line, Budget: resource.Use{Topics: -1, Partitions: -1}}
	if team.Name, _ = readName(r, root); team.Name != "" && !teamName.MatchString(team.Name) {
		r.Fail(root.Get("name").Line, "%s cannot be a team's name, which is part of branch names. Use up to 63 letters, digits, hyphens and underscores", advice.Shown(team.Name))
	}
	written, hasPath := required(r, root, "path", "Add the folder that holds its definitions")
	if team.Path = path.Clean("/" + strings.ReplaceAll(written, `\`, "/"))[1:]; hasPath && (team.Path == "" || strings.ContainsAny(written, "*?\n") || strings.Contains(written, "..")) {
		r.Fail(root.Get("path").Line, "path must be one folder beneath the repository's root, such as teams/payments")
		team.Path = ""
	}
	if root.Get("owns") == nil {
		r.Fail(root.Line, `this Team has no owns. Add the patterns of its names, such as owns: ["payments.*"]`)
	}
	for _, e := range root.Entries {
		switch key := e.Key.Text; key {
		case "path":
		case "owns":
			team.Owns = r.List(e)
		case "reviewers":
			team.Reviewers = readReviewers(r, e)
		case "notify":
			team.Notify, _ = r.Name(e)
		case "budget":
			readBudget(r, e, &team.Budget)
		default:
			if !readIdentity(r, e) {
				r.Fail(e.Key.Line, "%s is not a field of a Team. %s", advice.Shown(key), advice.Among(key, slices.Concat(identityKeys, teamKeyNames)))
			}
		}
	}
	if r.Layer.Failure != nil {
		team.Owns = nil
	}
	r.Team = &team
	return nil
}

func readReviewers(r *document.Reader, e yamldoc.Entry) (names []string) {
	for _, name := range r.List(e) {
		if !reviewerName.MatchString(name) {
			r.Fail(e.Key.Line, "%s is no user or team of a forge. Write one such as alice or acme/payments", advice.Shown(name))
		}
		names = append(names, strings.TrimPrefix(name, "@"))
	}
	return names
}

func readBudget(r *document.Reader, e yamldoc.Entry, budget *resource.Use) {
	for i := 0; r.IsMap(e) && i < len(e.Value.Entries); i++ {
		limit := e.Value.Entries[i]
		if most := map[string]*int{"topics": &budget.Topics, "partitions": &budget.Partitions}[limit.Key.Text]; most == nil {
			r.Fail(limit.Key.Line, "%s is not part of a budget. %s", advice.Shown(limit.Key.Text), advice.Among(limit.Key.Text, []string{"topics", "partitions"}))
		} else {
			*most = int(document.Number(r.Option(limit, *TeamKeys[len(TeamKeys)-1])))
		}
	}
}
