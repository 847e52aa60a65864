package forgetest

import (
	"strings"

	"topicsync/gitsource/forge"
)

func statuses(f fixture) {
	const name = "topicsync/prod"
	marks, commit := f.forge.(forge.Statuses), f.push("topicsync/statuses", "content")
	expect := func(want forge.Status) {
		f.Helper()
		got, err := marks.GetStatus(f.Context(), commit, want.Name)
		must(f, err)
		f.equal(want, got)
	}
	expect(forge.Status{Name: name})
	other := forge.Status{Name: "topicsync/plan", State: forge.Success, Description: "No changes"}
	must(f, marks.SetStatus(f.Context(), commit, other))
	expect(forge.Status{Name: name})

	for _, status := range []forge.Status{
		{Name: name, State: forge.Pending, Description: "Deploying"},
		{Name: name, State: forge.Pending, Description: "Moving replicas"},
		{Name: name, State: forge.Pending, Description: "Moving replicas"},
		{Name: name, State: forge.Failure, Description: strings.Repeat("välue 🙂\n", 100)},
		{Name: name, State: forge.Failure, Description: "Refused"},
		{Name: name, State: forge.Success, Description: "Deployed", URL: "https://topicsync.example.com/"},
		{Name: name, State: forge.Pending, Description: "Deploying again"},
		{Name: name, State: forge.Success, Description: "Deployed again"},
	} {
		must(f, marks.SetStatus(f.Context(), commit, status))
		expect(status.Fit())
		f.equal(status.State, f.site.CombinedStatus(f, commit))
	}
	expect(other)
}

func commitsOfPulls(f fixture) {
	pull := f.open("")
	unrelated := f.push("topicsync/unrelated", "content")
	mirror := f.site.Mirror(f, f.site.BotToken)
	head, err := mirror.Resolve(f.Context(), pull.Head)
	must(f, err)
	f.equal(pull.Head, head)
	if _, err := mirror.Commit(unrelated); err == nil {
		f.Error("another branch was downloaded too")
	}
}
