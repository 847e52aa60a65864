package codeowners

import (
	"testing"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

func TestCommittedFileIsComparedByWhatItMeans(t *testing.T) {
	teams := []*resource.Team{{Name: "payments", Path: "teams/pay ments.eu", Reviewers: []string{"acme/Payments"}}}
	written := func(forge string) string { text, _ := Render(forge, teams); return text }
	for _, c := range []struct {
		forge, text string
		agrees      bool
	}{
		{"github", written("github"), true},
		{"gitlab", written("gitlab"), true},
		{"gitea", written("gitea"), true},
		{"github", "\ufeff* @acme/platform\r\nteams/ @acme/payments # why\r\n", true},
		{"github", written("github") + "* @acme/platform\n", false},
		{"github", written("github") + "secret.yaml\n", false},
		{"github", "/teams/ @acme/payments @acme/billing\n", false},
		{"gitlab", "[Payments] @acme/payments\n/teams/\n", true},
		{"gitea", written("gitea") + ".* @acme/platform\n", true},
		{"gitea", written("github"), false},
	} {
		tree := manifest.Tree{Files: []gitsource.File{{Path: "CODEOWNERS"}, {Path: teams[0].Path + "/secret.yaml"}}, Read: func(string, int64) ([]byte, error) { return []byte(c.text), nil }}
		if problems := Check(c.forge, tree, teams); (len(problems) == 0) != c.agrees {
			t.Errorf("on %s, %q gave %v", c.forge, c.text, problems)
		}
	}
}
