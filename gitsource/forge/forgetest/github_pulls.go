package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v60/github"
)

const (
	maxTitle = 256
	maxBody  = 65536
)

type pull struct {
	github.PullRequest
	timeline   []*github.Timeline
	comments   []*github.IssueComment
	branchGone bool
	closer     string // the type of what closed it with a keyword
}

func now() *github.Timestamp { return &github.Timestamp{Time: time.Now().UTC().Truncate(time.Second)} }

func (p *pull) open() bool { return p.GetState() == "open" }

func (g *GitHub) note(p *pull, event string, actor *github.User) {
	g.lastID++
	p.timeline = append(p.timeline, &github.Timeline{ID: github.Int64(g.lastID), Event: &event, Actor: actor, CreatedAt: now()})
}

func (g *GitHub) close(p *pull, actor *github.User) {
	p.State, p.ClosedAt, p.closer = github.String("closed"), now(), ""
	g.note(p, "closed", actor)
}

func (g *GitHub) offer(p *pull, commit string) {
	p.Head.SHA = &commit
	g.git("update-ref", fmt.Sprintf("refs/pull/%d/head", p.GetNumber()), commit)
}

func (g *GitHub) onPull(handle func(call, *pull) answer) func(call) answer {
	return func(c call) answer {
		number, err := strconv.Atoi(c.PathValue("number"))
		if err != nil || number < 1 || number > len(g.pulls) {
			return notFound
		}
		return handle(c, g.pulls[number-1])
	}
}

// inState returns the pull requests that a list asks for, the newest first.
func (g *GitHub) inState(c call) (found []*pull) {
	state := cmp.Or(c.URL.Query().Get("state"), "open")
	for _, p := range slices.Backward(g.pulls) {
		if state == "all" || state == p.GetState() {
			found = append(found, p)
		}
	}
	return found
}

func (g *GitHub) listPulls(c call) answer {
	var list []github.PullRequest
	for _, p := range g.inState(c) {
		summary := p.PullRequest
		summary.Merged, summary.MergedBy = nil, nil // lists leave these out
		list = append(list, summary)
	}
	return paged(c, list)
}

// listPullsOfCommit gives the merged pull request that brought a commit, and the open ones that have it.
func (g *GitHub) listPullsOfCommit(c call) answer {
	list := []github.PullRequest{}
	for _, p := range g.pulls {
		if sha := c.PathValue("sha"); sha == p.GetMergeCommitSHA() || sha == p.Head.GetSHA() && (p.open() || p.GetMerged()) {
			list = append(list, p.PullRequest)
		}
	}
	return paged(c, list)
}

func (g *GitHub) getPull(_ call, p *pull) answer { return answer{http.StatusOK, p.PullRequest} }

func (g *GitHub) createPull(c call) answer {
	var draft github.NewPullRequest
	if !c.decode(&draft) {
		return malformed
	}
	head, base := strings.TrimPrefix(draft.GetHead(), "acme:"), draft.GetBase()
	tip := g.repo.Tip(head)
	switch problem := checkText(draft.Title, draft.Body); {
	case tokenOf(c.Request) == WorkflowToken:
		return refuse(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	case problem != "":
		return invalid(problem)
	case tip == "" || draft.GetTitle() == "" || g.repo.Tip(base) == "":
		return invalid("head, base or title is invalid")
	case slices.ContainsFunc(g.pulls, func(p *pull) bool { return p.open() && p.Head.GetRef() == head && p.Base.GetRef() == base }):
		return invalid("A pull request already exists for acme:" + head + ".")
	case g.git("rev-list", "--count", base+".."+tip) == "0":
		return invalid("No commits between " + base + " and " + head)
	}
	number, repo := len(g.pulls)+1, &github.Repository{ID: github.Int64(1), FullName: github.String(repository)}
	p := &pull{PullRequest: github.PullRequest{
		Number: &number, State: github.String("open"), Title: draft.Title, Body: draft.Body, User: c.user, CreatedAt: now(),
		HTMLURL: github.String(fmt.Sprintf("%s/%s/pull/%d", g.URL, repository, number)), Merged: github.Bool(false),
		Head: &github.PullRequestBranch{Ref: &head, Label: github.String("acme:" + head), Repo: repo},
		Base: &github.PullRequestBranch{Ref: &base, Label: github.String("acme:" + base), Repo: repo},
	}}
	g.offer(p, tip)
	g.pulls = append(g.pulls, p)
	return answer{http.StatusCreated, p.PullRequest}
}

func checkText(title, body *string) (problem string) {
	switch {
	case title != nil && utf8.RuneCountInString(*title) > maxTitle:
		return "title is too long (maximum is 256 characters)"
	case body != nil && utf8.RuneCountInString(*body) > maxBody:
		return "body is too long (maximum is 65536 characters)"
	}
	return ""
}

func (g *GitHub) editPull(c call, p *pull) answer {
	var edit struct{ Title, Body, State, Base *string }
	if !c.decode(&edit) {
		return malformed
	}
	switch problem := checkText(edit.Title, edit.Body); {
	case problem != "":
		return invalid(problem)
	case edit.Base != nil && !p.open():
		return invalid("Cannot change the base branch of a closed pull request.")
	case edit.Base != nil && g.repo.Tip(*edit.Base) == "":
		return invalid("Proposed base branch '" + *edit.Base + "' was not found")
	case edit.State != nil && p.GetMerged():
		return invalid("state cannot be changed. The pull request has been merged.")
	case edit.State == nil || *edit.State == p.GetState():
	case *edit.State == "closed":
		g.close(p, c.user)
	case g.repo.Tip(p.Head.GetRef()) != p.Head.GetSHA():
		return invalid("state cannot be changed. The branch was deleted, force-pushed or recreated.")
	default:
		p.State, p.ClosedAt, p.branchGone = github.String("open"), nil, false
		g.note(p, "reopened", c.user)
	}
	p.Title, p.Body, p.Base.Ref = cmp.Or(edit.Title, p.Title), cmp.Or(edit.Body, p.Body), cmp.Or(edit.Base, p.Base.Ref)
	p.Base.Label = github.String("acme:" + p.Base.GetRef())
	return answer{http.StatusOK, p.PullRequest}
}

func (g *GitHub) mergePull(c call, p *pull) answer {
	var options struct {
		Method string `json:"merge_method"`
	}
	if !c.decode(&options) {
		return malformed
	}
	if !p.open() || g.merge(p.Head.GetSHA(), p.Base.GetRef(), p.Base.GetRef(), options.Method, p.GetTitle()) != nil {
		return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	}
	p.Merged, p.MergedAt, p.MergedBy = github.Bool(true), now(), c.user
	p.MergeCommitSHA = github.String(g.repo.Tip(p.Base.GetRef()))
	g.note(p, "merged", c.user)
	g.close(p, c.user)
	if p.Base.GetRef() == "main" {
		g.closeMentioned(p.GetBody(), "", c.user)
	}
	g.followBranches(c.user)
	return answer{http.StatusOK, github.PullRequestMergeResult{SHA: p.MergeCommitSHA, Merged: p.Merged}}
}

// askReviewers asks all of them or none. The one team is "platform".
func askReviewers(c call, p *pull) answer {
	var request github.ReviewersRequest
	switch {
	case !c.decode(&request):
		return malformed
	case slices.Contains(request.Reviewers, p.User.GetLogin()):
		return invalid("Review cannot be requested from pull request author.")
	case slices.ContainsFunc(request.Reviewers, func(login string) bool { return accountNamed(login) == nil }),
		slices.ContainsFunc(request.TeamReviewers, func(slug string) bool { return slug != "platform" }):
		return invalid("Reviews may only be requested from collaborators.")
	}
	for _, login := range request.Reviewers {
		p.RequestedReviewers = append(p.RequestedReviewers, accountNamed(login))
	}
	for _, slug := range request.TeamReviewers {
		p.RequestedTeams = append(p.RequestedTeams, &github.Team{Name: &slug})
	}
	return answer{http.StatusCreated, p.PullRequest}
}
