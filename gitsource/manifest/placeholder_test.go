package manifest_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

func check(t *testing.T, repo files) *manifest.Report {
	t.Helper()
	report, err := manifest.Check(repo.tree())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// withBlanks has a document for each place that takes free text, which is where XX stands.
var withBlanks = []string{
	"kind: Principal\nname: \"User:XX\"",
	"kind: Principal\nname: User:a\nacls:\n- {topic: \"XX.sales\", operations: [read]}",
	"kind: Principal\nname: User:a\nacls:\n- {group: g, host: \"XX\", operations: [read]}",
	"kind: PulsarTopic\nname: \"persistent://a/b/XX-in\"",
	"kind: PulsarTenant\nname: a\nadminRoles:\n- ops\n- \"XX\"",
	"kind: PulsarNamespace\nname: a/b\npermissions:\n  \"XX\": [consume]",
	"kind: PulsarNamespace\nname: a/b\nconfig: {replicationClusters: \"east,XX\"}",
	orders + "clusters: [\"XX\"]",
	orders + "overrides:\n  \"XX\": {partitions: 2}",
	strimziWith(`name: orders, annotations: {strimzi.io/managed: "XX"}`),
	head("kafka.strimzi.io/v1", "KafkaUser", `name: "XX"`),
	head("kafka.jikkou.io/v1", "KafkaClientQuota", "") + "  type: CLIENT\n  entity: {clientId: \"XX\"}",
	topicctlHead + "  acls:\n  - {resource: {type: topic, name: a, principal: \"User:XX\"}, operations: [read]}",
}

func TestPlaceholdersAreErrorsAtTheirLine(t *testing.T) {
	for _, placeholder := range []string{
		"${STAGE}", "${stage:-dev}", "$(STAGE)", "$STAGE", "$stage", "{{ stage }}", "{% stage %}", "<%= stage %>", "#{stage}", "%{stage}",
		"%STAGE%", "@STAGE@", "((stage))", "{stage}", "<your-stage>", "<path:kv/a#b>",
	} {
		for _, document := range withBlanks {
			before, _, _ := strings.Cut(document, "XX")
			text := strings.Replace(document, "XX", placeholder, 1)
			report := check(t, files{"a.yaml": text})
			wantProblem(t, report.Problems, "error a.yaml:"+strconv.Itoa(1+strings.Count(before, "\n"))+": ")
			for _, def := range report.Definitions {
				if def.Invalid == nil {
					t.Errorf("this passes as valid:\n%s", text)
				}
			}
		}
	}
	for _, text := range []string{orders + "config: {vendor.tier: $TIER}", "kind: BrokerConfig\nconfig:\n  metric.reporters: ${REPORTER:-none}"} {
		wantProblem(t, check(t, files{"a.yaml": text}).Problems, "is a placeholder")
	}
}

func TestANameThatBecomesAPlaceholderIsNotRemoved(t *testing.T) {
	if set := (files{"a.yaml": "kind: Principal\nname: User:${WHO}"}).load(t, prod).For("prod"); !set.Broken["a.yaml"] {
		t.Errorf("the file is not broken: %+v", set)
	}
}

func TestWhatOnlyLooksLikeAPlaceholderIsRead(t *testing.T) {
	for _, text := range []string{
		"kind: Principal\nname: User:<default>/ClientId:<default>",
		"kind: Principal\nname: User:HOST$@EXAMPLE.ORG\nacls: [{group: $Default, operations: [read]}]",
		"kind: Principal\nname: User:$ConnectionString",
		"kind: PulsarTopic\nname: a/b/caf%C3%A9%2F",
		"kind: BrokerConfig\nconfig:\n  metric.reporters: org.example.Outer$Inner,${env:REPORTER}",
		orders + "description: ask <owner> about ${THIS}",
		labelled("orders", "'${CLUSTER}'"),
	} {
		wantProblem(t, check(t, files{"a.yaml": text}).Problems, "")
	}
}

func TestLiveNamesLikePlaceholdersSurviveExport(t *testing.T) {
	entry := resource.ACL{Resource: "topic", Name: "{{stage}}.sales", Host: resource.AnyHost, Operation: "read"}
	for _, def := range []resource.Definition{
		{Key: resource.Key{Kind: "Principal", Name: "User:${WHO}"}, Fields: resource.Fields{entry.Field(): resource.ACLPresent}},
		{Key: resource.Key{Kind: "PulsarNamespace", Name: "a/b"}, Fields: resource.Fields{"permissions.${ROLE}": "consume"}},
		{Key: resource.Key{Kind: "PulsarTenant", Name: "a"}, Fields: resource.Fields{"adminRoles": "<admin>,ops"}},
	} {
		report := check(t, files{"a.yaml": string(manifest.Render(def))})
		wantProblem(t, report.Problems, "")
		if got := report.Definitions[0]; got.Key != def.Key || !cmp.Equal(got.Fields, def.Fields) {
			t.Errorf("%v reads back as %v", def, got)
		}
	}
}
