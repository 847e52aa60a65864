package importer

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"topicsync/gitsource/manifest"
)

// savings are the ways in which an editor may save the same text.
var savings = map[string]func([]byte) []byte{
	"clean": func(text []byte) []byte { return text },
	"BOM and CRLF": func(text []byte) []byte {
		return append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
	},
	"no final newline": func(text []byte) []byte { return bytes.TrimRight(text, "\n") },
	"UTF-16": func(text []byte) []byte {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
		return encoded
	},
}

// TestConvert imports the files of each archive as a folder. The archive's "want" is the whole outcome.
func TestConvert(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatal("no archives", err)
	}
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for saving, save := range savings {
			t.Run(filepath.Base(name)+"/"+saving, func(t *testing.T) {
				t.Chdir(t.TempDir())
				want := unpack(t, archive, save)
				result, err := Convert([]string{"."}, checkFiles)
				if err != nil {
					t.Fatal(err)
				}
				if got := outcome(result); got != want {
					t.Errorf("-want +got:\n%s", cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")))
				}
			})
		}
	}
}

func unpack(t *testing.T, archive *txtar.Archive, save func([]byte) []byte) (want string) {
	for _, file := range archive.Files {
		if file.Name == "want" {
			want = string(file.Data)
			continue
		}
		if err := os.MkdirAll(filepath.Dir(file.Name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file.Name, save(file.Data), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return want
}

func checkFiles(paths []string) (*manifest.Report, error) {
	files := map[string][]byte{}
	for _, path := range paths {
		var err error
		if files[path], err = os.ReadFile(path); err != nil {
			return nil, err
		}
	}
	return manifest.Check(treeOf(files))
}

// outcome has a line for each file, omission and problem. Of a message it keeps the first sentence.
func outcome(result *Result) string {
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(result.Files)) {
		fmt.Fprintln(&out, strings.Join(strings.Fields(strings.TrimPrefix(string(result.Files[name]), "kind: Topic\n")), " "))
	}
	line := func(label any, text string) {
		sentence, _, _ := strings.Cut(text, ". ")
		fmt.Fprintf(&out, "%s %s\n", label, sentence)
	}
	for _, omission := range result.NotCarriedOver {
		line("left", omission.String())
	}
	for _, problem := range result.Problems {
		line(problem.Severity, problem.String())
	}
	return out.String()
}
