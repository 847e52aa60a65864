package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"topicsync/cmd/topicsync/internal/redact"
)

func TestBadSyntaxNamesItsCause(t *testing.T) {
	file := filepath.Join(t.TempDir(), DefaultName)
	for text, want := range map[string]string{
		"repo:\n\turl: .\n":                      ":2: this line is indented with a tab",
		"repo:\n  url:\u00a0.\n  path: topics\n": ":2: this line has a no-break space",
		"```yaml\nrepo: {url: .}\n```\n":         ":1: this line is a Markdown code fence",
	} {
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, problems := Load(file, &redact.Secrets{}); len(problems) != 1 || !strings.Contains(problems[0].String(), want) {
			t.Errorf("%q: got %v, want %s", text, problems, want)
		}
	}
}
