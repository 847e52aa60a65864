package forge

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"
)

type label struct {
	Name string `json:"name"`
}

type issue struct {
	Number      int       `json:"number"`
	State       string    `json:"state"`
	Labels      []label   `json:"labels"`
	PullRequest *struct{} `json:"pull_request"`
}

func hasLabel(labels []label, name string) bool {
	return slices.ContainsFunc(labels, func(l label) bool { return strings.EqualFold(l.Name, name) })
}

func (c *githubClient) ListLabelled(ctx context.Context, name string) ([]int, error) {
	query := url.Values{"state": {"closed"}, "labels": {name}}
	if c.gitea {
		query.Set("type", "pulls")
	}
	var numbers []int
	err := eachPage(ctx, c, "issues", query, func(issues []issue, more bool) bool {
		for _, found := range issues {
			if !hasLabel(found.Labels, name) {
				more = false // Gitea drops the filter if there is no such label
			} else if found.PullRequest != nil && found.State == "closed" {
				numbers = append(numbers, found.Number)
			}
		}
		return more
	})
	if err != nil {
		return nil, c.explain(err, "listing the pull requests labelled "+name, readIssues)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}

func (c *githubClient) EnsureLabel(ctx context.Context, name, description string) error {
	// Gitea would make a second label of the same name.
	exists, err := c.labelExists(ctx, name)
	if exists || err != nil {
		return c.explain(err, "listing labels", readIssues)
	}
	_, _, err = c.api.Issues.CreateLabel(ctx, c.owner, c.name, &github.Label{
		Name: &name, Color: github.String(labelColor), Description: github.String(cut(description, maxDescriptionBytes)),
	})
	if err != nil {
		if exists, _ = c.labelExists(ctx, name); exists {
			return nil
		}
	}
	return c.explain(err, "creating the label "+name, writeIssues)
}

func (c *githubClient) addLabels(ctx context.Context, number int, labels []string) (failures error) {
	for _, name := range labels { // Gitea drops those that it does not have
		failures = errors.Join(failures, c.EnsureLabel(ctx, name, ""))
	}
	err := c.post(ctx, fmt.Sprintf("issues/%d/labels", number), map[string][]string{"labels": labels})
	return errors.Join(failures, c.explainPull(ctx, err, "labelling", number, writeIssues))
}

func (c *githubClient) labelExists(ctx context.Context, name string) (exists bool, err error) {
	var first label
	err = eachPage(ctx, c, "labels", url.Values{}, func(labels []label, more bool) bool {
		if exists = hasLabel(labels, name); exists || len(labels) == 0 || labels[0] == first {
			return false
		}
		first = labels[0]
		return more || c.gitea // it announces no next page
	})
	return exists, err
}
