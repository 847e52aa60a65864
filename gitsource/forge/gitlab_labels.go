package forge

import (
	"context"
	"net/http"
	"slices"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

func (c *gitlabClient) ListLabelled(ctx context.Context, name string) ([]int, error) {
	found, err := c.listRequests(ctx, gitlab.ListProjectMergeRequestsOptions{State: new("closed"), Labels: &gitlab.LabelOptions{name}})
	if err != nil {
		return nil, c.explain(err, "listing the merge requests labelled "+name)
	}
	var numbers []int
	for _, request := range found {
		if slices.Contains(request.Labels, name) {
			numbers = append(numbers, int(request.IID))
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}

func (c *gitlabClient) EnsureLabel(ctx context.Context, name, description string) error {
	_, _, err := c.api.Labels.GetLabel(c.project, name, gitlab.WithContext(ctx))
	if gitlabStatusOf(err) != http.StatusNotFound {
		return c.explain(err, "reading the label "+name)
	}
	_, _, err = c.api.Labels.CreateLabel(c.project, &gitlab.CreateLabelOptions{
		Name: &name, Color: new("#" + labelColor), Description: new(cut(description, maxDescriptionBytes)),
	}, gitlab.WithContext(ctx))
	if gitlabStatusOf(err) == http.StatusConflict {
		return nil
	}
	return c.explain(err, "creating the label "+name)
}

// addLabels leaves it to GitLab to create those that are missing.
func (c *gitlabClient) addLabels(ctx context.Context, number int, labels []string) error {
	_, err := c.update(ctx, number, gitlab.UpdateMergeRequestOptions{AddLabels: new(gitlab.LabelOptions(labels))})
	return c.explainRequest(ctx, err, "labelling", number)
}
