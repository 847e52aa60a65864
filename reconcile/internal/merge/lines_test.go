package merge

import (
	"strings"
	"testing"
)

func TestMergeLines(t *testing.T) {
	lines := func(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }
	for _, row := range []struct{ name, ours, theirs, want string }{
		{"apart", "A b c d e", "a b c d É", "A b c d É"},
		{"one adds and one removes", "a b c d e f", "b c d e", "b c d e f"},
		{"the same change twice", "a B c d e", "a B c d E", "a B c d E"},
		{"the same line", "a X c d e", "a Y c d e", ""},
		{"neighbouring lines", "a B c d e", "a b C d e", ""},
		{"both append", "a b c d e f", "a b c d e g", ""},
	} {
		got, clean := mergeLines(lines("a b c d e"), lines(row.ours), lines(row.theirs))
		if clean != (row.want != "") || clean && got != lines(row.want) {
			t.Errorf("%s: got %q, %v; want %q", row.name, got, clean, row.want)
		}
	}
}
