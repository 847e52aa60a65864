package forgetest

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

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

func (g *GitLab) getCommit(c call) answer {
	commit := c.PathValue("sha")
	if !g.hasCommit(commit) {
		return refuse(http.StatusNotFound, "404 Commit Not Found")
	}
	return answer{http.StatusOK, gitlab.Commit{ID: commit, ParentIDs: strings.Fields(g.git("rev-parse", commit+"^@"))}}
}
