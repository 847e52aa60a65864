package forgetest

import (
	"maps"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v60/github"
	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

type push struct {
	AuthorID  int64                       `json:"author_id"`
	CreatedAt time.Time                   `json:"created_at"`
	Data      gitlab.ProjectEventPushData `json:"push_data"`
}

// followBranches does what a push does. A merge request whose branch is gone is
// closed in the pusher's name, with no note of the reason.
func (g *GitLab) followBranches(pusher *github.User) {
	tips := g.tips()
	for _, r := range g.mergeRequests {
		switch tip := tips[r.SourceBranch]; {
		case r.State != "opened" || tip == r.SHA:
		case tip == "":
			r.close(pusher)
		default:
			g.offer(r, tip)
		}
	}
	g.notePushes(pusher, tips)
	g.branches = tips
}

// notePushes leaves out the names when more than three branches change at once.
func (g *GitLab) notePushes(pusher *github.User, tips map[string]string) {
	all := maps.Clone(tips)
	maps.Copy(all, g.branches)
	var changes []gitlab.ProjectEventPushData
	for branch := range all {
		change := gitlab.ProjectEventPushData{Action: "pushed", RefType: "branch", Ref: branch}
		switch {
		case tips[branch] == g.branches[branch]:
			continue
		case tips[branch] == "":
			change.Action = "removed"
		case g.branches[branch] == "":
			change.Action = "created"
		}
		changes = append(changes, change)
	}
	if len(changes) > 3 {
		changes = []gitlab.ProjectEventPushData{{Action: changes[0].Action, RefType: "branch"}}
	}
	for _, change := range changes {
		g.pushes = slices.Insert(g.pushes, 0, push{pusher.GetID(), time.Now(), change})
	}
}

func (g *GitLab) getBranch(c call) answer {
	if name := c.PathValue("name"); g.repo.Tip(name) != "" {
		return answer{http.StatusOK, map[string]string{"name": name}}
	}
	return refuse(http.StatusNotFound, "404 Branch Not Found")
}

func (g *GitLab) listStatuses(c call) answer {
	commit, name := c.PathValue("sha"), c.URL.Query().Get("name")
	if !g.hasCommit(commit) {
		return notFound
	}
	return offsetPaged(c, slices.DeleteFunc(slices.Clone(g.statuses), func(s *gitlab.CommitStatus) bool {
		return s.SHA != commit || name != "" && s.Name != name
	}))
}

// setStatus moves an unfinished job on, or else replaces the finished one.
func (g *GitLab) setStatus(c call) answer {
	var request struct{ State, Name, Description, Ref string }
	commit := c.PathValue("sha")
	switch {
	case !c.decode(&request) || !slices.Contains([]string{"pending", "running", "success", "failed", "canceled", "skipped"}, request.State):
		return malformed
	case !g.hasCommit(commit):
		return refuse(http.StatusNotFound, "404 Commit Not Found")
	case request.Ref == "" && g.git("branch", "--contains", commit) == "":
		return refuse(http.StatusNotFound, "404 References for commit Not Found")
	case utf8.RuneCountInString(request.Description) > 255:
		return refuse(http.StatusBadRequest, "description is too long (maximum is 255 characters)")
	}
	if i := slices.IndexFunc(g.statuses, func(s *gitlab.CommitStatus) bool { return s.SHA == commit && s.Name == request.Name }); i >= 0 {
		if from := g.statuses[i].Status; from == "pending" && request.State == from || from == "running" && (request.State == from || request.State == "pending") {
			return refuse(http.StatusBadRequest, "Cannot transition status via :enqueue from :"+from)
		}
		g.statuses = slices.Delete(g.statuses, i, i+1)
	}
	g.lastID++
	status := &gitlab.CommitStatus{ID: g.lastID, SHA: commit, Name: request.Name, Status: request.State, Description: request.Description}
	g.statuses = append(g.statuses, status)
	return answer{http.StatusCreated, status}
}
