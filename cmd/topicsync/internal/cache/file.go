// Package cache keeps small files in the cache folder, any of which may be lost or damaged.
package cache

import (
	"os"
	"path/filepath"
)

// File is the path of one.
type File string

// FileIn returns the file of that name in a cache folder.
func FileIn(dir, name string) File { return File(filepath.Join(dir, name)) }

// Load returns nothing for a file that cannot be read.
func (f File) Load() []byte {
	data, _ := os.ReadFile(string(f))
	return data
}

// Save never lets a reader see half a file. Writers must hold a lock.
func (f File) Save(data []byte) error {
	if err := os.WriteFile(string(f)+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(string(f)+".new", string(f))
}
