package doctor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/controller"
	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/provider"
)

// probeBranch is as deep as a proposal's, so that the same rules meet it. No
// cluster's name starts with a hyphen, so no controller takes it for a review.
const probeBranch = "/drift/-doctor/probe"

// examineRepository also reports whether definitions can be read.
func examineRepository(ctx context.Context, parts controller.Parts) (findings []provider.Finding, readable bool) {
	cfg := parts.Config
	cache := provider.Found("cache", cfg.CacheDir, parts.Cache())
	if cache.Status == provider.Failed {
		return []provider.Finding{cache, skipped("git read", "the cache")}, false
	}
	mirror, reviews, err := parts.Repository()
	if err != nil {
		return []provider.Finding{cache, provider.Found("git read", "", err)}, false
	}
	defer mirror.Close()

	var refs gitsource.Refs
	read := withDeadline(ctx, "git read", func(ctx context.Context) (string, error) {
		refs, err = mirror.Fetch(ctx)
		if refs.Head() == "" {
			return cfg.Repo.URL + " has no commits yet", err
		}
		return fmt.Sprintf("%s at %.7s", refs.Tracked, refs.Head()), err
	})
	readable = read.Status != provider.Failed
	empty := readable && refs.Head() == ""
	access := skipped("forge", "a first commit, before which Gitea serves no pull requests")
	if !empty || cfg.Forge.Type != forge.Gitea {
		access = withDeadline(ctx, access.Check, func(ctx context.Context) (string, error) { return tryForge(ctx, cfg, reviews) })
	}
	statuses, wanted := reviews.(forge.Statuses)
	wanted = wanted && (cfg.Forge.Statuses || cfg.Forge.Plans)

	write, status := skipped("git write", "the repository"), skipped("statuses", "git write and the forge")
	if empty {
		write = skipped(write.Check, "a first commit, or the branch that it pushes would become the default branch")
	} else if readable {
		write = withDeadline(ctx, write.Check, func(ctx context.Context) (string, error) {
			branch := cfg.Repo.BranchPrefix + probeBranch
			return "created, force-pushed and deleted " + branch, tryPushes(ctx, mirror, branch, refs.Tips[branch], func(commit string) {
				if wanted && access.Status != provider.Failed {
					status = provider.Found(status.Check, "set and read one on its own commit", tryStatus(ctx, statuses, commit, cfg.Repo.BranchPrefix))
				}
			})
		})
	}
	// A forge may refuse some commits only, such as those of a protected branch.
	if refused := parts.Refused(); refused != "" && status.Status != provider.Failed {
		status = provider.Found(status.Check, "", errors.New("in the last pass, "+refused))
	}
	if findings = []provider.Finding{cache, read, write, access}; wanted {
		findings = append(findings, status)
	}
	return findings, readable
}

// tryPushes does to a branch of its own all that a pass does to others, since only a push
// meets the server's rules. It starts from tip, which an interrupted run may have left,
// and lends its last commit to use before it deletes the branch.
func tryPushes(ctx context.Context, mirror *gitsource.Mirror, branch, tip string, use func(commit string)) (err error) {
	defer func() {
		if tip == "" {
			return
		}
		if stuck := mirror.Push(context.WithoutCancel(ctx), branch, tip, ""); stuck != nil {
			err = errors.Join(err, fmt.Errorf("%w. Delete that branch by hand", stuck))
		}
	}()
	for _, step := range []string{"create", "force-push"} {
		commit, err := mirror.Write(gitsource.Draft{
			Message: "Check that topicsync may " + step + " a branch [skip ci]", Time: time.Now(),
			Files: map[string][]byte{"README.md": []byte("topicsync doctor made this branch. It is safe to delete.\n")},
		})
		if err == nil {
			err = mirror.Push(ctx, branch, tip, commit)
		}
		if err != nil {
			return err
		}
		tip = commit
	}
	use(tip)
	return nil
}

func tryStatus(ctx context.Context, statuses forge.Statuses, commit, prefix string) error {
	status := forge.Status{Name: prefix + "/doctor", State: forge.Success, Description: "topicsync may set a status"}
	err := statuses.SetStatus(ctx, commit, status)
	if err == nil {
		_, err = statuses.GetStatus(ctx, commit, status.Name)
	}
	if errors.Is(err, forge.ErrRefused) {
		return fmt.Errorf("%w. To do without statuses, set forge.statuses and forge.plans to false", err)
	}
	return err
}

func tryForge(ctx context.Context, cfg *config.Config, reviews forge.Forge) (string, error) {
	switch {
	case reviews == nil:
		return "none: branches are the review", nil
	case cfg.ForgeToken() == nil && cfg.Forge.App.ID == "":
		return "", errors.New("there is no token, so no pull request can be opened. Set forge.token, or forge.type: none")
	}
	if _, err := reviews.ListOpen(ctx); err != nil {
		return "", err
	}
	// Forges check a token's scope before they look for the pull request, and none has this number.
	if err := reviews.Edit(ctx, math.MaxInt32, "topicsync doctor", ""); err != nil && !errors.Is(err, forge.ErrNotFound) {
		return "", fmt.Errorf("the token can read pull requests, but not write them: %w", err)
	}
	return fmt.Sprintf("%s accepts the token for %s", cfg.Forge.Type, cfg.Forge.Repository), nil
}
