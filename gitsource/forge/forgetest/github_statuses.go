package forgetest

import (
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/go-github/v60/github"

	"topicsync/gitsource/forge"
)

// maxStatuses is how many a commit takes of one name.
const maxStatuses = 1000

// DenyStatuses takes the permission to write statuses from every token, or gives it back.
func (g *GitHub) DenyStatuses(denied bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.statusesDenied = denied
}

// Statuses returns every status of that name that a commit has had, the oldest first.
func (g *GitHub) Statuses(commit, name string) []forge.Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.statusesNamed(commit, name)
}

func (g *GitHub) statusesNamed(commit, name string) (all []forge.Status) {
	for _, status := range g.statuses[commit] {
		if strings.EqualFold(status.GetContext(), name) {
			all = append(all, forge.Status{Name: name, State: forge.StatusState(status.GetState()), Description: status.GetDescription(), URL: status.GetTargetURL()})
		}
	}
	return all
}

func (g *GitHub) createStatus(c call) answer {
	var status github.RepoStatus
	commit := c.PathValue("sha")
	switch {
	case g.statusesDenied:
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	case !c.decode(&status):
		return malformed
	case g.statuses[commit] == nil && !g.hasCommit(commit):
		return invalid("No commit found for SHA: " + commit)
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, status.GetState()):
		return invalid("state is not included in the list")
	case utf8.RuneCountInString(status.GetDescription()) > 140:
		return invalid("description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(status.GetDescription(), func(r rune) bool { return r > 0xFFFF }):
		return invalid("description doesn't accept 4-byte Unicode")
	case len(g.statusesNamed(commit, status.GetContext())) >= maxStatuses:
		return invalid("This SHA and context has reached the maximum number of statuses.")
	}
	g.statuses[commit] = append(g.statuses[commit], status)
	return answer{http.StatusCreated, status}
}

func (g *GitHub) combinedStatus(c call) answer {
	commit := c.PathValue("sha")
	if !g.hasCommit(commit) {
		return notFound
	}
	var latest []github.RepoStatus
	for _, status := range g.statuses[commit] {
		latest = slices.DeleteFunc(latest, func(s github.RepoStatus) bool { return strings.EqualFold(s.GetContext(), status.GetContext()) })
		latest = append(latest, status)
	}
	state := "success"
	for _, status := range latest {
		if status.GetState() != "success" && state != "failure" {
			state = strings.Replace(status.GetState(), "error", "failure", 1)
		}
	}
	if len(latest) == 0 {
		state = "pending"
	}
	return answer{http.StatusOK, map[string]any{"state": state, "total_count": len(latest), "statuses": paged(c, latest).body}}
}
