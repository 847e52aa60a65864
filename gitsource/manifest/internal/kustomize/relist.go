package kustomize

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
)

// Relist adds to an edit's files the kustomizations that must change with them:
// a file that goes leaves their lists, and a new one joins those that have the file of its definition.
func (found *Findings) Relist(repo Repository, files map[string][]byte, definitionOf map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		lists, goes := found.listedBy[name], files[name] == nil
		if _, exists := repo.find(name); !exists {
			lists = found.listedBy[definitionOf[name]]
		} else if !goes {
			continue
		}
		for _, list := range lists {
			if err := relist(repo, list, name, goes, files); err != nil {
				return fmt.Errorf("in %s, %w", list.Path, err)
			}
		}
	}
	return nil
}

func relist(repo Repository, list gitsource.File, file string, goes bool, files map[string][]byte) (err error) {
	data := files[list.Path]
	if data == nil {
		if data, err = repo.Read(list); err != nil {
			return err
		}
	}
	folder, _ := path.Split(list.Path)
	files[list.Path], err = new(document.Content).Rewrite(data, &document.Document{From: 1}, func(d document.Draft) error {
		resources := yamldoc.Path{"resources"}
		if d.Get(resources) == nil || !goes && !strings.HasPrefix(file, folder) {
			return fmt.Errorf("the list that should have %s cannot be changed", file)
		}
		entries, _ := document.Scalars(d.Get(resources))
		entries = slices.DeleteFunc(entries, func(entry string) bool { return path.Join(folder, entry) == file })
		if !goes {
			entries = append(entries, strings.TrimPrefix(file, folder))
		}
		return d.Set(resources, yamldoc.Value{IsList: true, Items: entries})
	})
	return err
}
