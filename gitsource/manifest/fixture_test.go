package manifest_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

// files maps paths to content. The content link stands for a symbolic link.
type files map[string]string

const (
	link   = "\x00link"
	orders = "kind: Topic\nname: orders\n"
)

var (
	ordersKey = topic("orders")
	prod      = []manifest.Cluster{{Name: "prod", Broker: resource.Kafka}}
	both      = append(slices.Clip(prod), manifest.Cluster{Name: "staging", Broker: resource.Kafka})
	apart     = []manifest.Cluster{{Name: "prod", Broker: resource.Kafka, Path: "prod"}, {Name: "staging", Broker: resource.Kafka, Path: "staging"}}
)

// failer is what tests, benchmarks and property tests have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func topic(name string) resource.Key { return resource.Key{Kind: "Topic", Name: name} }

func (f files) tree() manifest.Tree {
	var tree manifest.Tree
	byID := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(f)) {
		id := fmt.Sprintf("%x", sha256.Sum256([]byte(f[path])))
		byID[id] = f[path]
		tree.Files = append(tree.Files, gitsource.File{Path: path, ID: id, Link: f[path] == link})
	}
	tree.Read = func(id string, limit int64) ([]byte, error) {
		if int64(len(byID[id])) > limit {
			return nil, gitsource.ErrTooLarge
		}
		return []byte(byID[id]), nil
	}
	return tree
}

func (f files) load(t failer, clusters []manifest.Cluster) *manifest.Catalog {
	t.Helper()
	catalog, err := new(manifest.Loader).Load(f.tree(), clusters)
	if err != nil {
		t.Fatalf("Load: %v", err)
	}
	return catalog
}

func (f files) with(changes map[string][]byte) files {
	merged := files{}
	maps.Copy(merged, f)
	for path, content := range changes {
		if merged[path] = string(content); content == nil {
			delete(merged, path)
		}
	}
	return merged
}

func fieldsOf(t failer, catalog *manifest.Catalog, cluster, name string) resource.Fields {
	t.Helper()
	def := catalog.For(cluster).Definitions[topic(name)]
	if def == nil {
		t.Fatalf("%s is not defined on %s; problems:\n%s", name, cluster, listed(catalog.Problems()))
		return nil
	}
	return def.Fields
}

func listed(problems []resource.Problem) string {
	var lines []string
	for _, problem := range problems {
		lines = append(lines, string(problem.Severity)+" "+problem.String())
	}
	return strings.Join(lines, "\n")
}

func wantProblem(t failer, problems []resource.Problem, want string) {
	t.Helper()
	if got := listed(problems); !strings.Contains(got, want) || want == "" && got != "" {
		t.Fatalf("problems:\n%s\nwant: %q", got, want)
	}
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func utf16LE(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func utf16BE(text string) string {
	data := []byte(utf16LE(text))
	for i := 0; i < len(data); i += 2 {
		data[i], data[i+1] = data[i+1], data[i]
	}
	return string(data)
}
