package merge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"
)

// hunk replaces the bytes of the base from start up to end.
type hunk struct {
	start, end int
	text       string
}

// mergeLines applies both sides' changes. As in Git, changes that touch or overlap conflict.
func mergeLines(base, ours, theirs string) (merged string, clean bool) {
	all := slices.Concat(hunks(base, ours), hunks(base, theirs))
	slices.SortFunc(all, func(a, b hunk) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	done := 0
	for i, h := range slices.Compact(all) {
		if i > 0 && h.start <= done {
			return "", false
		}
		out.WriteString(base[done:h.start] + h.text)
		done = h.end
	}
	return out.String() + base[done:], true
}

func hunks(base, changed string) (all []hunk) {
	at := 0
	for _, d := range diff.DoWithTimeout(base, changed, 5*time.Second) {
		if d.Type == diffmatchpatch.DiffEqual {
			at += len(d.Text)
			continue
		}
		if len(all) == 0 || all[len(all)-1].end != at {
			all = append(all, hunk{start: at, end: at})
		}
		if last := &all[len(all)-1]; d.Type == diffmatchpatch.DiffInsert {
			last.text += d.Text
		} else {
			at += len(d.Text)
			last.end = at
		}
	}
	return all
}
