// Package merge works out, in memory, the files that merging a pull request would give.
package merge

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/record"
)

// Result is a merge that was not made.
type Result struct {
	Tree manifest.Tree
	// Changed lists the paths at which it differs from the branch merged into.
	Changed []string
	// Conflicts lists the paths that Git could not merge. They keep that branch's content.
	Conflicts []string
}

const fileLimit = 32 << 20

// Preview merges theirs into ours. Files for which wanted is false are taken whole from theirs if both changed them.
func Preview(git record.Git, ours, theirs string, wanted func(path string) bool) (Result, error) {
	base, err := lineage.CommonAncestor(git, ours, theirs)
	if err != nil {
		return Result{}, err
	}
	old, errOld := byPath(git, base)
	mine, errMine := byPath(git, ours)
	other, errOther := byPath(git, theirs)
	if err := errors.Join(errOld, errMine, errOther); err != nil {
		return Result{}, err
	}

	var result Result
	made := map[string][]byte{}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(other))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		file := other[path]
		if file == old[path] || file == mine[path] {
			continue
		}
		if mine[path] != old[path] && wanted(path) {
			data, clean, err := mergeFile(git, old[path], mine[path], file)
			if err != nil {
				return Result{}, err
			} else if !clean {
				result.Conflicts = append(result.Conflicts, path)
				continue
			}
			file.ID = fmt.Sprintf("merged-%x", sha256.Sum256(data))
			made[file.ID] = data
		}
		result.Changed = append(result.Changed, path)
		if mine[path] = file; file.ID == "" {
			delete(mine, path)
		}
	}
	result.Tree.Files = slices.SortedFunc(maps.Values(mine), func(a, b gitsource.File) int { return strings.Compare(a.Path, b.Path) })
	result.Tree.Read = func(id string, limit int64) ([]byte, error) {
		if data, ok := made[id]; ok {
			return data, nil
		}
		return git.Read(id, limit)
	}
	return result, nil
}

func byPath(git record.Git, commit string) (map[string]gitsource.File, error) {
	all := map[string]gitsource.File{}
	if commit == "" {
		return all, nil
	}
	files, err := git.Files(commit)
	for _, file := range files {
		all[file.Path] = file
	}
	return all, err
}

func mergeFile(git record.Git, versions ...gitsource.File) (data []byte, clean bool, err error) {
	var texts []string
	for _, file := range versions {
		if file.ID == "" || file.Link {
			return nil, false, nil
		}
		data, err := git.Read(file.ID, fileLimit)
		if errors.Is(err, gitsource.ErrTooLarge) {
			return nil, false, nil
		} else if err != nil {
			return nil, false, err
		}
		texts = append(texts, string(data))
	}
	merged, clean := mergeLines(texts[0], texts[1], texts[2])
	return []byte(merged), clean, nil
}
