package forge

import (
	"context"
	"slices"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

func (c *gitlabClient) Comment(ctx context.Context, number int, subject, body string) error {
	return c.keepNote(ctx, number, subject, body, true)
}

func (c *gitlabClient) Revise(ctx context.Context, number int, subject, body string) error {
	return c.keepNote(ctx, number, subject, body, false)
}

func (c *gitlabClient) keepNote(ctx context.Context, number int, subject, body string, mayAdd bool) error {
	marker := markerOf(subject)
	body = gitlabText(marker + "\n\n" + body)
	ours, err := c.ourNote(ctx, number, marker)
	switch {
	case err != nil:
	case ours == nil && mayAdd:
		_, _, err = c.api.Notes.CreateMergeRequestNote(c.project, int64(number),
			&gitlab.CreateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	case ours != nil && !sameText(ours.Body, body):
		_, _, err = c.api.Notes.UpdateMergeRequestNote(c.project, int64(number), ours.ID,
			&gitlab.UpdateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	}
	return c.explainRequest(ctx, err, "commenting on", number)
}

// ourNote returns our latest note with the marker, or nil.
func (c *gitlabClient) ourNote(ctx context.Context, number int, marker string) (*gitlab.Note, error) {
	newestFirst, err := listGitLab(c, func(page gitlab.ListOptions) ([]*gitlab.Note, *gitlab.Response, error) {
		return c.api.Notes.ListMergeRequestNotes(c.project, int64(number), &gitlab.ListMergeRequestNotesOptions{ListOptions: page}, gitlab.WithContext(ctx))
	})
	marked := slices.DeleteFunc(newestFirst, func(note *gitlab.Note) bool { return note.System || !strings.HasPrefix(note.Body, marker) })
	if err != nil || len(marked) == 0 {
		return nil, err
	}
	us, err := c.us.get(func() (int64, error) {
		user, _, err := c.api.Users.CurrentUser(gitlab.WithContext(ctx))
		if err != nil {
			return 0, err
		}
		return user.ID, nil
	})
	if i := slices.IndexFunc(marked, func(note *gitlab.Note) bool { return note.Author.ID == us }); err == nil && i >= 0 {
		return marked[i], nil
	}
	return nil, err
}
