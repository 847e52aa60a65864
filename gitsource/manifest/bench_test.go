package manifest_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"topicsync/gitsource/manifest"
)

func manyTopics(count int) files {
	repo := files{}
	for i := range count {
		repo[fmt.Sprintf("topics/t%06d.yaml", i)] = fmt.Sprintf(
			"kind: Topic\nname: t%d\npartitions: 1\nconfig:\n  retention.ms: 7d\n  cleanup.policy: delete\n  segment.bytes: 1Gi\n", i)
	}
	return repo
}

func mustLoad(b *testing.B, loader *manifest.Loader, tree manifest.Tree, want int) {
	catalog, err := loader.Load(tree, prod)
	if err != nil || len(catalog.For("prod").Definitions) != want {
		b.Fatalf("did not load %d definitions: %v", want, err)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		repo := manyTopics(count)
		single := files{"all.yaml": strings.Join(slices.Collect(maps.Values(repo)), "---\n")}
		for name, tree := range map[string]manifest.Tree{"files": repo.tree(), "documents": single.tree()} {
			b.Run(fmt.Sprint(count, name), func(b *testing.B) {
				for b.Loop() {
					mustLoad(b, new(manifest.Loader), tree, count)
				}
			})
		}
	}
}

func BenchmarkReloadAfterOneChange(b *testing.B) {
	var loader manifest.Loader
	tree := manyTopics(10_000).tree()
	mustLoad(b, &loader, tree, 10_000)
	read, first := tree.Read, tree.Files[0].ID
	tree.Read = func(_ string, limit int64) ([]byte, error) { return read(first, limit) }
	for i := 0; b.Loop(); i++ {
		tree.Files[0].ID = fmt.Sprint(i)
		mustLoad(b, &loader, tree, 10_000)
	}
}

func BenchmarkEdit(b *testing.B) {
	catalog := manyTopics(10_000).load(b, prod)
	for b.Loop() {
		if _, err := catalog.Edit("prod", topic("t5000"), values(fortnight)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRefusal(b *testing.B) {
	for name, text := range pastLimits() {
		tree := files{"a.yaml": text}.tree()
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustLoad(b, new(manifest.Loader), tree, 0)
			}
		})
	}
}
