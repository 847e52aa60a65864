package yamltree_test

import (
	"strings"
	"testing"

	"topicsync/gitsource/manifest/yamltree"
)

func TestFilesPastTheLimitsOfDefinitionsAreRead(t *testing.T) {
	const many = 110_000
	roots, failure := yamltree.Read("- " + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "\n" + strings.Repeat("- a,b,c\n", many))
	if failure != nil || len(roots) != 1 || len(roots[0].Items) != many+1 {
		t.Errorf("got %d documents, %v", len(roots), failure)
	}
}

func TestAnyValidJSONIsRead(t *testing.T) {
	key := strings.Repeat("k", 2000)
	roots, failure := yamltree.Read("{\n\"" + key + "\":\n[\"\x7f\\ud800\", 1.50]}")
	if failure != nil {
		t.Fatal(failure)
	}
	e := roots[0].Entries[0]
	if items := e.Value.Items; e.Key.Text != key || e.Key.Line != 2 || items[0].Text != "\x7f\ufffd" || items[1].Text != "1.50" || items[1].Line != 3 {
		t.Errorf("got %+v and %+v on line %d", items[0], items[1], e.Key.Line)
	}
}

func TestAliasesKeepTheirLimit(t *testing.T) {
	text := "a: &a [x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name <= 'z'; name++ {
		text += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 8) + "]\n"
	}
	if _, failure := yamltree.Read(text); failure == nil || failure.Syntax || !strings.Contains(failure.Message, "too many values") {
		t.Errorf("got %v", failure)
	}
}
