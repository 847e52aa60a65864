package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

// A gate is the pipeline that a status must join to hold up a merge. Where it is
// left open, GitLab takes the commit's newest pipeline, or else makes one.
type gate struct {
	commit   string
	ref      *string
	pipeline *int64
}

// gatesOf returns one for each open merge request that offers the commit, and never none.
func (c *gitlabClient) gatesOf(ctx context.Context, commit string) (gates []gate, err error) {
	open, err := c.ListOpen(ctx)
	if err != nil {
		return nil, err
	}
	for _, pull := range open {
		if pull.Head != commit {
			continue
		}
		at, err := c.gateOf(ctx, pull)
		if err != nil {
			return nil, c.explain(err, fmt.Sprintf("finding the pipeline of merge request !%d", pull.Number))
		}
		gates = append(gates, at)
	}
	if len(gates) == 0 {
		gates = []gate{{commit: commit}}
	}
	return gates, nil
}

func (c *gitlabClient) gateOf(ctx context.Context, pull PullRequest) (gate, error) {
	request, err := c.request(ctx, pull.Number)
	if err != nil {
		return gate{}, err
	}
	// A fork's own pipeline is not ours to write.
	if head := request.HeadPipeline; head != nil && head.ProjectID == request.TargetProjectID {
		if present, err := c.tests(ctx, head, pull.Head); present || err != nil {
			return gate{head.SHA, &head.Ref, &head.ID}, err
		}
	}
	if pull.Fork { // its commit is on none of our branches
		return gate{commit: pull.Head, ref: new(fmt.Sprintf("refs/merge-requests/%d/head", pull.Number))}, nil
	}
	return gate{commit: pull.Head, ref: &pull.Branch}, nil
}

// tests reports whether a pipeline runs on the commit or on the result of merging it, and not on an earlier push.
func (c *gitlabClient) tests(ctx context.Context, pipeline *gitlab.Pipeline, commit string) (bool, error) {
	if pipeline.SHA == commit || !strings.HasPrefix(pipeline.Ref, "refs/merge-requests/") || strings.HasSuffix(pipeline.Ref, "/head") {
		return pipeline.SHA == commit, nil
	}
	merged, _, err := c.api.Commits.GetCommit(c.project, pipeline.SHA, nil, gitlab.WithContext(ctx))
	if gitlabStatusOf(err) == http.StatusNotFound { // an old result is not kept
		return false, nil
	}
	return err == nil && slices.Contains(merged.ParentIDs, commit), err
}
