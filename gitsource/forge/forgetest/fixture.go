package forgetest

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
)

// A fixture is one case's view of a site.
type fixture struct {
	*testing.T
	site   Site
	forge  forge.Forge
	mirror *gitsource.Mirror
}

func (f fixture) connect(cfg forge.Config) forge.Forge {
	f.Helper()
	connected, err := forge.New(cfg)
	must(f, err)
	return connected
}

// push replaces a branch with one new commit on top of main.
func (f fixture) push(branch, content string) string {
	f.Helper()
	refs, err := f.mirror.Fetch(f.Context())
	must(f, err)
	commit, err := f.mirror.Write(gitsource.Draft{
		Parent: refs.Head(), Message: "Edit\n", Files: map[string][]byte{branch + ".txt": []byte(content)},
	})
	must(f, err)
	must(f, f.mirror.Push(f.Context(), branch, refs.Tips[branch], commit))
	return commit
}

// open pushes a branch named for the case and opens a pull request from it.
func (f fixture) open(suffix string) forge.PullRequest {
	f.Helper()
	branch := "topicsync/" + f.Name() + suffix
	head := f.push(branch, "first")
	pull, err := f.forge.Create(f.Context(), forge.Draft{Branch: branch, Base: "main", Title: "Title", Body: "Body"})
	must(f, err)
	if pull.Number == 0 || pull.URL == "" {
		f.Fatalf("no number or URL in %+v", pull)
	}
	f.equal(forge.PullRequest{Number: pull.Number, URL: pull.URL, State: forge.Open, Branch: branch, Base: "main", Head: head}, pull)
	return pull
}

// deleteBranch deletes it with Git, as the reviewer.
func (f fixture) deleteBranch(pull forge.PullRequest) {
	f.Helper()
	must(f, f.site.Mirror(f, f.site.ReviewerToken).Push(f.Context(), pull.Branch, pull.Head, ""))
}

// expectEnded waits until the pull request has ended, and wants the first such answer to be right.
func (f fixture) expectEnded(want forge.PullRequest, state forge.State) {
	f.Helper()
	var got forge.PullRequest
	eventually(f, func() (err error) {
		if got, err = f.forge.Get(f.Context(), want.Number); got.State == forge.Open {
			return fmt.Errorf("pull request #%d is still open", want.Number)
		}
		return err
	})
	want.State, want.EndedBy = state, f.site.Reviewer
	f.equal(want, got)
}

// expectUndecided lets the forge do what it does in the background, and wants each one open or dismissed.
func (f fixture) expectUndecided(pulls ...forge.PullRequest) {
	f.Helper()
	f.site.pause()
	for _, pull := range pulls {
		got, err := f.forge.Get(f.Context(), pull.Number)
		if must(f, err); got.State != forge.Open && got.State != forge.Dismissed {
			f.Errorf("%s is %s", pull.Branch, got.State)
		}
	}
}

// listed returns the open pull request with that number, or a zero one.
func (f fixture) listed(number int) forge.PullRequest {
	f.Helper()
	open, err := f.forge.ListOpen(f.Context())
	must(f, err)
	for _, pull := range open {
		if pull.Number == number {
			return pull
		}
	}
	return forge.PullRequest{}
}

func (f fixture) equal(want, got any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("(-want +got)\n%s", diff)
	}
}
