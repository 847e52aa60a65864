package manifest_test

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

func TestRender(t *testing.T) {
	got := manifest.Render(resource.Definition{Key: topic("010"), Unmanaged: true, Adopt: new(true), Fields: resource.Fields{
		"replicationFactor": "3", "partitions": "6", "config.retention.ms": "604800000", "config.retention.bytes": "10737418240",
		"config.cleanup.policy": "delete,compact", "config.vendor.mode": "no",
		"config.compression.type": "brotli", "config.partition_count": "6", "config.a b": "c", "unknown": "1",
	}})
	const want = `kind: Topic
name: "010"
managed: false
adopt: true
partitions: 6
replicationFactor: 3
config:
  cleanup.policy: compact,delete
  retention.bytes: 10Gi
  retention.ms: 7d
  vendor.mode: "no"
`
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestAddedFilesLoadBack(t *testing.T) {
	repo := files{"Taken.YAML": "# mine", "folder.yaml/x.txt": ""}
	names := []string{"orders", "Orders", "taken", "folder", ".hidden", "-", "null", "1e3", "con", "topicsync", strings.Repeat("x", 249), strings.Repeat("x", 248)}
	fields := resource.Fields{"partitions": "1", "config.retention.ms": "-1", "config.cleanup.policy": "", "config.vendor.note": "a: 'b' #\n\u2028c"}
	var defs []resource.Definition
	for _, name := range names {
		defs = append(defs, resource.Definition{Key: topic(name), Fields: fields})
	}
	added, err := repo.load(t, both).Add("prod", defs)
	if err != nil {
		t.Fatal(err)
	}
	slices.Reverse(defs)
	if again, _ := repo.load(t, both).Add("prod", defs); !cmp.Equal(added, again) {
		t.Error("the files depend on the order of the definitions")
	}
	seen := map[string]bool{"taken.yaml": true, "folder.yaml": true, "con.yaml": true, "topicsync.yaml": true}
	for name := range added {
		if seen[strings.ToLower(name)] || name[0] == '.' || len(name) > 255 || path.Dir(name) != "." {
			t.Errorf("unsafe path %s", name)
		}
		seen[strings.ToLower(name)] = true
	}
	catalog := repo.with(added).load(t, both)
	for _, name := range names {
		if diff := cmp.Diff(fields, fieldsOf(t, catalog, "prod", name)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if others := catalog.For("staging").Definitions; len(others) > 0 {
		t.Errorf("staging picked up %v", slices.Collect(maps.Keys(others)))
	}
}

func TestAddUnderAPathOfItsOwn(t *testing.T) {
	defs := []resource.Definition{{Key: ordersKey}}
	added, err := files{}.load(t, apart).Add("prod", defs)
	if diff := cmp.Diff(map[string][]byte{"prod/orders.yaml": []byte(orders)}, added); diff != "" || err != nil {
		t.Error(diff, err)
	}
	for want, repo := range map[string]files{"defined already": {"prod/a.yaml": orders}, "not a folder": {"prod": link}} {
		if _, err := repo.load(t, apart).Add("prod", defs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
