package manifest_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

const (
	overlay   = "live/kustomization.yaml"
	listsBoth = "resources: [orders.yaml, carts.yaml]\n"
	shorter   = "apiVersion: kafka.strimzi.io/v1beta2\nkind: KafkaTopic\nmetadata: {name: orders}\nspec: {config: {retention.ms: 60000}}\n"
	addsOne   = "patch: '[{op: add, path: /spec/partitions, value: 9}]'"
)

var inLive = []manifest.Cluster{{Name: "prod", Broker: resource.Kafka, Path: "live"}, {Name: "edge", Broker: resource.Kafka, Path: "edge"}}

// kustomizing has two topics under the path. Only orders takes its name from metadata.
func kustomizing(more files) files {
	repo := files{"live/orders.yaml": strimziOrders, "live/carts.yaml": strimziWith("name: c") + "  topicName: carts\n"}
	maps.Copy(repo, more)
	return repo
}

func names[V any](all map[resource.Key]V) string {
	var found []string
	for key := range all {
		found = append(found, key.Name)
	}
	slices.Sort(found)
	return strings.Join(found, " ")
}

func TestWhatKustomizeWouldChangeIsBlocked(t *testing.T) {
	base := files{"base/kustomization.yml": "resources: [stock.yaml]", "base/stock.yaml": strimziWith("name: stock")}
	withBase := func(kustomization string) files { return base.with(map[string][]byte{overlay: []byte(kustomization)}) }
	for name, tc := range map[string]struct {
		repo        files
		blocked, at string
	}{
		"a patch in a file":         {files{overlay: listsBoth + "patches:\n- path: p.yaml", "live/p.yaml": shorter}, "orders", overlay + ":3"},
		"an older kind of patch":    {files{overlay: listsBoth + "patchesStrategicMerge: [p.yaml]", "live/p.yaml": shorter}, "orders", overlay + ":2"},
		"a patch with a target":     {files{overlay: listsBoth + "patches: [{path: p.yaml, target: {name: c}}]", "live/p.yaml": strings.Replace(shorter, "orders", "any", 1)}, "carts", overlay + ":2"},
		"a JSON patch":              {files{overlay: listsBoth + "patchesJson6902: [{target: {kind: KafkaTopic, name: 'ord.*'}, " + addsOne + "}]"}, "orders", overlay + ":2"},
		"a patch by label":          {files{overlay: listsBoth + "patches: [{target: {labelSelector: a=b}, " + addsOne + "}]"}, "carts orders", overlay + ":2"},
		"a patch that deletes":      {files{overlay: listsBoth + "patches: [{patch: '{kind: KafkaTopic, metadata: {name: c}, $patch: delete}'}]"}, "carts", overlay + ":2"},
		"a prefix":                  {files{overlay: listsBoth + "namePrefix: eu-"}, "orders", overlay + ":2"},
		"a suffix, in another case": {files{"live/Kustomization": listsBoth + "namesuffix: -eu"}, "orders", "live/Kustomization:2"},
		"a prefix that goes deeper": {files{overlay: listsBoth + "namePrefix: eu-\nconfigurations: [c.yml]", "live/c.yml": "namePrefix: [{path: spec/topicName}]"}, "carts orders", overlay + ":2"},
		"an annotation of ours":     {files{overlay: listsBoth + "commonAnnotations: {topicsync/managed: 'false'}"}, "carts orders", overlay + ":2"},
		"another cluster's label":   {files{overlay: listsBoth + "labels: [{pairs: {strimzi.io/cluster: edge}}]"}, "carts orders", overlay + ":2"},
		"a replacement":             {files{overlay: listsBoth + "replacements: [{path: r.yaml}]", "live/r.yaml": "- targets: [{select: {name: orders}}]"}, "orders", overlay + ":2"},
		"a transformer":             {files{overlay: listsBoth + "transformers: [t.yaml]", "live/t.yaml": "apiVersion: builtin\nkind: PrefixSuffixTransformer"}, "carts orders", overlay + ":2"},
		"a component": {files{overlay: listsBoth + "components: [../short]", "short/kustomization.yaml": "kind: Component\npatches: [{path: p.yaml}]", "short/p.yaml": shorter},
			"orders", "short/kustomization.yaml:2"},
		"one above the path":        {files{"kustomization.yaml": "resources: [live/orders.yaml]\nnamePrefix: eu-"}, "orders", "kustomization.yaml:2"},
		"one that does not parse":   {files{overlay: "resources: [orders.yaml"}, "carts orders", overlay},
		"a base outside the path":   {withBase("resources:\n- orders.yaml\n- carts.yaml\n- ../base"), "stock", overlay + ":4"},
		"a file that is not read":   {files{overlay: "resources: [s.txt, carts.yaml, orders.yaml]", "live/s.txt": base["base/stock.yaml"]}, "stock", overlay + ":1"},
		"a patch of a remote base":  {files{overlay: "resources: ['https://example.org/a/b']\npatches: [{path: p.yaml}]", "live/p.yaml": strings.Replace(shorter, "orders", "far", 1)}, "", overlay + ":2"},
		"a chart that makes topics": {files{overlay: listsBoth + "helmCharts: [{name: app, valuesInline: {topics: [a]}}]"}, "", overlay + ":2"},
	} {
		t.Run(name, func(t *testing.T) {
			catalog := kustomizing(tc.repo).load(t, inLive)
			wantProblem(t, catalog.Problems(), "error "+tc.at+":")
			set := catalog.For("prod")
			usable := slices.DeleteFunc([]string{"carts", "orders"}, func(name string) bool { return strings.Contains(tc.blocked, name) })
			if got := names(set.Invalid); got != tc.blocked || names(set.Definitions) != strings.Join(usable, " ") {
				t.Errorf("blocked %q, defined %q", got, names(set.Definitions))
			}
			if set.BrokenMention("eu-orders") == "" || len(catalog.For("edge").Broken) > 0 {
				t.Error("a name that Kustomize may give passes for removed, or another cluster is held up")
			}
		})
	}
}

func TestWhatKustomizeLeavesAsItIsStillWorks(t *testing.T) {
	for name, repo := range map[string]files{
		"only a list":             {overlay: listsBoth},
		"a file that has gone":    {overlay: "resources: [orders.yaml, carts.yaml, gone.yaml]"},
		"a namespace and labels":  {overlay: listsBoth + "namespace: k\ncommonLabels: {team: a, strimzi.io/cluster: main}\ncommonAnnotations: {note: b}"},
		"another kind's patch":    {overlay: listsBoth + "patches: [{target: {kind: Deployment}, " + addsOne + "}]"},
		"another tool's mark":     {overlay: listsBoth + "patches: [{path: p.yaml}]", "live/p.yaml": strings.TrimSuffix(strimziWith("name: orders, annotations: {example.org/wave: '1'}"), "spec:\n")},
		"an operator and secrets": {overlay: "resources: [orders.yaml, carts.yaml, 'https://example.org/kafka-operator.yaml']\nsecretGenerator: [{name: s}]"},
		"an overlay elsewhere":    {overlay: listsBoth, "kustomization.yaml": "resources: [live]\nnamePrefix: eu-"},
		"a cycle":                 {overlay: "resources: [orders.yaml, carts.yaml, .]\ncomponents: [.]"},
	} {
		t.Run(name, func(t *testing.T) {
			catalog := kustomizing(repo).load(t, inLive)
			wantProblem(t, catalog.Problems(), "")
			if set := catalog.For("prod"); names(set.Definitions) != "carts orders" || len(set.Broken) > 0 || set.SkippedMention("stock") != "" {
				t.Errorf("%+v", set)
			}
		})
	}
}

func TestWhatKustomizeFetchesHoldsDeletions(t *testing.T) {
	catalog := kustomizing(files{overlay: "resources: [orders.yaml, 'https://example.org/a/b']"}).load(t, inLive)
	wantProblem(t, catalog.Problems(), "warning "+overlay+":1: topicsync cannot see what this gives")
	wantProblem(t, catalog.Problems(), "warning live/carts.yaml:1: "+overlay+" does not list this file")
	if set := catalog.For("prod"); names(set.Definitions) != "carts orders" || set.SkippedMention("stock") != overlay {
		t.Errorf("%+v", set)
	}
}

func TestKustomizeIsCheckedWithoutClusters(t *testing.T) {
	report := check(t, kustomizing(files{overlay: listsBoth + "patches: [{path: p.yaml}]", "live/p.yaml": shorter}))
	if defs := report.Definitions; len(report.Problems) != 1 || len(defs) != 2 || defs[0].Invalid != nil || defs[1].Invalid == nil || defs[1].Invalid.File != overlay {
		t.Errorf("%+v", report)
	}
}

func TestEditsKeepAKustomizationsListTrue(t *testing.T) {
	changes, err := kustomizing(files{overlay: "# ours\nresources:\n- ./orders.yaml\n- carts.yaml\n"}).load(t, inLive).Edit("prod", ordersKey, values(gone))
	if diff := cmp.Diff(map[string][]byte{"live/orders.yaml": nil, overlay: []byte("# ours\nresources:\n- carts.yaml\n")}, changes); err != nil || diff != "" {
		t.Error(err, diff)
	}
	changes, _, err = kustomizing(files{overlay: listsBoth}).load(t, inLive).EditAll("prod", []resource.Key{ordersKey, topic("carts")}, values(gone))
	if got := string(changes[overlay]); err != nil || got != "resources: []\n" {
		t.Error(err, got)
	}
	repo := files{overlay: "resources: [a.yaml]\n", "live/a.yaml": authorized + jikkouRead}
	changes, err = repo.load(t, inLive).Edit("prod", billingKey, resource.Values{produces: resource.Of("1024")})
	if got := string(changes[overlay]); err != nil || got != "resources: [a.yaml, billing-quota.yaml]\n" {
		t.Error(err, got)
	}
}
