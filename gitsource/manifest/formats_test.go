package manifest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

func head(apiVersion, kind, metadata string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\nspec:\n", apiVersion, kind, metadata)
}

func strimziWith(metadata string) string {
	return head("kafka.strimzi.io/v1beta2", "KafkaTopic", metadata)
}

func labelled(name, cluster string) string {
	return strimziWith("name: "+name+", labels: {strimzi.io/cluster: "+cluster+"}") + "  partitions: 3\n"
}

// item indents a document as an item of a list.
func item(document string) string {
	return "- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n"
}

const (
	topicctlHead = "meta: {name: orders, cluster: main, environment: live, region: north, description: Placed orders.}\nspec:\n"
	kubectlList  = "apiVersion: v1\nkind: List\nitems:\n"
	weekMap      = "apiVersion: core.jikkou.io/v1beta2\nkind: ConfigMap\nmetadata: {name: week}\ndata:\n  retention.ms: 604800000\n"
)

var (
	strimziHead   = strimziWith("name: orders")
	koperatorHead = head("kafka.banzaicloud.io/v1alpha1", "KafkaTopic", "name: x") + "  name: orders\n  clusterRef: {name: main, namespace: k}\n"
	redpandaHead  = head("cluster.redpanda.com/v1alpha2", "Topic", "name: orders")
	confluentHead = head("platform.confluent.io/v1beta1", "KafkaTopic", "name: orders")
	jikkouHead    = head("kafka.jikkou.io/v1", "KafkaTopic", "name: orders")
	crossHead     = head("topic.kafka.crossplane.io/v1alpha1", "Topic", "name: x, annotations: {crossplane.io/external-name: orders}")
	strimziOrders = strimziHead + "  partitions: 3\n  replicas: 2\n  config:\n    retention.ms: 604800000 # a week\n"
)

// inEachFormat is the same topic: 3 partitions, 2 replicas, and a week's retention.
var inEachFormat = map[string]string{
	"strimzi":      strimziOrders,
	"strimzi v1":   strings.Replace(strimziOrders, "v1beta2", "v1", 1),
	"strimzi old":  strings.Replace(strimziOrders, "v1beta2", "v1alpha1", 1),
	"topicName":    strings.Replace(strimziOrders, "name: orders}\nspec:\n", "name: x}\nspec:\n  topicName: orders\n", 1),
	"ibm":          strings.Replace(strimziOrders, "kafka.strimzi.io", "eventstreams.ibm.com", 1),
	"kubectl":      kubectlList + item(strings.Replace(strimziOrders, "{", "{uid: a, generation: 4, ", 1)+"status: {topicName: other, partitions: 9}") + "metadata: {resourceVersion: ''}\n",
	"json":         `{"apiVersion": "kafka.strimzi.io/v1", "kind": "KafkaTopic", "metadata": {"name": "orders"}, "spec": {"partitions": 3, "replicas": 2, "config": {"retention.ms": "604800000"}}}`,
	"koperator":    koperatorHead + "  partitions: 3\n  replicationFactor: 2\n  config:\n    \"retention.ms\": \"604800000\"\n",
	"redpanda":     head("cluster.redpanda.com/v1alpha1", "Topic", "name: x") + "  overwriteTopicName: orders\n  partitions: 3\n  replicationFactor: 2\n  additionalConfig: {retention.ms: '604800000'}\n",
	"confluent":    confluentHead + "  partitionCount: 3\n  replicas: 2\n  configs:\n    retention.ms: \"604800000\"\n",
	"crossplane":   crossHead + "  forProvider: {partitions: 3, replicationFactor: 2, config: {retention.ms: '604800000'}}\n",
	"jikkou":       jikkouHead + "  partitions: 3\n  replicas: 2\n  configs:\n    retention: {ms: 604800000}\n",
	"jikkou list":  "apiVersion: kafka.jikkou.io/v1beta2\nkind: KafkaTopicList\nitems:\n- metadata: {name: orders}\n  spec: {partitions: 3, replicas: 2, configs: {retention.ms: 604800000}}\n",
	"topicctl":     topicctlHead + "  partitions: 3\n  replicationFactor: 2\n  placement: {strategy: any}\n  settings:\n    retention.ms: 604800000\n",
	"crlf, marked": "\ufeff---\r\n" + crlf(strimziOrders),
}

func TestEachFormatIsReadAndEditedInPlace(t *testing.T) {
	for name, text := range inEachFormat {
		t.Run(name, func(t *testing.T) {
			catalog := files{"a.yaml": text}.load(t, prod)
			wantProblem(t, catalog.Problems(), "")
			want := resource.Fields{"partitions": "3", "replicationFactor": "2", "config.retention.ms": "604800000"}
			if diff := cmp.Diff(want, fieldsOf(t, catalog, "prod", "orders")); diff != "" {
				t.Error(diff)
			}
			changes, err := catalog.Edit("prod", ordersKey, values(fortnight))
			if got := string(changes["a.yaml"]); err != nil || got != strings.Replace(text, "604800000", "1209600000", 1) {
				t.Errorf("edited to %q, %v", got, err)
			}
			for _, change := range []string{fortnight, gone} {
				if _, err := (files{"a.yaml": text}).load(t, both).Edit("prod", ordersKey, values(change)); !errors.Is(err, manifest.ErrNoSafeEdit) {
					t.Errorf("%s in a document that two clusters share: %v", change, err)
				}
			}
		})
	}
}

func TestEditsKeepToWhatTheOtherToolReads(t *testing.T) {
	minutes, other := topicctlHead+"  partitions: 3\n", strimziWith("name: other")+"  partitions: 1\n"
	for _, tc := range []struct{ name, before, change, after string }{
		{"a new duration is digits", strimziHead + "  replicas: 1\n", fortnight, strimziHead + "  replicas: 1\n  config:\n    retention.ms: 1209600000\n"},
		{"units stay where the file has them", strimziHead + "  config: {retention.ms: 7d}", fortnight, strimziHead + "  config: {retention.ms: 14d}"},
		{"a string map stays one", confluentHead + "  configs:\n    cleanup.policy: delete\n", "retention.bytes=1073741824 unclean.leader.election.enable=true partitions=4",
			confluentHead + "  configs:\n    cleanup.policy: delete\n    retention.bytes: \"1073741824\"\n    unclean.leader.election.enable: \"true\"\n  partitionCount: 4\n"},
		{"a reset removes the key", strimziOrders, "retention.ms", strimziHead + "  partitions: 3\n  replicas: 2\n"},
		{"minutes stay minutes", minutes + "  retentionMinutes: 100\n", fortnight, minutes + "  retentionMinutes: 20160\n"},
		{"what minutes cannot hold is a setting", minutes + "  retentionMinutes: 100\n", "retention.ms=-1", minutes + "  settings:\n    retention.ms: -1\n"},
		{"a reset removes the minutes", minutes + "  retentionMinutes: 100\n", "retention.ms", minutes},
		{"spec stays", jikkouHead + "  configs: {retention.ms: 604800000}\n", "retention.ms", strings.Replace(jikkouHead, "spec:", "spec: {}", 1)},
		{"what topicctl would round is quoted", minutes, "min.cleanable.dirty.ratio=0.005 flush.ms=9223372036854775807",
			minutes + "  settings:\n    flush.ms: \"9223372036854775807\"\n    min.cleanable.dirty.ratio: \"0.005\"\n"},
		{"a deleted topic leaves its list", kubectlList + item(strimziOrders) + item(other), gone, kubectlList + item(other)},
		{"a deleted topic leaves its file", strimziOrders + "---\n" + other, gone, "---\n" + other},
	} {
		t.Run(tc.name, func(t *testing.T) {
			changes, err := files{"a.yaml": tc.before}.load(t, prod).Edit("prod", ordersKey, values(tc.change))
			if diff := cmp.Diff(tc.after, string(changes["a.yaml"])); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestEditsThatTopicctlWouldRefuseAreLeftToAPerson(t *testing.T) {
	catalog := files{"a.yaml": topicctlHead + "  partitions: 1\n  placement: {strategy: static, staticAssignments: [[1]]}\n"}.load(t, prod)
	for _, change := range []string{"partitions=2", "compression.gzip.level=5", "local.retention.ms=-2", "local.retention.ms=60000"} {
		if _, err := catalog.Edit("prod", ordersKey, values(change)); !errors.Is(err, manifest.ErrNoSafeEdit) || !strings.Contains(err.Error(), "topicctl ") {
			t.Errorf("%s: %v", change, err)
		}
	}
}

func TestOtherToolsNotationsHaveTheirMeaning(t *testing.T) {
	annotated := func(head, annotations string) string {
		return strings.Replace(head, "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1)
	}
	type def = resource.Definition
	for text, want := range map[string]def{
		annotated(strimziHead, `topicsync/on-drift: revert, topicsync/on-remove: delete, topicsync/adopt: "true", topicsync/ignore-fields: partitions`): {
			OnDrift: resource.Revert, DeleteOnRemove: true, Adopt: new(true), IgnoreFields: []string{"partitions"},
		},
		annotated(strimziHead, `strimzi.io/managed: "false"`):                                     {Unmanaged: true},
		annotated(strimziHead, `strimzi.io/pause-reconciliation: "true"`):                         {Unmanaged: true},
		annotated(strimziHead, `topicsync/managed: "true", strimzi.io/managed: "false"`):          {},
		strimziHead + "  partitions: null\n  config: {retention.ms: null}":                        {},
		koperatorHead + "  partitions: -1\n  replicationFactor: -1":                               {},
		annotated(koperatorHead, "managedBy: Koperator"):                                          {Adopt: new(true)},
		annotated(koperatorHead, "managedBy: us"):                                                 {Unmanaged: true},
		redpandaHead + "  additionalConfig: {segment.ms: null}":                                   {IgnoreFields: []string{"config.segment.ms"}},
		annotated(confluentHead, `platform.confluent.io/block-reconcile: "true"`):                 {Unmanaged: true},
		annotated(jikkouHead, "jikkou.io/ignore: true"):                                           {Unmanaged: true},
		crossHead + "  managementPolicies: [Observe]":                                             {Unmanaged: true},
		topicctlHead + "  retentionMinutes: 0":                                                    {},
		topicctlHead + "  retentionMinutes: 100":                                                  {Fields: resource.Fields{"config.retention.ms": "6000000"}},
		"meta: {name: orders, labels: {topicsync/on-drift: ignore}}\nspec: {retentionMinutes: 0}": {OnDrift: resource.Ignore},
	} {
		t.Run(text, func(t *testing.T) {
			catalog := files{"a.yaml": text}.load(t, prod)
			wantProblem(t, catalog.Problems(), "")
			fieldsOf(t, catalog, "prod", "orders")
			got := *catalog.For("prod").Definitions[ordersKey]
			if got.Key, got.File, got.Line, got.Lines = want.Key, "", 0, nil; len(got.Fields) == 0 {
				got.Fields = nil
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFieldsThatAreNotHonouredAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		strimziHead + "  affinity: {}":                        "warning a.yaml:5: spec.affinity has no effect",
		jikkouHead + "  replicationFactor: 3":                 "spec.replicationFactor has no effect, because topicsync does not honour it. Did you mean replicas?",
		jikkouHead + "  configs:\n  cleanup.policy: delete":   "Indent it under the topic's settings",
		redpandaHead + "  cluster: {staticConfiguration: {}}": "spec.cluster.staticConfiguration has no effect",
		topicctlHead + "  placement: {strategy: in-rack}":     "spec.placement has no effect",
	} {
		catalog := files{"a.yaml": text}.load(t, prod)
		wantProblem(t, catalog.Problems(), want)
		fieldsOf(t, catalog, "prod", "orders")
	}
}

func TestMistakesInOtherFormatsNeverPassForRemoval(t *testing.T) {
	with := func(old, mistake string) string { return strings.Replace(strimziOrders, old, mistake, 1) }
	for text, want := range map[string]string{
		with("KafkaTopic", "KafkaTopc"):                                    "a.yaml:2: KafkaTopc is not a kind that topicsync reads in kafka.strimzi.io. Did you mean KafkaTopic?",
		with("KafkaTopic", "Topic"):                                        "Topic is not a kind",
		with("KafkaTopic", "Queue"):                                        "Queue is not a kind",
		with("kind:", "knid:"):                                             "this document has no kind",
		with("strimzi", "strimzy"):                                         "Did you mean kafka.strimzi.io/v1?",
		with("kafka.strimzi", "strimzi"):                                   "Did you mean kafka.strimzi.io/v1?",
		with("v1beta2", "v1beta"):                                          "Did you mean kafka.strimzi.io/v1?",
		with("/v1beta2", ""):                                               "Did you mean kafka.strimzi.io/v1?",
		with("kafka.strimzi.io/", ""):                                      "v1beta2 is not an apiVersion",
		with("apiVersion", "apiversion"):                                   "has no apiVersion",
		with("kafka.strimzi.io/v1beta2", "{{ .Values.api }}"):              "Helm or Jinja template",
		with("604800000", "{{ .Values.ms }}"):                              "Helm or Jinja template",
		strimziHead + "  config: '{{ all }}'":                              "Helm or Jinja template",
		with("{name: orders}", "{name: null} # orders"):                    "this document has no metadata.name",
		with("spec", "sepc"):                                               "Did you mean spec?",
		with("config:", "configs:"):                                        "spec.configs is not a field. Did you mean config?",
		with("  config:", "config:"):                                       "config is outside spec",
		with("partitions: 3", "topicname: other"):                          "Did you mean topicName?",
		with("partitions: 3", "topicName:"):                                "topicName has no value",
		with("partitions: 3", "partitions:"):                               "partitions has no value",
		with(" 604800000", ""):                                             "retention.ms has no value",
		with("}", ", annotations: {topicsync/on-remov: delete}}"):          "Did you mean topicsync/on-remove?",
		with("}", ", annotations: {topicsync.io/managed: 'false'}}"):       "Did you mean topicsync/managed?",
		with("}", ", annotations: {topicsync/on-drift: panic}}"):           "Use one of: propose, revert, ignore",
		with("}", ", annotation: {topicsync/managed: 'false'}}"):           "Did you mean annotations?",
		with("}", ", labels: {topicsync/managed: 'false'}}"):               "Move it under metadata.annotations",
		"apiVersion: v1\nkind: Namespace\n" + strimziOrders:                "is here twice",
		kubectlList + item(with("KafkaTopic", "Kafkatopic")):               "Did you mean KafkaTopic?",
		strings.Replace(inEachFormat["jikkou list"], "items", "itmes", 1):  "has no list of items",
		strings.Replace(inEachFormat["topicctl"], "meta", "mta", 1):        "Did you mean meta?",
		inEachFormat["topicctl"] + "  retentionMinutes: 5":                 "retentionMinutes and retention.ms are both set",
		jikkouHead + "  configMapRefs: [week]":                             "uses ConfigMap week, which is not defined",
		jikkouHead + "  configMapRefs: [week]\n---\n" + weekMap + "  a b:": "which has an error at a.yaml:12",
	} {
		t.Run(text, func(t *testing.T) {
			catalog := files{"a.yaml": text}.load(t, prod)
			wantProblem(t, catalog.Problems(), want)
			set := catalog.For("prod")
			if _, invalid := set.Invalid[ordersKey]; !invalid && set.BrokenMention("orders") == "" || len(set.Definitions) > 0 {
				t.Errorf("orders is not frozen: %+v", set)
			}
		})
	}
}

func TestSkippedDocumentsSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		head("kafka.strimzi.io/v1", "Kafka", "name: main"):                      "it is a Kafka cluster",
		head("kafka.strimzi.io/v1", "KafkaConnect", "name: c") + " replicas: 1": "kind KafkaConnect of kafka.strimzi.io",
		head("platform.confluent.io/v1beta1", "Kafka", "name: c"):               "kind Kafka of platform.confluent.io",
		head("confluent.crossplane.io/v1alpha1", "KafkaTopic", "name: t"):       "does not read apiVersion",
		head("resource.streamnative.io/v1alpha1", "PulsarConnection", ""):       "own configuration",
		head("apps.cpc.platform.confluent.io/v1beta1", "KafkaTopic", "name: t"): "does not read apiVersion",
		head("v1", "Topic", "name: t"):                                          "ns4kafka",
		head("kafka/v2", "Topic", "name: t"):                                    "Conduktor",
		kubectlList + "  []":                                                    "it lists no definitions",
		topicctlHead + "  acls: []":                                             "it lists no ACLs",
		"meta: {name: main}\nspec: {bootstrapAddrs: [a]}":                       "topicctl cluster",
		`{"terraform_version": "1.9.0", "resources": []}`:                       "Terraform state, which is not read in place. Convert it with topicsync import",
		"topics:\n  t: {partitions: 1}":                                         "kafka-gitops state file",
		"context: c\nprojects: []":                                              "JulieOps descriptor",
		"name: ci\npermissions: {contents: read}\njobs: {}":                     "it has no kind",
	} {
		report := files{"a.yaml": text}.load(t, prod).Report()
		if problems := listed(report.Problems); strings.Contains(problems, "error ") {
			t.Error(problems)
		}
		if len(report.Skipped) != 1 || !strings.Contains(report.Skipped[0].Reason, want) {
			t.Errorf("%s\nskipped %+v, want %q", text, report.Skipped, want)
		}
	}
}

func TestJikkouTopicMarkedForDeletionIsNoDefinition(t *testing.T) {
	catalog := files{"a.yaml": head("kafka.jikkou.io/v1", "KafkaTopic", "name: orders, annotations: {jikkou.io/delete: true}")}.load(t, prod)
	wantProblem(t, catalog.Problems(), "warning a.yaml:3: Topic orders is marked jikkou.io/delete")
	if set := catalog.For("prod"); len(set.Definitions) > 0 {
		t.Errorf("it is defined: %v", set.Definitions)
	}
}

func TestConfigMapsWinAndAreNeverEdited(t *testing.T) {
	repo := files{
		"a.yaml":           jikkouHead + "  configMapRefs: [week]\n  configs: {retention.ms: 1000, segment.ms: 5000}\n",
		"shared/maps.yaml": weekMap + "---\n" + strings.NewReplacer("week", "unused", "retention.ms", "connector class").Replace(weekMap),
	}
	catalog, want := repo.load(t, prod), resource.Fields{"config.retention.ms": "604800000", "config.segment.ms": "5000"}
	wantProblem(t, catalog.Problems(), "")
	if diff := cmp.Diff(want, fieldsOf(t, catalog, "prod", "orders")); diff != "" {
		t.Error(diff)
	}
	if report, err := manifest.Check(repo.tree()); err != nil || len(report.Definitions) != 1 || !cmp.Equal(want, report.Definitions[0].Fields) {
		t.Errorf("Check: %+v, %v", report, err)
	}
	if _, err := catalog.Edit("prod", ordersKey, values(fortnight)); !errors.Is(err, manifest.ErrNoSafeEdit) || !strings.Contains(err.Error(), "shared/maps.yaml:1") {
		t.Errorf("editing the ConfigMap's value: %v", err)
	}
	if changes, err := catalog.Edit("prod", ordersKey, values("segment.ms=6000")); err != nil || !differInOneByte(string(changes["a.yaml"]), repo["a.yaml"]) {
		t.Errorf("editing the topic's own value: %q, %v", changes, err)
	}
}

func TestAnotherToolsNameForItsCluster(t *testing.T) {
	for _, tc := range []struct {
		name           string
		repo           files
		clusters       []manifest.Cluster
		want, problems string
	}{
		{"picks the cluster of that name", files{"a.yaml": labelled("a", "prod"), "b.yaml": labelled("a", "staging"), "c.yaml": labelled("c", "prod")}, both, "prod:a prod:c staging:a", ""},
		{"is passed over if it is the only one", files{"a.yaml": labelled("a", "main")}, both, "prod:a staging:a", ""},
		{"is judged under each path", files{"prod/a.yaml": labelled("a", "east"), "staging/b.yaml": labelled("b", "west")}, apart, "prod:a staging:b", ""},
		{"is judged for each tool", files{"a.yaml": labelled("a", "east"), "b.yaml": koperatorHead}, prod, "prod:a prod:orders", ""},
		{"may be another controller's", files{"a.yaml": labelled("a", "prod"), "b.yaml": labelled("b", "edge")}, prod, "prod:a", "warning b.yaml:3: Topic b has no effect: it is for cluster edge"},
		{"freezes what is ambiguous", files{"a.yaml": labelled("a", "east"), "b.yaml": labelled("b", "west")}, prod, "prod:a! prod:b!", "error a.yaml:3: the Strimzi documents under the path of cluster prod are for several clusters (east, west)"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			report := tc.repo.load(t, tc.clusters).Report()
			wantProblem(t, report.Problems, tc.problems)
			var got []string
			for _, def := range report.Definitions {
				got = append(got, def.Cluster+":"+def.Name+map[bool]string{true: "!"}[def.Invalid != nil])
			}
			if strings.Join(got, " ") != tc.want {
				t.Errorf("got %v, want %s", got, tc.want)
			}
		})
	}
}

func TestCheckKeepsWhatAnImportNeeds(t *testing.T) {
	report, err := manifest.Check(files{
		"a.yaml": labelled("a", "east"), "b.yaml": labelled("a", "west"), "c.yaml": topicctlHead + "  retentionMinutes: 60",
	}.tree())
	if err != nil {
		t.Fatal(err)
	}
	wantProblem(t, report.Problems, "")
	var got []string
	for _, def := range report.Definitions {
		got = append(got, string(def.Render()))
	}
	want := []string{
		orders + "description: \"Placed orders.\"\nconfig:\n  retention.ms: 1h\n",
		"kind: Topic\nname: a\nclusters: [east]\npartitions: 3\n",
		"kind: Topic\nname: a\nclusters: [west]\npartitions: 3\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
