package sim

import (
	"context"
	"errors"
	"fmt"

	"topicsync/gitsource/forge"
)

type forgeState struct {
	pulls    []*pull
	statuses map[[2]string]forge.Status // by commit and name
	notebook notebook
	// listed is the last listing, which a cache may serve again.
	listed []forge.PullRequest
}

type pull struct {
	forge.PullRequest
	title    string
	labelled bool
	reopened bool
	comments map[string]string
}

func (f *forgeState) openFrom(branch string) *pull {
	for _, pr := range f.pulls {
		if pr.Branch == branch && pr.State == forge.Open {
			return pr
		}
	}
	return nil
}

func (f *forgeState) branchMoved(branch, to string) {
	if pr := f.openFrom(branch); pr != nil && to == "" {
		pr.State = forge.Dismissed
	} else if pr != nil {
		pr.Head = to
	}
}

// forgeClient shares a person's token, so its own closes look like a person's.
type forgeClient struct{ *controller }

func (f forgeClient) request(call string) error {
	f.forgeCalls++
	if err := f.reach(call); err != nil {
		return err
	}
	if f.limited = f.limited || f.fault("rate limit", call); f.limited {
		return errors.New("rate limited")
	}
	return nil
}

func (f forgeClient) ListOpen(context.Context) (open []forge.PullRequest, err error) {
	if err := f.request("list pull requests"); err != nil {
		return nil, err
	}
	for _, pr := range f.forge.pulls {
		if pr.State == forge.Open {
			open = append(open, pr.PullRequest)
		}
	}
	if f.fault("stale listing", "pull requests") {
		return f.forge.listed, nil
	}
	f.forge.listed = open
	return open, nil
}

func (f forgeClient) Get(_ context.Context, number int) (forge.PullRequest, error) {
	err := f.request("get pull request")
	return f.forge.pulls[number-1].PullRequest, err
}

func (f forgeClient) ListLabelled(context.Context, string) (numbers []int, err error) {
	if err := f.request("list labelled"); err != nil {
		return nil, err
	}
	for _, pr := range f.forge.pulls {
		if pr.labelled && pr.State != forge.Open {
			numbers = append(numbers, pr.Number)
		}
	}
	return numbers, nil
}

func (f forgeClient) Create(_ context.Context, draft forge.Draft) (forge.PullRequest, error) {
	if err := f.request("open pull request"); err != nil {
		return forge.PullRequest{}, err
	}
	if pr := f.forge.openFrom(draft.Branch); pr != nil {
		return pr.PullRequest, nil
	}
	head, number := f.repo.tips[draft.Branch], len(f.forge.pulls)+1
	if head == "" {
		return forge.PullRequest{}, errors.New("no such branch")
	}
	pr := forge.PullRequest{Number: number, URL: fmt.Sprint("pull/", number), State: forge.Open, Branch: draft.Branch, Base: draft.Base, Head: head}
	f.forge.pulls = append(f.forge.pulls, &pull{PullRequest: pr, title: draft.Title, comments: map[string]string{}})
	f.checkOneProposal()
	if err := f.answer(fmt.Sprintf("open #%d %s", number, draft.Title)); err != nil {
		return forge.PullRequest{}, err
	}
	return pr, nil
}

// change makes a request that writes if edit says so.
func (f forgeClient) change(call string, number int, edit func(*pull) bool) error {
	call = fmt.Sprintf("%s #%d", call, number)
	if err := f.request(call); err != nil || !edit(f.forge.pulls[number-1]) {
		return err
	}
	return f.answer(call)
}

func (f forgeClient) Edit(_ context.Context, number int, title, _ string) error {
	return f.change("edit", number, func(pr *pull) bool { pr.title = title; return true })
}

func (f forgeClient) Comment(_ context.Context, number int, subject, body string) error {
	return f.change("comment on", number, func(pr *pull) bool {
		changed := pr.comments[subject] != body
		pr.comments[subject] = body
		return changed
	})
}

func (f forgeClient) Close(_ context.Context, number int) error {
	return f.change("close", number, func(pr *pull) bool {
		if pr.State != forge.Open {
			return false
		}
		pr.State = forge.Rejected
		return true
	})
}

func (f forgeClient) EnsureLabel(context.Context, string, string) error {
	return f.request("ensure label")
}
