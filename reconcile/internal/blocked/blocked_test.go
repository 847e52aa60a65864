package blocked

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"topicsync/docs"
)

func TestEachMessageInTheManualLeadsToItsOwnEntry(t *testing.T) {
	entries := docs.Blocked()
	for name, entry := range entries {
		for _, message := range entry.Messages {
			if got := Entry(message); got != page+name {
				t.Errorf("%q leads to %s, and stands under %s", message, got, name)
			}
		}
	}
	for name, all := range phrases {
		for _, phrase := range all {
			if !strings.Contains(strings.Join(entries[name].Messages, "\n"), phrase) {
				t.Errorf("the entry %s shows no message with %q", name, phrase)
			}
		}
	}
}

func TestEachPhraseIsStillPrinted(t *testing.T) {
	var source strings.Builder
	for _, root := range []string{"../../../reconcile", "../../../provider"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || filepath.Base(path) == "blocked.go" {
				return err
			}
			text, err := os.ReadFile(path)
			source.Write(text)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, all := range phrases {
		for _, phrase := range all {
			if !strings.Contains(source.String(), phrase) {
				t.Errorf("nothing prints %q any more. Mend it here, and under %s in the manual", phrase, name)
			}
		}
	}
}
