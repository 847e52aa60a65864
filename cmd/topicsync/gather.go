package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

// gathered joins files and folders from anywhere into one tree, so that a
// profile in one serves a topic in another. Its keys are paths in that tree.
type gathered map[string]gatheredFile

type gatheredFile struct {
	gitsource.File
	from manifest.Tree
	// shown is the file's name as the user would type it.
	shown string
}

func gatherFiles(paths []string) (gathered, error) {
	all := gathered{}
	var problems problemList
	for _, path := range paths {
		if err := all.add(path); err != nil {
			problems = append(problems, resource.Problem{Severity: resource.Error, File: path, Message: err.Error()})
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return all, nil
}

func (g gathered) add(path string) error {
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
	for _, file := range tree.Files {
		g[prefix+file.Path] = gatheredFile{File: file, from: tree, shown: filepath.Join(folder, file.Path)}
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

func (g gathered) tree() manifest.Tree {
	tree := manifest.Tree{Read: func(path string, limit int64) ([]byte, error) { return g[path].from.Read(g[path].ID, limit) }}
	for _, path := range slices.Sorted(maps.Keys(g)) {
		tree.Files = append(tree.Files, gitsource.File{Path: path, ID: path, Link: g[path].Link})
	}
	return tree
}

func (g gathered) restoreNames(report *manifest.Report) {
	for i, problem := range report.Problems {
		report.Problems[i].File = g[problem.File].shown
	}
	for i, def := range report.Definitions {
		report.Definitions[i].File = g[def.File].shown
	}
	for i, skipped := range report.Skipped {
		report.Skipped[i].File = g[skipped.File].shown
	}
}
