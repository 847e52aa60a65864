package forgetest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-github/v60/github"
)

// An activity is a line of the repository's log. The fake notes only deletions.
type activity struct {
	Type      string            `json:"activity_type"`
	Ref       string            `json:"ref"`
	Actor     *github.User      `json:"actor"`
	Timestamp *github.Timestamp `json:"timestamp"`
}

// DelayDeletions makes a branch's deletion reach timelines that much later than the close which it causes.
func (g *GitHub) DelayDeletions(lag time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.deletionLag = lag
}

// followBranches does what a push does.
func (g *GitHub) followBranches(pusher *github.User) {
	tips := g.tips()
	for branch := range g.branches {
		if tips[branch] == "" {
			g.deletions = slices.Insert(g.deletions, 0, activity{"branch_deletion", "refs/heads/" + branch, pusher, now()})
		}
	}
	for _, p := range g.pulls {
		switch tip := tips[p.Head.GetRef()]; {
		case tip == "" && !p.branchGone:
			p.branchGone = true
			g.noteDeletion(p, "head_ref_deleted", pusher)
		case p.open() && tips[p.Base.GetRef()] == "":
			g.noteDeletion(p, "base_ref_deleted", pusher)
		case p.open() && tip != p.Head.GetSHA():
			g.offer(p, tip)
		}
	}
	if from, to := g.branches["main"], tips["main"]; from != to && from != "" && to != "" {
		for commit := range strings.FieldsSeq(g.git("rev-list", from+".."+to)) {
			g.closeMentioned(g.git("show", "--no-patch", "--format=%B", commit), commit, pusher)
		}
	}
	g.branches = tips
}

func (g *GitHub) noteDeletion(p *pull, event string, pusher *github.User) {
	if p.open() {
		g.close(p, pusher)
	}
	g.note(p, event, pusher)
	noted := p.timeline[len(p.timeline)-1].CreatedAt
	noted.Time = noted.Add(g.deletionLag)
}

var closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)`)

// closeMentioned obeys a commit's message or, with no commit, a merged pull request's
// body. The close is in the name of whoever pushed or merged, and REST names only a commit.
func (g *GitHub) closeMentioned(text, commit string, actor *github.User) {
	for _, match := range closingKeyword.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.Atoi(match[1])
		if number < 1 || number > len(g.pulls) || !g.pulls[number-1].open() {
			continue
		}
		p := g.pulls[number-1]
		g.close(p, actor)
		if p.closer = "PullRequest"; commit != "" {
			p.closer, p.timeline[len(p.timeline)-1].CommitID = "Commit", &commit
		}
	}
}

func (g *GitHub) listActivity(c call) answer {
	ref := c.URL.Query().Get("ref")
	return paged(c, slices.DeleteFunc(slices.Clone(g.deletions), func(a activity) bool {
		return ref != "" && a.Ref != ref && a.Ref != "refs/heads/"+ref
	}))
}

// Enqueue does what the merge queue does to an open pull request: it merges it, on a new branch,
// into the entry before it or else its base. Deleting that branch takes it out of the queue.
func (g *GitHub) Enqueue(t testing.TB, number int) (branch, commit string) {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if number < 1 || number > len(g.pulls) || !g.pulls[number-1].open() {
		t.Fatalf("pull request #%d is not open", number)
	}
	p, tips := g.pulls[number-1], g.tips()
	ahead := p.Base.GetRef()
	folder := "gh-readonly-queue/" + ahead + "/"
	for _, entry := range g.queue {
		if strings.HasPrefix(entry, folder+"pr-") && tips[entry] != "" {
			ahead = entry
		}
	}
	branch = fmt.Sprintf("%spr-%d-%s", folder, number, tips[ahead])
	must(t, g.merge(p.Head.GetSHA(), ahead, branch, "merge", p.GetTitle()))
	g.queue = append(g.queue, branch)
	return branch, g.repo.Tip(branch)
}
