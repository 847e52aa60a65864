package manifest_test

import (
	"strings"
	"testing"
)

const deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {{ .Release.Name }}-web\n"

func TestUnrelatedFilesAreSkippedInSilence(t *testing.T) {
	for name, text := range map[string]string{
		"a dashboard":           `{"id": null, "uid": "file", "title": "Sales", "panels": [{"id": 1}]}`,
		"a list of them":        `[{"id": "rule", "size": 1}, {"link": "topic", "text": "More"}]`,
		"another's kind":        `{"kind": "Role", "name": "admin", "members": []}`,
		"a disk":                `{"name": "sda", "partitions": [{"size": 1}]}`,
		"a connector":           `{"name": "sink", "config": {"connector.class": "Sink", "topics": "orders", "compression.type": "gzip"}}`,
		"a reassignment":        `{"version": 1, "partitions": [{"topic": "orders", "partition": 0, "replicas": [1]}]}`,
		"JSON with comments":    "// ours\n{\n  /* a: b */\n  \"url\": \"https://example.org\", // why: because\n  \"list\": [1,],\n}\n",
		"JSON lines":            "{\"at\": 1}\n{\"at\": 2}\n",
		"JSON past a limit":     "[" + strings.Repeat("[", 70) + strings.Repeat("]", 70) + "]",
		"a chart's deployment":  "{{- /* the\n--- web */}}\n{{- if .Values.on }}\n" + deployment + "  labels: {{- include \"labels\" . | nindent 4 }}\n    tier: web\n{{ toYaml .Values.more | indent 4 }}\n{{- end }}\n",
		"branches that clash":   deployment + "{{ if .a }}\n  x: [1]\n{{ else }}\n   - y\n{{ end }}\nspec: {}\n",
		"a kind of a known API": "apiVersion: rbac.authorization.k8s.io/v1\nkind: {{ .Values.scope }}Role\n",
		"an operator's other":   "{{- if .on }}\n" + head("kafka.strimzi.io/v1", "KafkaConnect", "name: c") + "  replicas: {{ .n }}\n{{- end }}",
		"alerts":                "groups:\n- name: lag\n  rules:\n  - expr: lag{topic=\"orders\"} > {{ .Values.most }}\n    summary: {{ \"{{ $labels.group }}\" }} is slow\n",
		"Jinja":                 "{# hosts #}\nhosts:\n{% for h in all %}\n  - {{ h }}:80\n{% endfor %}\n",
		"another service's":     head("sns.services.k8s.aws/v1alpha1", "Topic", "name: alarms"),
		"a mere reference":      "kind: Application\napiVersion: argoproj.io/v1alpha1\nspec: {ignoreDifferences: [{group: kafka.strimzi.io, kind: KafkaTopic}]}",
		"a broker's defaults":   head("kafka.strimzi.io/v1", "Kafka", "name: main") + "  kafka: {config: {num.partitions: 3, auto.create.topics.enable: false}}\n  entityOperator: {topicOperator: {}}",
		"a consumer":            "app: {topics: [sales], group: g}",
	} {
		t.Run(name, func(t *testing.T) {
			catalog := files{"a.json": text, "main.tf": `resource "aws_sns_topic" "a" {}`, "_helpers.tpl": "{{ define }}"}.load(t, prod)
			wantProblem(t, catalog.Problems(), "")
			if set := catalog.For("prod"); len(set.Broken) > 0 || len(catalog.Report().Skipped) != 1 || name != "a reassignment" && set.SkippedMention("orders") != "" {
				t.Errorf("broken %v, skipped %v", set.Broken, catalog.Report().Skipped)
			}
		})
	}
}

func TestWhatMayBeADefinitionStaysAnError(t *testing.T) {
	for name, text := range map[string]string{
		"a mistyped key":         `{"knd": "Topic", "name": "orders", "team": "shop"}`,
		"a mistyped rule":        "kind: Rul\nname: r\nrequire: 'true'\nowner: us",
		"a mistyped profile":     "knid: Profile\nname: p\nconfig: {}",
		"JSON with comments":     "// ours: yes\n{\"name\": \"orders\", \"partitions\": 3}",
		"state with a comment":   "// ours\n{\n\"terraform_version\": \"1.9.0\",\n\"resources\": []}",
		"JSON cut short":         `{"name": "orders", "desc`,
		"a topic among others":   deployment + "---\n" + strimziWith("name: '{{ .name }}'"),
		"a quota":                "{% for u in users %}\n---\n" + userQuota + "{% endfor %}",
		"a kind to be filled in": "{{- if .on }}\napiVersion: {{ .api }}\nkind: {{ .kind }}\n{{- end }}",
		"documents from values":  deployment + "{{- range .Values.extra }}\n---\n{{ toYaml . }}\n{{- end }}",
		"an included file":       "{% include 'more.yaml' %}\n",
		"a list to be filled in": kubectlList + "{{- toYaml .Values.all | nindent 2 }}\n",
		"topicctl":               "{{ if .on }}\n" + topicctlHead + "{{ end }}",
		"another tool's topics":  "topics:\n{% for t in all %}\n  {{ t }}:\n    partitions: 3\n{% endfor %}",
	} {
		if set := (files{"a.yaml": text}).load(t, prod).For("prod"); !set.Broken["a.yaml"] {
			t.Errorf("%s: the file is not broken", name)
		}
	}
}

func TestASkippedTemplateStillHoldsTheDeletionOfWhatItNames(t *testing.T) {
	set := files{"a.yaml": deployment + "spec:\n  streamName: orders\n"}.load(t, prod).For("prod")
	if len(set.Broken) > 0 || set.SkippedMention("orders") != "a.yaml" {
		t.Errorf("broken %v, mention %q", set.Broken, set.SkippedMention("orders"))
	}
}

func TestTopicsInUnreadFormatsGetAWarning(t *testing.T) {
	for path, text := range (files{
		"operator.yaml":  head("kafka.example.org/v1", "Topic", "name: orders"),
		"template.yaml":  "apiVersion: template.openshift.io/v1\nkind: Template\nobjects:\n" + item(strimziHead),
		"users.yaml":     "extraObjects:\n" + item(kafkaUser),
		"values.yaml":    "kafka:\n  provisioning:\n    topics:\n    - {name: orders, partitions: 3}",
		"sink.yaml":      head("eventing.knative.dev/v1alpha1", "KafkaSink", "name: s") + "  topic: orders\n  numPartitions: 3",
		"embedded.yaml":  "apiVersion: v1\nkind: ConfigMap\ndata:\n  t.yaml: |\n    topics: {orders: {retention.ms: 1}}",
		"state.yaml":     "topics:\n  orders: {partitions: 1}",
		"julie.yaml":     "context: c\nprojects: [{name: p, topics: [{name: orders}]}]",
		"play.yml":       "- hosts: all\n  tasks:\n  - kafka_topic: {name: orders, bootstrap_servers: a}",
		"main.tf":        `resource "confluent_kafka_topic" "orders" {}`,
		"a.tfstate":      `{"resources": [{"mode": "managed", "type": "kafka_topic"}]}`,
		"topics.yaml.j2": orders,
	}) {
		catalog := files{path: text, "same.yaml": orders}.load(t, prod)
		wantProblem(t, catalog.Problems(), "warning "+path+":1: this seems to define a topic")
		if set := catalog.For("prod"); len(set.Broken)+len(set.Invalid) > 0 || len(set.Definitions) != 1 {
			t.Errorf("%s: %+v", path, set)
		}
	}
}
