package forge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

// GitLab notes a branch's deletion, and closes its merge requests, in separate background jobs.
const sameJobs = 10 * time.Second

// classifyClose says whether a close was a person's decision. In doubt it was
// not, since a rejection changes a cluster.
func (c *gitlabClient) classifyClose(ctx context.Context, request *gitlab.MergeRequest) (State, error) {
	if request.ClosedBy == nil || request.ClosedAt == nil {
		if request.UpdatedAt != nil && time.Since(*request.UpdatedAt) < maxLag {
			return "", errors.New("it does not show who closed it yet")
		}
		return Dismissed, nil
	}
	if bot, err := c.isBot(ctx, request.ClosedBy); bot || err != nil {
		return Dismissed, err
	}
	if deleted, err := c.closedByDeletion(ctx, request); deleted || err != nil {
		return Dismissed, err
	}
	return Rejected, nil
}

func (c *gitlabClient) isBot(ctx context.Context, account *gitlab.BasicUser) (bool, error) {
	if isListed(account.Username, c.bots) {
		return true, nil
	}
	user, _, err := c.api.Users.GetUser(account.ID, nil, gitlab.WithContext(ctx))
	if gitlabStatusOf(err) == http.StatusNotFound {
		return true, nil
	}
	return err == nil && user.Bot, err
}

// closedByDeletion reads the project's pushes, since GitLab leaves no trace on
// the merge request: it shows as closed by whoever deleted the branch.
func (c *gitlabClient) closedByDeletion(ctx context.Context, request *gitlab.MergeRequest) (bool, error) {
	if request.SourceProjectID != request.TargetProjectID {
		return false, nil // a fork's pushes are not ours to read
	}
	exists, err := c.hasBranch(ctx, request.SourceBranch)
	if err != nil {
		return false, err
	}
	var caused, tidied bool
	err = c.walkPushes(ctx, request, func(push *gitlab.ProjectEvent, sinceClose time.Duration) bool {
		removed := push.PushData.Action == "removed"
		if sinceClose <= 0 || sinceClose <= sameJobs && push.AuthorID == request.ClosedBy.ID {
			caused = removed
		} else {
			tidied = tidied || removed
		}
		return !caused && sinceClose > 0
	})
	// A push of many branches at once is noted without their names.
	return caused || !exists && !tidied, err
}

// walkPushes visits those to the source branch, the newest first, back to an hour before the close.
func (c *gitlabClient) walkPushes(ctx context.Context, request *gitlab.MergeRequest, visit func(*gitlab.ProjectEvent, time.Duration) bool) error {
	var unreadable error
	err := walkGitLab(c, func(page gitlab.ListOptions) ([]*gitlab.ProjectEvent, *gitlab.Response, error) {
		filter := gitlab.ListProjectVisibleEventsOptions{ListOptions: page, Action: new(gitlab.PushedEventType)}
		return c.api.Events.ListProjectVisibleEvents(c.project, &filter, gitlab.WithContext(ctx))
	}, func(push *gitlab.ProjectEvent) bool {
		var at time.Time
		if at, unreadable = time.Parse(time.RFC3339, push.CreatedAt); unreadable != nil {
			return false
		}
		sinceClose := at.Sub(*request.ClosedAt)
		ofBranch := push.PushData.RefType == "branch" && push.PushData.Ref == request.SourceBranch
		return sinceClose > -time.Hour && (!ofBranch || visit(push, sinceClose))
	})
	return cmp.Or(err, unreadable)
}

func (c *gitlabClient) hasBranch(ctx context.Context, branch string) (bool, error) {
	_, _, err := c.api.Branches.GetBranch(c.project, branch, gitlab.WithContext(ctx))
	if gitlabStatusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil, err
}
