// Package disk reads and writes definitions in the folders that a user names.
package disk

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
)

// CheckoutRoot returns the root of the checkout that dir stands for. That is dir
// itself, unless none of the configured paths is under it and it is one of
// them, or a folder on the way to one: "--dir topics" for "path: topics/prod".
func CheckoutRoot(dir string, paths []string) string {
	absolute, err := filepath.Abs(dir)
	if err != nil || holdsAny(dir, paths) || exists(filepath.Join(dir, ".git")) {
		return dir
	}
	for _, folder := range paths {
		for ; folder != "."; folder = path.Dir(folder) {
			if root, found := strings.CutSuffix(absolute, filepath.FromSlash("/"+folder)); found {
				return filepath.Clean(root + string(filepath.Separator))
			}
		}
	}
	return dir
}

// CheckoutToPlan is CheckoutRoot for a folder that may be in no checkout at all.
// The definitions are then copied to their paths under a scratch root, so that
// whatever else is beside the folder is never read.
func CheckoutToPlan(dir string, paths []string, warn func(message string)) (root string, discard func(), err error) {
	if !isFolder(dir) {
		return "", nil, fmt.Errorf("--dir %s is not a folder. Give the root of a checkout, such as --dir .", dir)
	}
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	root = CheckoutRoot(dir, paths)
	sources := map[string]string{}
	switch {
	case exists(filepath.Join(root, ".git")):
	case root != dir:
		for _, folder := range paths {
			if source := filepath.Join(root, folder); isFolder(source) && !insideAny(folder, paths) {
				sources[folder] = source
			}
		}
	case len(paths) == 1 && !holdsAny(dir, paths) && holdsDefinitions(dir):
		sources[paths[0]] = dir
		warn(fmt.Sprintf("%s has no folder %s, so it was planned as that folder", dir, paths[0]))
	}
	if len(sources) == 0 {
		return root, func() {}, nil
	}
	return scratchCheckout(sources)
}

func scratchCheckout(sources map[string]string) (root string, discard func(), err error) {
	scratch, err := os.MkdirTemp("", "topicsync-plan-")
	if err != nil {
		return "", nil, err
	}
	for folder, source := range sources {
		if err := os.CopyFS(filepath.Join(scratch, folder), os.DirFS(source)); err != nil {
			os.RemoveAll(scratch)
			return "", nil, fmt.Errorf("cannot read %s: %w", source, err)
		}
	}
	return scratch, func() { os.RemoveAll(scratch) }, nil
}

// holdsDefinitions reports whether there is one in the folder itself, not only below it.
func holdsDefinitions(dir string) bool {
	tree, err := manifest.Dir(dir)
	if err != nil {
		return false
	}
	tree.Files = slices.DeleteFunc(tree.Files, func(file gitsource.File) bool { return strings.Contains(file.Path, "/") })
	report, err := manifest.Check(tree)
	return err == nil && len(report.Definitions) > 0
}

func insideAny(folder string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(folder, other+"/") })
}

func holdsAny(root string, paths []string) bool {
	return slices.ContainsFunc(paths, func(folder string) bool { return folder == "" || isFolder(filepath.Join(root, folder)) })
}

// FindCheckout returns the folder that validate checks for a configuration.
func FindCheckout(cfg *config.Config, paths []string) (string, error) {
	roots := []string{CheckoutRoot(".", paths), filepath.Dir(cfg.File), cfg.Repo.URL}
	if !exists(filepath.Join(roots[0], ".git")) && exists(filepath.Join(cfg.Repo.URL, ".git")) {
		// This folder is no checkout, and the configured repository is one.
		slices.Reverse(roots)
	}
	found := slices.IndexFunc(roots, func(root string) bool { return holdsAny(root, paths) })
	if found < 0 {
		return "", fmt.Errorf("%s puts definitions in %s, and there is no such folder here. Run validate in the checkout, or name the files or folders to check",
			cfg.File, strings.Join(slices.Compact(paths), ", "))
	}
	return roots[found], nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
