package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"topicsync/cmd/topicsync/internal/failure"
	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

// Check checks files and folders together, and names them as they were typed.
func Check(paths []string) (*manifest.Report, error) {
	files, err := gatherFiles(paths)
	if err != nil {
		return nil, err
	}
	report, err := manifest.Check(files.tree())
	if err != nil {
		return nil, err
	}
	files.restoreNames(report)
	return report, nil
}

// gathered joins files and folders from anywhere into one tree, so that a
// profile in one serves a topic in another. It is sorted by path in that tree.
type gathered []gatheredFile

type gatheredFile struct {
	path string
	file *gitsource.File
	from *origin
}

// origin is one folder, or a file's, as the user typed it.
type origin struct {
	folder, prefix string
	tree           manifest.Tree
}

func gatherFiles(paths []string) (gathered, error) {
	var all gathered
	var problems failure.Problems
	for _, path := range paths {
		if err := all.add(path); err != nil {
			problems = append(problems, resource.Problem{Severity: resource.Error, File: path, Message: err.Error()})
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	slices.SortStableFunc(all, func(a, b gatheredFile) int { return strings.Compare(a.path, b.path) })
	return slices.CompactFunc(all, func(a, b gatheredFile) bool { return a.path == b.path }), nil
}

func (g *gathered) add(path string) error {
	tree, err := manifest.Dir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no such file or folder. Check the path")
	} else if err != nil {
		return err
	}
	folder := path
	if !isFolder(path) {
		if folder = filepath.Dir(path); !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
			return errors.New("a pass would never read this file. Give it a name that ends in .yaml, .yml or .json")
		}
	}
	prefix, err := placeInTree(folder)
	if err != nil {
		return err
	}
	from := &origin{folder, prefix, tree}
	for i, file := range tree.Files {
		*g = append(*g, gatheredFile{prefix + file.Path, &tree.Files[i], from})
	}
	return nil
}

// placeInTree gives a folder one prefix however it was typed. No part of that
// starts with a dot, since a folder that was asked for by name must not be skipped.
func placeInTree(folder string) (string, error) {
	here, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("cannot find the current folder: %w", err)
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(here, folder)
	}
	if relative, err := filepath.Rel(here, folder); err == nil && filepath.IsLocal(relative) {
		folder = relative
	}
	if folder == "." {
		return "", nil
	}
	rooted := "/" + strings.Trim(filepath.ToSlash(filepath.Clean(folder)), "/") + "/"
	return strings.TrimLeft(strings.ReplaceAll(rooted, "/.", "/_."), "/"), nil
}

func (g gathered) find(path string) (gatheredFile, bool) {
	if i, found := slices.BinarySearchFunc(g, path, func(f gatheredFile, path string) int { return strings.Compare(f.path, path) }); found {
		return g[i], true
	}
	return gatheredFile{}, false
}

func (g gathered) tree() manifest.Tree {
	files := make([]gitsource.File, len(g))
	for i, f := range g {
		files[i] = gitsource.File{Path: f.path, ID: f.path, Link: f.file.Link}
	}
	return manifest.Tree{Files: files, Beyond: func(path string) ([]byte, error) { return os.ReadFile(g.shown(path)) }, Read: func(path string, limit int64) ([]byte, error) {
		f, found := g.find(path)
		if !found {
			return nil, fs.ErrNotExist
		}
		return f.from.tree.Read(f.file.ID, limit)
	}}
}

// shown is a file's name as the user would type it, or "" for no file.
func (g gathered) shown(path string) string {
	if f, found := g.find(path); found {
		return filepath.Join(f.from.folder, f.file.Path)
	} else if len(g) > 0 && path != "" { // a schema's, which was not itself asked for
		relative, _ := filepath.Rel(filepath.FromSlash("./"+g[0].from.prefix), filepath.FromSlash(path))
		return filepath.Join(g[0].from.folder, relative)
	}
	return ""
}

func (g gathered) restoreNames(report *manifest.Report) {
	for i, problem := range report.Problems {
		report.Problems[i].File = g.shown(problem.File)
	}
	for i, def := range report.Definitions {
		report.Definitions[i].File = g.shown(def.File)
	}
	for i, skipped := range report.Skipped {
		report.Skipped[i].File = g.shown(skipped.File)
	}
}
