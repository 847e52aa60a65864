package manifest_test

import (
	"strings"
	"testing"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

const (
	brokerConfig = "kind: BrokerConfig\nconfig:\n  log.retention.ms: 3d # agreed\n"
	kafkaCluster = `apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata:
  name: main
  annotations:
    topicsync/managed: "true"
spec:
  kafka:
    listeners: [{name: plain, port: 9092}]
    config:
      log.retention.ms: 259200000 # agreed
  entityOperator: {}
`
)

func settingsOn(cluster string) resource.Key {
	return resource.Key{Kind: "BrokerConfig", Name: cluster}
}

func TestBrokerConfigIsEditedInPlace(t *testing.T) {
	for _, tc := range []struct {
		text, want string
		clusters   []manifest.Cluster
	}{
		{brokerConfig, strings.Replace(brokerConfig, "3d", "1d", 1), prod},
		{brokerConfig, brokerConfig + "overrides:\n  prod:\n    config:\n      log.retention.ms: 1d\n", both},
		{kafkaCluster, strings.Replace(kafkaCluster, "259200000", "86400000", 1), prod},
	} {
		catalog := files{"a.yaml": tc.text}.load(t, tc.clusters)
		wantProblem(t, catalog.Problems(), "")
		for _, cluster := range tc.clusters {
			if def := catalog.For(cluster.Name).Definitions[settingsOn(cluster.Name)]; def == nil || def.Fields["config.log.retention.ms"] != "259200000" {
				t.Fatalf("on %s, it is %+v", cluster.Name, def)
			}
		}
		edited, err := catalog.Edit("prod", settingsOn("prod"), resource.Values{"config.log.retention.ms": resource.Of("86400000")})
		if got := string(edited["a.yaml"]); err != nil || got != tc.want {
			t.Errorf("got %v and:\n%s\nwant:\n%s", err, got, tc.want)
		}
	}
}

func TestBrokerConfigMistakes(t *testing.T) {
	for extra, want := range map[string]string{
		"  retention.ms: 1d":                          "Did you mean log.retention.ms?",
		"  log.retension.bytes: 1Gi":                  "Did you mean log.retention.bytes?",
		"  retention.hours: 1":                        "Did you mean log.retention.hours?",
		"  num.partitons: 1":                          "Did you mean num.partitions?",
		"  ssl: {key: {password: hunter2}}":           "ssl.key.password is a secret",
		"  listener.name.a.sasl.jaas.config: hunter2": "is a secret",
		"  ssl.key.password=hunter2:":                 "is a secret",
		"  node.id: 1":                                "belongs to one broker",
		"name: prod":                                  "has no name",
		"profile: base":                               "takes no profile",
		"onRemove: delete":                            "cannot be deleted",
		"---\nkind: BrokerConfig":                     "BrokerConfig is defined twice",
	} {
		catalog := files{"a.yaml": brokerConfig + extra + "\n"}.load(t, prod)
		wantProblem(t, catalog.Problems(), want)
		if _, invalid := catalog.For("prod").Invalid[settingsOn("prod")]; !invalid || strings.Contains(listed(catalog.Problems()), "hunter2") {
			t.Errorf("%s: it is valid, or a secret is shown: %s", extra, listed(catalog.Problems()))
		}
	}
}

func TestOthersBrokerSettingsAreNotOurs(t *testing.T) {
	for _, text := range []string{
		strings.Replace(kafkaCluster, "topicsync/managed", "acme/managed", 1),
		strings.Replace(kafkaCluster, `"true"`, `"false"`, 1),
		"name: connector\nconfig: {request.timeout.ms: 5}\n",
	} {
		report := files{"a.yaml": text}.load(t, prod).Report()
		if len(report.Skipped) != 1 || len(report.Definitions)+len(report.Problems) > 0 {
			t.Errorf("%s\nwas read as %+v", text, report)
		}
	}
	wantProblem(t, files{"a.yaml": strings.Replace(kafkaCluster, "managed", "manged", 1)}.load(t, prod).Problems(), "Did you mean topicsync/managed?")
}
