package disk

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"topicsync/cmd/topicsync/internal/failure"
	"topicsync/reconcile/resource"
)

// WriteNewFiles writes all of the files or none, and returns their names. A file
// that is there with the same content is left out; one that differs is an error.
func WriteNewFiles(files map[string][]byte) ([]string, error) {
	var names []string
	var clashes failure.Problems
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !exists(name) {
			names = append(names, name)
		} else if content, err := os.ReadFile(name); err != nil || !bytes.Equal(content, files[name]) {
			clashes = append(clashes, resource.Problem{Severity: resource.Error, File: name,
				Message: "this file already exists, so nothing was written. Move it, or choose another folder"})
		}
	}
	if len(clashes) > 0 {
		return nil, clashes
	}
	for i, name := range names {
		if err := writeNewFile(name, files[name]); err != nil {
			for _, written := range names[:i] {
				os.Remove(written)
			}
			return nil, fmt.Errorf("nothing was written: %w", err)
		}
	}
	return names, nil
}

func writeNewFile(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(name)
	}
	return err
}
