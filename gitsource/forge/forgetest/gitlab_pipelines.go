package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

// StartPipeline starts a pipeline with no jobs, and returns its ID. The ref is a branch,
// refs/merge-requests/N/head, or refs/merge-requests/N/merge for the merged result.
func (g *GitLab) StartPipeline(ref string) int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range g.mergeRequests {
		if ref == r.ref("merge") {
			g.git("update-ref", ref, g.git("commit-tree", "-m", "Merge", "-p", r.TargetBranch, "-p", r.SHA, r.SHA+"^{tree}"))
		}
	}
	return g.addPipeline(g.git("rev-parse", ref), ref).ID
}

// Jobs returns the states of a pipeline's jobs, by name.
func (g *GitLab) Jobs(pipeline int64) map[string]string {
	g.mu.Lock()
	defer g.mu.Unlock()
	jobs := map[string]string{}
	for _, status := range g.statuses {
		if status.PipelineID == pipeline {
			jobs[status.Name] = status.Status
		}
	}
	return jobs
}

func (r *mergeRequest) ref(kind string) string {
	return fmt.Sprintf("refs/merge-requests/%d/%s", r.IID, kind)
}

func (g *GitLab) addPipeline(commit, ref string) *gitlab.Pipeline {
	g.lastID++
	g.pipelines = slices.Insert(g.pipelines, 0, &gitlab.Pipeline{ID: g.lastID, ProjectID: projectID, SHA: commit, Ref: ref})
	return g.pipelines[0]
}

func (g *GitLab) newestPipeline(matches func(*gitlab.Pipeline) bool) *gitlab.Pipeline {
	if i := slices.IndexFunc(g.pipelines, matches); i >= 0 {
		return g.pipelines[i]
	}
	return nil
}

// headPipeline is the one that gates the merge. The request's own come before its
// branch's, and one of an older commit stays until the present commit has one.
func (g *GitLab) headPipeline(r *mergeRequest) *gitlab.Pipeline {
	own := func(p *gitlab.Pipeline) bool { return strings.HasPrefix(p.Ref, r.ref("")) }
	present := func(p *gitlab.Pipeline) bool {
		return p.SHA == r.SHA || p.Ref == r.ref("merge") && g.git("rev-parse", p.SHA+"^2") == r.SHA
	}
	return cmp.Or(
		g.newestPipeline(func(p *gitlab.Pipeline) bool { return own(p) && present(p) }),
		g.newestPipeline(func(p *gitlab.Pipeline) bool { return p.Ref == r.SourceBranch && present(p) }),
		g.newestPipeline(func(p *gitlab.Pipeline) bool { return own(p) || p.Ref == r.SourceBranch }),
	)
}

func (g *GitLab) listStatuses(c call) answer {
	commit, query := c.PathValue("sha"), c.URL.Query()
	if !g.hasCommit(commit) {
		return notFound
	}
	differs := func(filter, value string) bool { return query.Has(filter) && query.Get(filter) != value }
	return offsetPaged(c, slices.DeleteFunc(slices.Clone(g.statuses), func(s *gitlab.CommitStatus) bool {
		return s.SHA != commit || differs("name", s.Name) || differs("ref", s.Ref) || differs("pipeline_id", strconv.FormatInt(s.PipelineID, 10))
	}))
}

type statusRequest struct {
	State, Name, Description, Ref string
	TargetURL                     string `json:"target_url"`
	PipelineID                    int64  `json:"pipeline_id"`
}

// pipelineFor returns the commit's newest that fits, or else a new one on the first branch that has the commit.
func (g *GitLab) pipelineFor(commit string, request statusRequest) *gitlab.Pipeline {
	found := g.newestPipeline(func(p *gitlab.Pipeline) bool {
		return p.SHA == commit && p.Ref == cmp.Or(request.Ref, p.Ref) && p.ID == cmp.Or(request.PipelineID, p.ID)
	})
	if found != nil || request.PipelineID != 0 {
		return found
	}
	first, _, _ := strings.Cut(g.git("branch", "--format=%(refname:strip=2)", "--contains", commit), "\n")
	if ref := cmp.Or(request.Ref, first); ref != "" {
		return g.addPipeline(commit, ref)
	}
	return nil
}

// setStatus moves an unfinished job on, or else replaces the finished one.
func (g *GitLab) setStatus(c call) answer {
	var request statusRequest
	commit := c.PathValue("sha")
	switch {
	case !c.decode(&request) || !slices.Contains([]string{"pending", "running", "success", "failed", "canceled", "skipped"}, request.State):
		return malformed
	case !g.hasCommit(commit):
		return refuse(http.StatusNotFound, "404 Commit Not Found")
	case utf8.RuneCountInString(request.Description) > 255:
		return refuse(http.StatusBadRequest, "description is too long (maximum is 255 characters)")
	}
	pipeline := g.pipelineFor(commit, request)
	if pipeline == nil {
		return refuse(http.StatusNotFound, "404 Pipeline or references for commit Not Found")
	}
	if i := slices.IndexFunc(g.statuses, func(s *gitlab.CommitStatus) bool { return s.PipelineID == pipeline.ID && s.Name == request.Name }); i >= 0 {
		if from := g.statuses[i].Status; from == "pending" && request.State == from || from == "running" && (request.State == from || request.State == "pending") {
			return refuse(http.StatusBadRequest, "Cannot transition status via :enqueue from :"+from)
		}
		g.statuses = slices.Delete(g.statuses, i, i+1)
	}
	g.lastID++
	status := &gitlab.CommitStatus{
		ID: g.lastID, SHA: commit, Ref: pipeline.Ref, PipelineID: pipeline.ID,
		Name: request.Name, Status: request.State, Description: request.Description, TargetURL: request.TargetURL,
	}
	g.statuses = append(g.statuses, status)
	return answer{http.StatusCreated, status}
}
