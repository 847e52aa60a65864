package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v60/github"
)

func (c *githubClient) askReviewers(ctx context.Context, number int, reviewers []string) error {
	var request github.ReviewersRequest
	for _, name := range reviewers {
		if _, team, isTeam := strings.Cut(name, "/"); isTeam {
			request.TeamReviewers = append(request.TeamReviewers, team)
		} else {
			request.Reviewers = append(request.Reviewers, name)
		}
	}
	err := c.post(ctx, fmt.Sprintf("pulls/%d/requested_reviewers", number), request)
	status := statusOf(err)
	if status != http.StatusUnprocessableEntity && status != http.StatusNotFound {
		return c.explain(err, "asking "+strings.Join(reviewers, ", ")+" to review", writePulls)
	} else if len(reviewers) == 1 {
		return answered(status, fmt.Errorf("asking %s to review: the forge refuses. Check the name, and that they have access to the repository", reviewers[0]))
	}
	// One who cannot review fails the request for all.
	var failures []error
	for _, name := range reviewers {
		failures = append(failures, c.askReviewers(ctx, number, []string{name}))
	}
	return errors.Join(failures...)
}
