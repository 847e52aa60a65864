package forgetest

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
)

// Conform checks forge.Forge, and the mirror's pushes, on a site of its own.
func Conform(t *testing.T, site Site) {
	site.PageSize = 3
	for _, c := range []struct {
		name string
		run  func(fixture)
	}{
		{"create-is-idempotent", createIsIdempotent},
		{"head-follows-a-force-push", headFollowsForcePush},
		{"long-text-is-cut", longTextIsCut},
		{"retarget", retarget},
		{"merges", merges},
		{"close-rejects", closeRejects},
		{"deleting-the-branch-dismisses", deletionDismisses},
		{"deleting-the-base-rejects-nothing", baseDeletion},
		{"closing-keywords-reject-nothing", closingKeywords},
		{"listed-bot-dismisses", listedBotDismisses},
		{"last-close-counts", lastCloseCounts},
		{"own-close", ownClose},
		{"comments", comments},
		{"revise", revise},
		{"labels", labels},
		{"labels-and-reviewers", routing},
		{"statuses", statuses},
		{"head-is-fetched-alone", commitsOfPulls},
		{"failures", failures},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := fixture{T: t, site: site, mirror: site.Mirror(t, site.BotToken)}
			f.forge = f.connect(site.Config(site.BotToken))
			c.run(f)
		})
	}
}

// ConformPaging checks lists of more than a page. It opens count pull requests.
func ConformPaging(t *testing.T, site Site, count int) {
	f := fixture{T: t, site: site, mirror: site.Mirror(t, site.BotToken)}
	f.forge = f.connect(site.Config(site.BotToken))
	head := f.push("topicsync/paging", "content")
	var want []string
	for i := range count {
		branch := fmt.Sprintf("topicsync/paging-%d", i)
		must(t, f.mirror.Push(t.Context(), branch, "", head))
		site.Open(t, branch)
		site.Call(t, http.MethodPost, "labels", map[string]string{"name": fmt.Sprintf("label-%03d", i), "color": "#ffffff"}, nil)
		want = append(want, branch)
	}
	open, err := f.forge.ListOpen(t.Context())
	must(t, err)
	var got []string
	for _, pull := range open {
		got = append(got, pull.Branch)
	}
	f.equal(want, got)

	must(t, f.forge.EnsureLabel(t.Context(), fmt.Sprintf("label-%03d", count-1), ""))
	var beyond []struct{ Name string }
	site.Call(t, http.MethodGet, fmt.Sprintf("labels?per_page=1&limit=1&page=%d", count+1), nil, &beyond)
	f.equal(0, len(beyond))
}

func createIsIdempotent(f fixture) {
	pull := f.open("")
	again, err := f.forge.Create(f.Context(), forge.Draft{Branch: pull.Branch, Base: "main", Title: "Another"})
	must(f, err)
	f.equal(pull, again)
	f.equal(pull, f.listed(pull.Number))
	got, err := f.forge.Get(f.Context(), pull.Number)
	must(f, err)
	f.equal(pull, got)
}

func headFollowsForcePush(f fixture) {
	pull := f.open("")
	f.equal(pull, f.listed(pull.Number))
	pull.Head = f.push(pull.Branch, "second")
	f.equal(pull, f.listed(pull.Number))
	f.site.SetState(f, pull.Number, "closed")
	f.expectEnded(pull, forge.Rejected)
}

func longTextIsCut(f fixture) {
	pull := f.open("")
	must(f, f.forge.Edit(f.Context(), pull.Number, "New title", "New body"))
	title, body := f.site.Text(f, pull.Number)
	f.equal([]string{"New title", "New body"}, []string{title, body})

	long := strings.Repeat("`välue`\n", 20_000)
	must(f, f.forge.Edit(f.Context(), pull.Number, strings.Repeat("é", 400), long))
	must(f, f.forge.Comment(f.Context(), pull.Number, "long", long))
	title, body = f.site.Text(f, pull.Number)
	if !strings.HasSuffix(title, "é…") || len(body) < 60_000 || !strings.HasSuffix(body, "`välue`\n\n… The rest did not fit.") {
		f.Errorf("title %q, and a body of %d bytes that ends %q", title, len(body), body[max(0, len(body)-50):])
	}
}

func retarget(f fixture) {
	pull := f.open("")
	pull.Base = "topicsync/trunk"
	f.push(pull.Base, "content")
	for range 2 {
		must(f, f.forge.(forge.Retargeter).Retarget(f.Context(), pull.Number, pull.Base))
		f.equal(pull, f.listed(pull.Number))
	}
	title, body := f.site.Text(f, pull.Number)
	f.equal([]string{"Title", "Body"}, []string{title, body})
}

func merges(f fixture) {
	for _, method := range []string{"merge", "squash", "rebase"} {
		pull := f.open("-" + method)
		f.site.Merge(f, pull.Number, method)
		f.expectEnded(pull, forge.Merged)
		f.deleteBranch(pull)
		must(f, f.forge.Close(f.Context(), pull.Number))
		f.expectEnded(pull, forge.Merged)

		refs, err := f.mirror.Fetch(f.Context())
		must(f, err)
		files, err := f.mirror.Files(refs.Head())
		must(f, err)
		if !strings.Contains(fmt.Sprint(files), pull.Branch+".txt") {
			f.Errorf("after a %s, main holds %v", method, files)
		}
		if tracer, traces := f.forge.(forge.Tracer); traces {
			merge, errMerge := tracer.MergeOf(f.Context(), refs.Head())
			none, errNone := tracer.MergeOf(f.Context(), f.open("-unmerged-"+method).Head)
			must(f, errors.Join(errMerge, errNone))
			f.equal([]any{pull.Number, pull.URL, 0}, []any{merge.Number, merge.URL, none.Number})
		}
	}
}

func closeRejects(f fixture) {
	pull := f.open("")
	f.site.SetState(f, pull.Number, "closed")
	f.expectEnded(pull, forge.Rejected)
	f.equal(forge.PullRequest{}, f.listed(pull.Number))

	f.site.pause()
	later := pull
	later.Head = f.push(pull.Branch, "never offered")
	f.expectEnded(pull, forge.Rejected)
	f.deleteBranch(later)
	f.expectEnded(pull, forge.Rejected)

	if next := f.open(""); next.Number == pull.Number {
		f.Error("the closed pull request was returned for a new one")
	}
	f.expectEnded(pull, forge.Rejected)
}

func deletionDismisses(f fixture) {
	pull := f.open("")
	f.deleteBranch(pull)
	f.expectEnded(pull, forge.Dismissed)
	head, err := f.site.Mirror(f, f.site.BotToken).Resolve(f.Context(), fmt.Sprintf(f.site.pick("refs/pull/%d/head", "refs/merge-requests/%d/head"), pull.Number))
	must(f, err)
	f.equal(pull.Head, head)
}

// A forge may also move the pull request to the default branch, or leave it be.
func baseDeletion(f fixture) {
	pull, base := f.open(""), "topicsync/old-trunk"
	tip := f.push(base, "content")
	must(f, f.forge.(forge.Retargeter).Retarget(f.Context(), pull.Number, base))
	f.deleteBranch(forge.PullRequest{Branch: base, Head: tip})
	f.expectUndecided(pull)
}

// Not every forge lets a keyword close a pull request.
func closingKeywords(f fixture) {
	inBody, inCommit, fix := f.open("-body"), f.open("-commit"), f.open("-fix")
	commit, err := f.mirror.Write(gitsource.Draft{
		Parent: fix.Head, Message: "Mend\n\nFixes " + f.site.mention(inCommit.Number) + "\n", Files: map[string][]byte{"fix.txt": []byte("fix")},
	})
	must(f, err)
	must(f, f.mirror.Push(f.Context(), fix.Branch, fix.Head, commit))
	must(f, f.forge.Edit(f.Context(), fix.Number, "Title", "Fixes "+f.site.mention(inBody.Number)))
	f.site.Merge(f, fix.Number, "merge")
	f.expectUndecided(inBody, inCommit)

	// Having been mentioned does not keep a person from rejecting it.
	for _, pull := range []forge.PullRequest{inBody, inCommit} {
		f.site.SetState(f, pull.Number, "open")
		f.site.SetState(f, pull.Number, "closed")
		f.expectEnded(pull, forge.Rejected)
	}
}

func listedBotDismisses(f fixture) {
	pull := f.open("")
	f.site.SetState(f, pull.Number, "closed")
	cfg := f.site.Config(f.site.BotToken)
	cfg.Bots = []string{strings.ToUpper(f.site.Reviewer)}
	f.forge = f.connect(cfg)
	f.expectEnded(pull, forge.Dismissed)
}

func lastCloseCounts(f fixture) {
	pull := f.open("")
	must(f, f.forge.Close(f.Context(), pull.Number))
	f.site.SetState(f, pull.Number, "open")
	f.equal(pull, f.listed(pull.Number))
	for range f.site.PageSize + 1 { // so that the close is not on the timeline's first page
		f.site.Comment(f, pull.Number, "Still thinking.")
	}
	f.site.SetState(f, pull.Number, "closed")
	f.expectEnded(pull, forge.Rejected)
}

func ownClose(f fixture) {
	pull := f.open("")
	must(f, f.forge.Close(f.Context(), pull.Number))
	must(f, f.forge.Close(f.Context(), pull.Number))
	f.equal(forge.PullRequest{}, f.listed(pull.Number))
	title, body := f.site.Text(f, pull.Number)
	f.equal([]string{"Title", "Body"}, []string{title, body})
}

func comments(f fixture) {
	number := f.open("").Number
	must(f, f.forge.Comment(f.Context(), number, "guard -->", "one"))
	copied := f.site.Comments(f, number)[0]
	f.site.Comment(f, number, copied)

	restarted := f.connect(f.site.Config(f.site.BotToken))
	must(f, restarted.Comment(f.Context(), number, "guard -->", "two"))
	must(f, restarted.Comment(f.Context(), number, "guard -->", "two"))
	must(f, restarted.Comment(f.Context(), number, "other", "three"))
	got := f.site.Comments(f, number)
	if len(got) != 3 || !strings.HasSuffix(got[0], " -->\n\ntwo") || got[1] != copied || !strings.HasSuffix(got[2], "three") {
		f.Errorf("want ours edited, the reviewer's copy untouched, and one more; got %q", got)
	}
}

func revise(f fixture) {
	number := f.open("").Number
	restarted := f.connect(f.site.Config(f.site.BotToken)).(forge.Reviser)
	must(f, restarted.Revise(f.Context(), number, "plan", "unasked"))
	f.equal(0, len(f.site.Comments(f, number)))

	must(f, f.forge.Comment(f.Context(), number, "plan", "one"))
	must(f, restarted.Revise(f.Context(), number, "plan", "two"))
	must(f, restarted.Revise(f.Context(), number, "other", "three"))
	must(f, f.connect(f.site.Config(f.site.ReviewerToken)).(forge.Reviser).Revise(f.Context(), number, "plan", "not theirs"))
	if got := f.site.Comments(f, number); len(got) != 1 || !strings.HasSuffix(got[0], " -->\n\ntwo") {
		f.Errorf("want ours edited, and no other; got %q", got)
	}
}

func labels(f fixture) {
	const name = "topicsync/restore"
	closed, unlabelled, open := f.open("-closed"), f.open("-unlabelled"), f.open("-open")
	f.site.SetState(f, closed.Number, "closed")
	f.site.SetState(f, unlabelled.Number, "closed")
	expect := func(want ...int) {
		f.Helper()
		got, err := f.forge.ListLabelled(f.Context(), name)
		if must(f, err); !slices.Equal(want, got) {
			f.Errorf("labelled: %v, want %v", got, want)
		}
	}
	expect()
	for range 2 {
		must(f, f.forge.EnsureLabel(f.Context(), name, strings.Repeat("Restores. ", 20)))
	}
	var all []struct{ Name string }
	f.site.Call(f, http.MethodGet, "labels", nil, &all)
	f.equal([]struct{ Name string }{{name}}, all)
	expect()
	f.site.Label(f, closed.Number, name)
	f.site.Label(f, open.Number, name)
	expect(closed.Number)
}

func routing(f fixture) {
	var log strings.Builder
	cfg := f.site.Config(f.site.BotToken)
	cfg.Labels, cfg.Reviewers = []string{"drift", "needs a look"}, []string{"nobody", "@" + f.site.Reviewer}
	cfg.Log = slog.New(slog.NewTextHandler(&log, nil))
	f.forge = f.connect(cfg)
	labels, reviewers := f.site.Routing(f, f.open("").Number)
	f.equal(cfg.Labels, labels)
	f.equal([]string{f.site.Reviewer}, reviewers)
	if !strings.Contains(log.String(), "asking nobody to review") {
		f.Errorf("the log does not name the unknown reviewer: %s", &log)
	}
}

func failures(f fixture) {
	if _, err := f.forge.Get(f.Context(), 9999); !errors.Is(err, forge.ErrNotFound) || !errors.Is(err, forge.ErrRefused) {
		f.Errorf("a missing pull request: %v", err)
	}
	cfg := f.site.Config(f.site.BotToken)
	cfg.Repository += "-missing"
	if _, err := f.connect(cfg).Get(f.Context(), 1); errors.Is(err, forge.ErrNotFound) || !says(err, "forge.repository") {
		f.Errorf("a missing repository: %v", err)
	}
	const wrong = "0123456789abcdef0123456789abcdef01234567"
	if _, err := f.connect(f.site.Config(wrong)).ListOpen(f.Context()); !says(err, "forge.token") || says(err, wrong) || errors.Is(err, forge.ErrRefused) {
		f.Errorf("a wrong token: %v", err)
	}
	if _, err := f.site.Mirror(f, wrong).Fetch(f.Context()); !says(err, "credentials were refused") || says(err, wrong) {
		f.Errorf("a wrong token for Git: %v", err)
	}
	if _, err := f.forge.Create(f.Context(), forge.Draft{Branch: "topicsync/absent", Base: "main", Title: "Title"}); !says(err, "topicsync/absent") {
		f.Errorf("a missing branch: %v", err)
	}
	stranger := f.connect(cfg).(forge.Statuses)
	if err := stranger.SetStatus(f.Context(), wrong, forge.Status{Name: "plan", State: forge.Success}); !errors.Is(err, forge.ErrRefused) {
		f.Errorf("a status in a missing repository: %v", err)
	}
}

func says(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }
