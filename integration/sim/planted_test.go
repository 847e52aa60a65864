package sim

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var plant = flag.Bool("plant", false, "build the simulation with each planted bug, and expect it to be caught")

// planted holds at least one bug against each promise, as an edit to the real source.
var planted = []struct {
	promise             int
	bug, file, from, to string
}{
	{1, "deletes without onRemove", "internal/removal/versions.go", "def != nil && def.DeleteOnRemove &&", "def != nil &&"},
	{2, "adopts what differs", "plan/situation.go", "return s.Defaults.Adopt", "return true"},
	{3, "writes before the intent is pushed", "settle.go", "err := p.lease.Announce(", "err := func(context.Context, string) error { return nil }("},
	{4, "forgets the intent after a crash", "plan/intent.go", "p.recoverWrite(field)", "delete(p.entry.Intent, field.Name)"},
	{5, "takes unreadable for absent", "plan/plan.go", `case p.Live.Unreadable != "":`, "case false:"},
	{6, "adoption skips the data guard", "plan/entry.go", "c == ByAdoption || c == ByConflict", "c == ByConflict"},
	{7, "a broken file stops the cluster", "pass.go", "snap.commit, sync && snap.writable())", "snap.commit, sync && snap.writable() && len(p.set.Broken) == 0)"},
	{8, "sends a refused write for ever", "plan/writes.go", "len(held) == 0 || p.Retry", "true || p.Retry"},
	{9, "treats a merged proposal as a commit", "plan/rule.go", "case f.offered:", "case false:"},
	{9, "reverts under every policy", "plan/drift.go", "p.OnDrift() == resource.Revert &&", ""},
	{9, "opens a proposal on every pass", "internal/review/proposal.go", "	case r == nil:\n		return len(drift) > 0", "	case r == nil, len(drift) > 0:\n		rs.Prefix += rs.Now.Format(\"05\")\n		return len(drift) > 0"},
	{9, "proposes only part of the drift", "internal/review/proposal.go", "case left && (isShown", "case left && name != resource.Partitions && (isShown"},
	{10, "plan saves the record", "internal/lease/lease.go", "if !l.writing {", "if l.waiting {"},
	{11, "reads topics one by one", "pass.go", "var quick quickRead", "var quick quickRead\nfor i := range w.atRest {\n_, _ = p.readQuickly(ctx, work{stock: w.stock, atRest: w.atRest[i : i+1]}, nil, nil)\n}"},
	{12, "looks for late merges in the last 500 commits", "internal/review/merges.go", "slices.Backward(since.Commits)", "slices.Backward(since.Commits[:min(len(since.Commits), 500)])"},
	{13, "counts what was never sent", "report.go", "case res.undone:", "case false:"},
	{14, "pause returns while a pass may still write", "pause.go", "for before != nil &&", "for false &&"},
	{14, "writes on once a freeze has begun", "holds.go", "return errHoldBegan", "return nil"},
	{9, "a close restores what joined a shared review after it", "internal/review/shared.go", "item.Proposal.Shown = nil", "_ = item"},
	{12, "forgets what was offered", "internal/review/offers.go", "Field(name).Discards != nil {", "Field(name).Discards == nil {"},
}

// TestPlantedBugs shows that the simulation can fail. Each bug costs a build, so
// without -plant it only checks that the edits still fit the source.
func TestPlantedBugs(t *testing.T) {
	for _, p := range planted {
		t.Run(fmt.Sprintf("%d %s", p.promise, p.bug), func(t *testing.T) {
			path, _ := filepath.Abs(filepath.Join("../../reconcile", p.file))
			source, err := os.ReadFile(path)
			if err != nil || !strings.Contains(string(source), p.from) {
				t.Fatalf("%s no longer holds %q (%v). Update the planted bug", p.file, p.from, err)
			}
			if !*plant {
				return
			}
			overlay := writeOverlay(t, path, strings.Replace(string(source), p.from, p.to, 1))
			out, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay, "-run", "^TestPromises", ".", "-promise", fmt.Sprint(p.promise)).CombinedOutput()
			caught := regexp.MustCompile(fmt.Sprintf(`promise %d is broken.*\n.*`, p.promise)).Find(out)
			if caught == nil {
				t.Fatalf("it was not caught:\n%.2000s", out)
			}
			t.Logf("%s", caught)
		})
	}
}

func writeOverlay(t *testing.T, path, source string) string {
	dir := t.TempDir()
	edited, overlay := filepath.Join(dir, "edited.go"), filepath.Join(dir, "overlay.json")
	mapping, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: edited}})
	for file, data := range map[string][]byte{edited: []byte(source), overlay: mapping} {
		if err := os.WriteFile(file, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return overlay
}
