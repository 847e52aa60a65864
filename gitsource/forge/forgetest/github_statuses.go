package forgetest

import (
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/go-github/v60/github"
)

func (g *GitHub) createStatus(c call) answer {
	var status github.RepoStatus
	commit := c.PathValue("sha")
	switch {
	case !c.decode(&status):
		return malformed
	case !g.hasCommit(commit):
		return invalid("No commit found for SHA: " + commit)
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, status.GetState()):
		return invalid("state is not included in the list")
	case utf8.RuneCountInString(status.GetDescription()) > 140:
		return invalid("description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(status.GetDescription(), func(r rune) bool { return r > 0xFFFF }):
		return invalid("description doesn't accept 4-byte Unicode")
	}
	others := slices.DeleteFunc(g.statuses[commit], func(s github.RepoStatus) bool { return strings.EqualFold(s.GetContext(), status.GetContext()) })
	g.statuses[commit] = append(others, status)
	return answer{http.StatusCreated, status}
}

func (g *GitHub) combinedStatus(c call) answer {
	commit := c.PathValue("sha")
	if !g.hasCommit(commit) {
		return notFound
	}
	latest, state := g.statuses[commit], "success"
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
