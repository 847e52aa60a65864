package forge

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
)

// An opener is an adapter's share of Create.
type opener interface {
	ListOpen(ctx context.Context) ([]PullRequest, error)
	open(ctx context.Context, draft Draft) (PullRequest, error)
	addLabels(ctx context.Context, number int, labels []string) error
	// askReviewers asks as many of them as it can.
	askReviewers(ctx context.Context, number int, reviewers []string) error
}

// A creator opens pull requests in the same way on every forge.
type creator struct {
	forge             opener
	labels, reviewers []string
	log               *slog.Logger
}

func newCreator(forge opener, cfg Config) creator {
	c := creator{forge: forge, labels: cfg.Labels, log: cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))}
	for _, name := range cfg.Reviewers {
		c.reviewers = append(c.reviewers, strings.TrimPrefix(name, "@"))
	}
	return c
}

func (c creator) Create(ctx context.Context, draft Draft) (PullRequest, error) {
	// The forge itself would allow a second one, if the first was given another base.
	if open, found, err := c.openFrom(ctx, draft.Branch); found || err != nil {
		return open, err
	}
	pull, err := c.forge.open(ctx, draft)
	if err != nil {
		// Another controller was first, or the reply was lost.
		var found bool
		if pull, found, _ = c.openFrom(ctx, draft.Branch); !found {
			return PullRequest{}, err
		}
	}
	if err := c.route(ctx, pull.Number); err != nil {
		c.log.Warn("the pull request lacks some of drift.labels or drift.reviewers", "url", pull.URL, "error", err)
	}
	return pull, nil
}

// Requester is a Forge that can ask more people to review a pull request than its configuration names.
type Requester interface {
	// RequestReview asks as many of them as it can. A team is "organisation/team".
	RequestReview(ctx context.Context, number int, reviewers []string) error
}

// RequestReview names the configured reviewers again, since GitLab replaces its list.
func (c creator) RequestReview(ctx context.Context, number int, reviewers []string) error {
	return c.forge.askReviewers(ctx, number, slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.reviewers, reviewers)))))
}

func (c creator) route(ctx context.Context, number int) (err error) {
	if len(c.labels) > 0 {
		err = c.forge.addLabels(ctx, number, c.labels)
	}
	if len(c.reviewers) > 0 {
		err = errors.Join(err, c.forge.askReviewers(ctx, number, c.reviewers))
	}
	return err
}

func (c creator) openFrom(ctx context.Context, branch string) (pull PullRequest, found bool, err error) {
	open, err := c.forge.ListOpen(ctx)
	i := slices.IndexFunc(open, func(p PullRequest) bool { return p.Branch == branch && !p.Fork })
	if i < 0 {
		return pull, false, err
	}
	return open[i], true, nil
}

// inOrder also drops repeats: one that is opened during a listing pushes another onto a second page.
func inOrder(pulls []PullRequest) []PullRequest {
	slices.SortFunc(pulls, func(a, b PullRequest) int { return a.Number - b.Number })
	return slices.CompactFunc(pulls, func(a, b PullRequest) bool { return a.Number == b.Number })
}
