package forge

import (
	"io"
	"net/http"
	"path"
	"slices"
	"testing"
	"time"
)

// The answers follow each forge's documentation. Gitea's are tested on a real one.
func TestMergeAndItsApprovers(t *testing.T) {
	for kind, answers := range map[string]map[string]string{
		"github": {
			"pulls": `[{"number": 6, "merged_at": null}, {"number": 7, "merged_at": "2026-01-02T03:04:05Z", "html_url": "https://forge/7", "user": {"login": "author"}}]`,
			"reviews": `[{"user": {"login": "stays"}, "state": "APPROVED"}, {"user": {"login": "stays"}, "state": "COMMENTED"},
				{"user": {"login": "recants"}, "state": "APPROVED"}, {"user": {"login": "recants"}, "state": "CHANGES_REQUESTED"},
				{"user": {"login": "dismissed"}, "state": "DISMISSED"}, {"user": {"login": "late"}, "state": "APPROVED"}]`,
		},
		"gitlab": {
			"merge_requests": `[{"iid": 6, "state": "closed"}, {"iid": 7, "state": "merged", "web_url": "https://forge/7", "author": {"username": "author"}}]`,
			"approvals":      `{"approved_by": [{"user": {"username": "stays"}}, {"user": {"username": "late"}}]}`,
		},
	} {
		tracer := stub(t, kind, time.Minute, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, answers[path.Base(r.URL.Path)])
		}).(Tracer)
		if merge, err := tracer.MergeOf(t.Context(), "c0ffee"); err != nil || merge != (Merge{7, "https://forge/7", "author"}) {
			t.Errorf("%s: got %+v and %v", kind, merge, err)
		}
		if approvers, err := tracer.Approvers(t.Context(), 7); err != nil || !slices.Equal(approvers, []string{"late", "stays"}) {
			t.Errorf("%s: got %v and %v", kind, approvers, err)
		}
	}
}
