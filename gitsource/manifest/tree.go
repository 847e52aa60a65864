// Package manifest reads definition files, and edits them in place.
//
// A format turns each file into documents, which depend on nothing but the
// file's content and are cached by it. A Catalog resolves the documents for
// each cluster, and writes changes back by splicing the original bytes.
package manifest

import (
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/yamldoc"
)

// Tree is the files of a whole repository at one moment.
type Tree struct {
	// Files is sorted by path.
	Files []gitsource.File
	// Read returns a file's content, or gitsource.ErrTooLarge if it has more
	// than limit bytes. It is called from several goroutines at once.
	Read func(fileID string, limit int64) ([]byte, error)
	// Beyond, if set, reads a file that a definition names and Files lacks, as when only some were chosen.
	Beyond func(path string) ([]byte, error)
}

// maxFilesOnDisk counts files of every kind, as the limit on a commit does.
const maxFilesOnDisk = 500_000

// Dir returns the tree of a folder on disk, or of one file under its base name.
// Symbolic links inside the folder are listed and never followed.
func Dir(root string) (Tree, error) {
	info, err := os.Stat(root)
	if err != nil {
		return Tree{}, err
	}
	// Files on disk can change at any time, so no two trees share an ID.
	prefix := rand.Text() + ":"
	if !info.IsDir() {
		return Tree{
			Files: []gitsource.File{{Path: filepath.Base(root), ID: prefix, Link: !info.Mode().IsRegular()}},
			Read:  func(_ string, limit int64) ([]byte, error) { return readFile(root, limit) },
		}, nil
	}
	var files []gitsource.File
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("list %s: %w", root, err)
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case len(files) == maxFilesOnDisk:
			return fmt.Errorf("there are more than %d files, which is the limit. Name the folder that holds the definitions: %w", maxFilesOnDisk, gitsource.ErrTooLarge)
		case !entry.IsDir():
			id := prefix + name
			files = append(files, gitsource.File{Path: id[len(prefix):], ID: id, Link: !entry.Type().IsRegular()})
		}
		return nil
	})
	slices.SortFunc(files, func(a, b gitsource.File) int { return strings.Compare(a.Path, b.Path) })
	read := func(id string, limit int64) ([]byte, error) {
		return readFile(filepath.Join(root, filepath.FromSlash(strings.TrimPrefix(id, prefix))), limit)
	}
	return Tree{Files: files, Read: read}, err
}

func readFile(name string, limit int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, gitsource.ErrTooLarge
	}
	return io.ReadAll(file)
}

// DecodeText returns a text file's content as UTF-8 without a byte order mark,
// whether it was saved as UTF-8, UTF-16, UTF-32 or Windows-1252.
func DecodeText(data []byte) ([]byte, error) {
	text, _, err := yamldoc.Decode(data)
	return []byte(text), err
}
