package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"topicsync/integration/bench/internal/floor"
	"topicsync/integration/internal/servers"
)

const webhookSecret = "benchmark-secret"

// hosted is a stage whose repository is on a Gitea that sends webhooks.
type hosted struct {
	*stage
	gitea            *servers.Gitea
	project, listens string
}

// webhook times the way from a merge on Gitea to the topic, with no schedule to help.
// The branch moves at some moment during Gitea's answer, so both ends of that are shown.
func (b *bench) webhook(ctx context.Context) error {
	s, stop, err := b.emptyStage(ctx, b.small)
	if err != nil {
		return err
	}
	defer stop()
	b.progress.say("starting Gitea")
	h := hosted{stage: s}
	if h.gitea, err = servers.StartGitea(ctx); err != nil {
		return err
	}
	defer h.gitea.Close()
	if err := h.deploy(ctx); err != nil {
		return err
	}
	var fromAnswer, fromRequest []time.Duration
	if _, err = s.runController(ctx, func(c *controller) error {
		for round := range b.repeats {
			b.progress.say("round %d of %d", round+1, b.repeats)
			merging, total, err := h.mergeRound(ctx, c, fmt.Sprint("change-", round))
			if err != nil {
				return err
			}
			fromAnswer, fromRequest = append(fromAnswer, max(total-merging, 0)), append(fromRequest, total)
		}
		return nil
	}); err != nil {
		return err
	}
	name := "Merge to topic by webhook, " + showCount(b.small) + " topics"
	b.add(figure{name: name, measured: showTime(median(fromAnswer)), target: "< 1 s", met: median(fromAnswer) < time.Second})
	b.add(figure{name: "The same, with Gitea's own time to merge", measured: showTime(median(fromRequest))})
	return nil
}

func (h *hosted) call(ctx context.Context, method, path string, body, reply any) error {
	return h.gitea.API(ctx, h.gitea.Reviewer, method, "/repos/"+h.project+path, body, reply)
}

func (h *hosted) git(ctx context.Context, command string, refspec string) error {
	signIn := "http.extraHeader=Authorization: token " + h.gitea.Reviewer.Token
	return git(ctx, nil, "-c", signIn, "--git-dir", h.repo.dir, command, "--quiet", h.gitea.URL+"/"+h.project+".git", refspec)
}

// deploy pushes the definitions, creates their topics, and adds the webhook.
func (h *hosted) deploy(ctx context.Context) (err error) {
	if err := h.newProject(ctx); err != nil {
		return err
	}
	if h.project, err = h.gitea.CreateRepository(ctx, "topics"); err != nil {
		return err
	}
	if err := h.git(ctx, "push", "+main:main"); err != nil {
		return err
	}
	if err := h.configure(); err != nil {
		return err
	}
	h.progress.say("creating %s topics", showCount(len(h.names)))
	if _, err := h.topicsync(ctx, "sync", counts{add: len(h.names)}); err != nil {
		return err
	}
	if err := h.client.Drain(ctx); err != nil {
		return err
	}
	if err := h.warmUp(ctx); err != nil {
		return err
	}
	return h.call(ctx, http.MethodPost, "/hooks", map[string]any{
		"type": "gitea", "active": true, "events": []string{"push", "pull_request"},
		"config": map[string]string{"url": "http://" + h.listens + "/webhook", "content_type": "json", "secret": webhookSecret},
	}, nil)
}

func (h *hosted) configure() (err error) {
	const form = "repo: {url: %q, token: %q}\nforge: {type: gitea}\nwebhook: {secret: %q}\ncacheDir: %q\nlisten: %q\n" +
		"schedule: \"@every 24h\"\nclusters:\n  bench:\n    kafka: {brokers: [%q]}\n"
	if h.listens, err = servers.FreeAddress(); err != nil {
		return err
	}
	url, cache := h.gitea.URL+"/"+h.project+".git", filepath.Join(filepath.Dir(h.config), "cache")
	return os.WriteFile(h.config, fmt.Appendf(nil, form, url, h.gitea.Bot.Token, webhookSecret, cache, h.listens, h.address), 0o600)
}

// mergeRound returns how long Gitea took to answer the merge, and how long until the broker showed it.
func (h *hosted) mergeRound(ctx context.Context, c *controller, branch string) (merging, total time.Duration, err error) {
	// Passes must not stall on an unread log.
	applied := make(chan error, 1)
	go func() {
		_, err := c.nextChange()
		applied <- err
	}()
	value := h.newValue()
	path, err := h.openPull(ctx, branch, value)
	if err != nil {
		return 0, 0, err
	}
	started, merged := time.Now(), make(chan error, 1)
	go func() {
		err := h.call(ctx, http.MethodPost, path+"/merge", map[string]any{"Do": "merge"}, nil)
		merging = time.Since(started)
		merged <- err
	}()
	err = h.client.Await(ctx, h.names[:1], value, 5*time.Millisecond)
	total = time.Since(started)
	if err := errors.Join(<-merged, err); err != nil {
		return 0, 0, err
	}
	return merging, total, <-applied
}

// openPull proposes a value for one topic, and returns the pull request's path once it is green and can be merged.
func (h *hosted) openPull(ctx context.Context, branch, value string) (string, error) {
	if err := h.git(ctx, "fetch", "+main:main"); err != nil {
		return "", err
	}
	if err := h.repo.define(ctx, 1, value); err != nil {
		return "", err
	}
	if err := h.git(ctx, "push", "main:refs/heads/"+branch); err != nil {
		return "", err
	}
	var pull struct {
		Number    int
		Mergeable bool
		Head      struct{ SHA string }
	}
	err := h.call(ctx, http.MethodPost, "/pulls", map[string]any{"head": branch, "base": "main", "title": "Change " + floor.Varied}, &pull)
	path := fmt.Sprint("/pulls/", pull.Number)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for status := (struct{ State string }{}); err == nil && (!pull.Mergeable || status.State != "success"); time.Sleep(time.Second) {
		err = errors.Join(h.call(ctx, http.MethodGet, path, nil, &pull), h.call(ctx, http.MethodGet, "/commits/"+pull.Head.SHA+"/status", nil, &status))
	}
	return path, err
}
