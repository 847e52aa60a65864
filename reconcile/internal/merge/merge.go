// Package merge works out, in memory, the files that merging a pull request would give.
package merge

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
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
func Preview(ctx context.Context, git record.Git, history *lineage.History, ours, theirs string, wanted func(path string) bool) (Result, error) {
	base, err := history.CommonAncestor(ctx, ours, theirs)
	if err != nil {
		return Result{}, err
	}
	changes, errChanges := history.Changes(ctx, base, theirs)
	files, errFiles := git.Files(ours)
	if err := errors.Join(errChanges, errFiles); err != nil {
		return Result{}, err
	}
	var result Result
	var added []gitsource.File
	made := map[string][]byte{}
	for _, change := range changes {
		path, file := change.Path, change.After
		mine, _ := record.FindFile(files, path)
		if file == mine {
			continue
		}
		if mine != change.Before && wanted(path) {
			data, clean, err := mergeFile(git, change.Before, mine, file)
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
		if file.ID != "" {
			added = append(added, file)
		}
	}
	result.Tree.Files = append(slices.DeleteFunc(slices.Clone(files), func(file gitsource.File) bool {
		_, changed := slices.BinarySearch(result.Changed, file.Path)
		return changed
	}), added...)
	slices.SortFunc(result.Tree.Files, func(a, b gitsource.File) int { return strings.Compare(a.Path, b.Path) })
	result.Tree.Read = func(id string, limit int64) ([]byte, error) {
		if data, ok := made[id]; ok {
			return data, nil
		}
		return git.Read(id, limit)
	}
	return result, nil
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
