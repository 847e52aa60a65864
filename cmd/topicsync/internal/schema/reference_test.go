package schema

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write docs/reference/keys.md")

func TestReferenceIsCurrent(t *testing.T) {
	const file = "../../../../docs/reference/keys.md"
	if *update {
		if err := os.WriteFile(file, Reference(), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	written, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.ReplaceAll(string(written), "\r\n", "\n"), string(Reference())); diff != "" {
		t.Errorf("docs/reference/keys.md is stale. Run: make docs\n%s", diff)
	}
}
