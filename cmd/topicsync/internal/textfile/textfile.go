// Package textfile reads the local files that a user names, however they were saved.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"topicsync/gitsource/manifest"
)

// Read returns a file's text as UTF-8, unless it has more than limit bytes. The file may be a pipe.
func Read(file string, limit int) (string, error) {
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	text, err := manifest.DecodeText(data)
	return string(text), err
}

// WithoutPath takes the file's name out of an error, for a message that names the file itself.
func WithoutPath(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}
