package forgetest

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

var quickAction = regexp.MustCompile(`(?im)^/(close|reopen|merge|approve|label|unlabel|assign|title|draft|target_branch)( .*)?$`)

// runQuickActions notes the commands in a text, and returns the rest as GitLab stores it.
func (g *GitLab) runQuickActions(text string) string {
	text = strings.ReplaceAll(text, "\r", "")
	g.quickActions = append(g.quickActions, quickAction.FindAllString(text, -1)...)
	return strings.TrimRight(quickAction.ReplaceAllString(text, ""), " \t\n")
}

func listNotes(c call, r *mergeRequest) answer { return offsetPaged(c, r.notes) }

func noteBody(c call) (body string, valid bool) {
	var note struct{ Body string }
	valid = c.decode(&note) && note.Body != "" && utf8.RuneCountInString(note.Body) <= 1_000_000
	return note.Body, valid
}

func (g *GitLab) addNote(c call, r *mergeRequest) answer {
	body, valid := noteBody(c)
	if !valid {
		return malformed
	}
	g.lastID++
	note := &gitlab.Note{ID: g.lastID, Body: g.runQuickActions(body), Author: gitlab.NoteAuthor{ID: c.user.GetID()}}
	r.notes = slices.Insert(r.notes, 0, note)
	return answer{http.StatusCreated, note}
}

func (g *GitLab) editNote(c call, r *mergeRequest) answer {
	body, valid := noteBody(c)
	i := slices.IndexFunc(r.notes, func(note *gitlab.Note) bool { return strconv.FormatInt(note.ID, 10) == c.PathValue("id") })
	switch {
	case !valid:
		return malformed
	case i < 0:
		return notFound
	case r.notes[i].Author.ID != c.user.GetID():
		return refuse(http.StatusForbidden, "403 Forbidden")
	}
	r.notes[i].Body = g.runQuickActions(body)
	return answer{http.StatusOK, r.notes[i]}
}

func (g *GitLab) findLabel(name string) int {
	return slices.IndexFunc(g.labels, func(label gitlab.Label) bool { return label.Name == name })
}

func (g *GitLab) ensureLabel(name string) {
	if g.findLabel(name) < 0 {
		g.labels = append(g.labels, gitlab.Label{Name: name})
	}
}

func (g *GitLab) getLabel(c call) answer {
	if i := g.findLabel(c.PathValue("name")); i >= 0 {
		return answer{http.StatusOK, g.labels[i]}
	}
	return notFound
}

func (g *GitLab) createLabel(c call) answer {
	var label struct{ Name, Color string }
	switch {
	case !c.decode(&label) || !strings.HasPrefix(label.Color, "#"):
		return malformed
	case g.findLabel(label.Name) >= 0:
		return refuse(http.StatusConflict, "Label already exists")
	}
	g.ensureLabel(label.Name)
	return answer{http.StatusCreated, g.labels[len(g.labels)-1]}
}
