package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/google/go-github/v60/github"
)

var (
	readStatuses  = permission{`"Commit statuses: read"`, "read:repository"}
	writeStatuses = permission{`"Commit statuses: write"`, "write:repository"}
)

// A combinedStatus holds the latest status of each name. Gitea calls a state "status".
type combinedStatus struct {
	Statuses []struct {
		Context, State, Status, Description string
		URL                                 string `json:"target_url"`
	}
}

func (c *githubClient) GetStatus(ctx context.Context, commit, name string) (Status, error) {
	for page := 1; page <= maxPages; page++ {
		var combined combinedStatus
		path := fmt.Sprintf("commits/%s/status?per_page=%d&limit=%[2]d&page=%d", url.PathEscape(commit), c.pageSize, page)
		response, err := c.get(ctx, path, &combined)
		if err != nil {
			return Status{}, c.explain(err, "reading the statuses of "+commit, readStatuses)
		}
		for _, found := range combined.Statuses {
			if found.Context == name || !c.gitea && strings.EqualFold(found.Context, name) {
				return Status{Name: name, State: githubStatusState(cmp.Or(found.State, found.Status)), Description: found.Description, URL: found.URL}, nil
			}
		}
		if response.NextPage == 0 && len(combined.Statuses) < c.pageSize {
			break
		}
	}
	return Status{Name: name}, nil
}

func githubStatusState(word string) StatusState {
	if state := StatusState(word); state == Pending || state == Success {
		return state
	}
	return Failure
}

func (c *githubClient) SetStatus(ctx context.Context, commit string, status Status) error {
	status = status.Fit()
	_, _, err := c.api.Repositories.CreateStatus(ctx, c.owner, c.name, commit, &github.RepoStatus{
		Context: &status.Name, State: github.String(string(status.State)), Description: &status.Description, TargetURL: orNil(status.URL),
	})
	return c.explain(err, "setting the status "+status.Name+" of "+commit, writeStatuses)
}
