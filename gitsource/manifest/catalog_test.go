package manifest_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

func TestLayers(t *testing.T) {
	catalog := files{
		"profiles.yaml": "kind: Profile\nname: durable\nreplicationFactor: 3\nconfig: {retention.ms: 1s, segment.ms: 2s, flush.ms: 3s}",
		"orders.yaml": orders + `profile: durable
partitions: 12
config: {retention.ms: 4s, flush.ms: null}
onDrift: revert
onRemove: delete
ignoreFields: [config.segment.*]
overrides:
  staging: {partitions: 1, config: {segment.ms: ~}, onRemove: keep, adopt: true, managed: false, ignoreFields: []}
`}.load(t, both)
	wantProblem(t, catalog.Problems(), "")
	for cluster, want := range map[string]*resource.Definition{
		"prod": {
			Fields:         resource.Fields{"partitions": "12", "replicationFactor": "3", "config.retention.ms": "4000", "config.segment.ms": "2000"},
			Lines:          map[string]int{"partitions": 4, "config.retention.ms": 5},
			DeleteOnRemove: true, IgnoreFields: []string{"config.segment.*"},
		},
		"staging": {
			Fields: resource.Fields{"partitions": "1", "replicationFactor": "3", "config.retention.ms": "4000"},
			Lines:  map[string]int{"partitions": 10, "config.retention.ms": 5},
			Adopt:  new(true), Unmanaged: true, IgnoreFields: []string{},
		},
	} {
		want.Key, want.File, want.Line, want.OnDrift = ordersKey, "orders.yaml", 1, resource.Revert
		if diff := cmp.Diff(want, catalog.For(cluster).Definitions[ordersKey]); diff != "" {
			t.Errorf("%s: %s", cluster, diff)
		}
	}
}

func TestScope(t *testing.T) {
	const profile = "kind: Profile\nname: p\n"
	for _, tc := range []struct {
		name          string
		repo          files
		clusters      []manifest.Cluster
		want, problem string
	}{
		{"shared", files{"a.yaml": orders}, both, "prod staging", ""},
		{"named", files{"a.yaml": orders + "clusters: [staging]"}, both, "staging", ""},
		{"a folder each", files{"prod/a.yaml": orders, "staging/a.yaml": orders, "prod2/a.yaml": "{{"}, apart, "prod staging", ""},
		{"named outside its path", files{"prod/a.yaml": orders + "clusters: [staging]"}, apart, "", "has no effect on cluster staging"},
		{"another broker", files{"a.yaml": orders}, []manifest.Cluster{{Name: "events", Broker: "pulsar"}}, "", ""},
		{"path inside a dot-folder", files{".k/a.yaml": orders, ".k/.old/a.yaml": orders}, []manifest.Cluster{{Name: "prod", Broker: resource.Kafka, Path: ".k"}}, "prod", ""},
		{"bad override", files{"a.yaml": orders + "overrides: {staging: {partitions: x}}"}, both, "prod staging!", "a.yaml:3"},
		{"duplicate on one cluster", files{"a.yaml": orders, "b.yaml": orders + "clusters: [prod]"}, both, "prod! staging", "Topic orders is defined twice, at a.yaml:1 and b.yaml:1"},
		{"colliding names", files{"a.yaml": "kind: Topic\nname: a.b\n---\nkind: Topic\nname: a_b"}, prod, "prod! prod!", "Topic a_b at a.yaml:4 collides with a.b at a.yaml:1"},
		{"illegal name", files{"a.yaml": "kind: Topic\nname: a b"}, prod, "prod!", "a.yaml:2: a topic's name cannot hold ' '"},
		{"profile out of sight", files{"prod/p.yaml": profile, "prod/a.yaml": orders + "profile: p", "staging/a.yaml": orders + "profile: p"}, apart, "prod staging!", "not defined"},
		{"profile twice", files{"p.yaml": profile, "x/p.yaml": profile, "x/a.yaml": orders + "profile: p"}, prod, "prod!", "Profile p is defined twice, at p.yaml:1 and x/p.yaml:1"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			report := tc.repo.load(t, tc.clusters).Report()
			wantProblem(t, report.Problems, tc.problem)
			if got := clustersIn(report); got != tc.want {
				t.Errorf("defined on %q, want %q", got, tc.want)
			}
		})
	}
}

// clustersIn lists each definition's cluster, with * for any and ! after it if the definition is invalid.
func clustersIn(report *manifest.Report) string {
	var names []string
	for _, def := range report.Definitions {
		name := def.Cluster
		if name == "" {
			name = "*"
		}
		if def.Invalid != nil {
			name += "!"
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func TestCheck(t *testing.T) {
	const withProfile = orders + "profile: p\n---\nkind: Profile\nname: p\n"
	for _, tc := range []struct {
		name          string
		repo          files
		want, problem string
	}{
		{"overrides", files{"a.yaml": orders + "overrides: {edge: {partitions: 0}, prod: {partitions: 1}}"}, "* edge! prod", "error a.yaml:3: partitions"},
		{"one folder", files{"a.yaml": orders, "b.yaml": orders}, "*! *!", "error b.yaml:1: Topic orders is defined twice"},
		{"nested folder", files{"a.yaml": orders, "x/b.yaml": orders}, "*! *!", "error x/b.yaml:1"},
		{"sibling folders", files{"prod/a.yaml": withProfile, "staging/a.yaml": withProfile}, "* *", "warning staging/a.yaml:1"},
		{"siblings that name one cluster", files{"x/a.yaml": orders + "clusters: prod", "y/a.yaml": orders + "clusters: prod"}, "prod! prod!", "error y/a.yaml:1"},
		{"different clusters", files{"a.yaml": orders + "clusters: prod", "b.yaml": orders + "clusters: edge"}, "edge prod", ""},
		{"unknown profile", files{"a.yaml": orders + "profile: p"}, "*!", "not defined"},
		{"profile twice", files{"a.yaml": withProfile, "p.yaml": "kind: Profile\nname: p"}, "*!", "Profile p is defined twice"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			report, err := manifest.Check(tc.repo.tree())
			if err != nil {
				t.Fatal(err)
			}
			wantProblem(t, report.Problems, tc.problem)
			if got := clustersIn(report); got != tc.want {
				t.Errorf("defined on %q, want %q", got, tc.want)
			}
		})
	}
}

func TestPlacesSearchTheWholeTree(t *testing.T) {
	catalog := files{"prod/a.yaml": orders + "partitions: x", "old/a.yaml": orders, ".attic/a.yaml": orders, "old/b.yaml": "{{"}.load(t, apart)
	got, err := catalog.Places(ordersKey)
	want := []manifest.Place{{File: ".attic/a.yaml"}, {File: "old/a.yaml"}, {File: "prod/a.yaml", Clusters: []string{"prod"}}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestLoaderReadsOnlyWhatItHasNotSeenLately(t *testing.T) {
	var loader manifest.Loader
	reads := func(repo files) int64 {
		var count atomic.Int64
		tree := repo.tree()
		read := tree.Read
		tree.Read = func(id string, limit int64) ([]byte, error) { count.Add(1); return read(id, limit) }
		if _, err := loader.Load(tree, apart); err != nil {
			t.Fatal(err)
		}
		return count.Load()
	}
	repo := files{"prod/a.yaml": orders, "prod/b.yaml": "# b", "elsewhere.yaml": "# c"}
	changed := repo.with(map[string][]byte{"prod/b.yaml": []byte("# changed")})
	got := []int64{reads(repo), reads(repo), reads(changed), reads(repo)}
	for range 10 {
		reads(changed)
	}
	if diff := cmp.Diff([]int64{2, 0, 1, 0, 1}, append(got, reads(repo))); diff != "" {
		t.Error(diff)
	}
}

func TestAFailedReadIsNeverAbsence(t *testing.T) {
	tree := files{"a.yaml": orders}.tree()
	tree.Read = func(string, int64) ([]byte, error) { return nil, os.ErrPermission }
	if _, err := new(manifest.Loader).Load(tree, prod); !errors.Is(err, os.ErrPermission) {
		t.Errorf("Load: %v", err)
	}
	catalog, err := new(manifest.Loader).Load(tree, apart)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := catalog.Places(ordersKey); !errors.Is(err, os.ErrPermission) {
		t.Errorf("Places: %v", err)
	}
}

func TestTooManyFiles(t *testing.T) {
	var tree manifest.Tree
	for i := range 250_001 {
		tree.Files = append(tree.Files, gitsource.File{Path: fmt.Sprintf("%06d.yaml", i)})
	}
	if _, err := new(manifest.Loader).Load(tree, prod); !errors.Is(err, gitsource.ErrTooLarge) {
		t.Errorf("Load: %v", err)
	}
}

func TestDir(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	err := errors.Join(
		os.WriteFile(filepath.Join(outside, "x.yaml"), []byte("kind: Topic\nname: outside"), 0o600),
		os.Symlink(filepath.Join(outside, "x.yaml"), filepath.Join(root, "link.yaml")),
		os.Symlink(outside, filepath.Join(root, "folder")),
	)
	var loader manifest.Loader
	for _, partitions := range []string{"1", "2"} {
		err := errors.Join(err, os.WriteFile(filepath.Join(root, "a.yaml"), []byte(orders+"partitions: "+partitions), 0o600))
		tree, dirErr := manifest.Dir(root)
		catalog, loadErr := loader.Load(tree, prod)
		if err := errors.Join(err, dirErr, loadErr); err != nil {
			t.Fatal(err)
		}
		set := catalog.For("prod")
		if got := fieldsOf(t, catalog, "prod", "orders")["partitions"]; got != partitions || len(set.Definitions) != 1 {
			t.Errorf("partitions %s, want %s; definitions %v", got, partitions, set.Definitions)
		}
		if diff := cmp.Diff(map[string]bool{"link.yaml": true}, set.Broken); diff != "" {
			t.Error(diff)
		}
		wantProblem(t, catalog.Problems(), "warning folder: this is a symbolic link")
	}
}

func TestManySimilarDefinitionsKeepTheirOwnValues(t *testing.T) {
	const count = 3000
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "---\nkind: Topic\nname: t%d\npartitions: %d\n", i, 1+i/2)
	}
	definitions := files{"a.yaml": text.String()}.load(t, prod).For("prod").Definitions
	for i := range count {
		def := definitions[topic(fmt.Sprint("t", i))]
		if def.Fields[resource.Partitions] != fmt.Sprint(1+i/2) || def.Lines[resource.Partitions] != 4*i+4 {
			t.Fatalf("%s has %v on lines %v", def.Name, def.Fields, def.Lines)
		}
	}
}
