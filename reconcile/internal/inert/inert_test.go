package inert

import (
	"strings"
	"testing"
)

func TestLineHoldsNothingThatAForgeActsOn(t *testing.T) {
	got := Line("@ops fixes #1 GH-2 !3 [skip ci] https://example.com/issues/4\n/close\u202e")
	for _, alive := range []string{"@o", "#1", "GH-2", "!3", "[skip", "https:", "\n", "\u202e"} {
		if strings.Contains(got, alive) {
			t.Errorf("%q still holds %q", got, alive)
		}
	}
}

func TestCodeCannotBeLeft(t *testing.T) {
	for text, want := range map[string]string{
		"orders":                     "`orders`",
		"persistent://acme/orders/a": "`persistent://acme/orders/a`",
		"a`b``c":                     "``` a`b``c ```",
		"":                           "`  `",
		"a|b":                        "`a¦b`",
	} {
		if got := Cell(text); got != want {
			t.Errorf("Cell(%q) = %q, want %q", text, got, want)
		}
	}
}
