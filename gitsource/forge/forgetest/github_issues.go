package forgetest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v60/github"
)

func findLabel(labels []*github.Label, name string) *github.Label {
	if i := slices.IndexFunc(labels, func(l *github.Label) bool { return strings.EqualFold(l.GetName(), name) }); i >= 0 {
		return labels[i]
	}
	return nil
}

func (g *GitHub) listIssues(c call) answer {
	wanted := strings.FieldsFunc(c.URL.Query().Get("labels"), func(r rune) bool { return r == ',' })
	var issues []github.Issue
	for _, p := range g.inState(c) {
		if !slices.ContainsFunc(wanted, func(name string) bool { return findLabel(p.Labels, name) == nil }) {
			issues = append(issues, github.Issue{
				Number: p.Number, State: p.State, Title: p.Title, Labels: p.Labels,
				PullRequestLinks: &github.PullRequestLinks{HTMLURL: p.HTMLURL},
			})
		}
	}
	return paged(c, issues)
}

func listTimeline(c call, p *pull) answer {
	return paged(c, slices.DeleteFunc(slices.Clone(p.timeline), func(e *github.Timeline) bool { return e.CreatedAt.After(time.Now()) }))
}

func listComments(c call, p *pull) answer { return paged(c, p.comments) }

func (g *GitHub) addComment(c call, p *pull) answer {
	var comment github.IssueComment
	if !c.decode(&comment) {
		return malformed
	}
	if problem := checkText(nil, comment.Body); problem != "" {
		return invalid(problem)
	}
	g.note(p, "commented", c.user)
	comment.ID, comment.User, comment.UpdatedAt = github.Int64(g.lastID), c.user, now()
	p.comments = append(p.comments, &comment)
	return answer{http.StatusCreated, comment}
}

// editComment lets anyone who may write edit anyone's comment, as GitHub does.
func (g *GitHub) editComment(c call) answer {
	var edit github.IssueComment
	if !c.decode(&edit) {
		return malformed
	}
	if problem := checkText(nil, edit.Body); problem != "" {
		return invalid(problem)
	}
	for _, p := range g.pulls {
		for _, comment := range p.comments {
			if strconv.FormatInt(comment.GetID(), 10) == c.PathValue("id") {
				comment.Body, comment.UpdatedAt = edit.Body, now()
				return answer{http.StatusOK, comment}
			}
		}
	}
	return notFound
}

func (g *GitHub) listLabels(c call) answer { return paged(c, g.labels) }

func (g *GitHub) createLabel(c call) answer {
	var label github.Label
	switch {
	case !c.decode(&label):
		return malformed
	case findLabel(g.labels, label.GetName()) != nil:
		return invalid("name already exists")
	case utf8.RuneCountInString(label.GetDescription()) > 100:
		return invalid("description is too long (maximum is 100 characters)")
	}
	g.labels = append(g.labels, &label)
	return answer{http.StatusCreated, label}
}

func (g *GitHub) addLabels(c call, p *pull) answer {
	var request struct{ Labels []string }
	if !c.decode(&request) {
		return malformed
	}
	for _, name := range request.Labels {
		if findLabel(g.labels, name) == nil {
			g.labels = append(g.labels, &github.Label{Name: &name})
		}
		if findLabel(p.Labels, name) == nil {
			p.Labels = append(p.Labels, findLabel(g.labels, name))
			g.note(p, "labeled", c.user)
		}
	}
	return answer{http.StatusOK, p.Labels}
}
