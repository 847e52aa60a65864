package config

import (
	"strings"
	"testing"
)

func pulsarCluster(keys string) string {
	return oneRepo + "clusters: {events: {pulsar: {" + keys + "}}}\n"
}

func TestPulsarURLMayNameTheAPI(t *testing.T) {
	cluster := mustLoad(t, pulsarCluster("url: 'http://pulsar:8080/admin/v2/'")).Clusters["events"]
	if cluster.Broker != "pulsar" || cluster.Pulsar.URL != "http://pulsar:8080" {
		t.Errorf("got %+v", cluster)
	}
}

func TestPulsarMistakes(t *testing.T) {
	const file = DefaultName // any file that exists
	for text, want := range map[string]string{
		pulsarCluster(""): "pulsar.url is missing",
		pulsarCluster("url: 'pulsar://pulsar:6650'"):                                  "must be an http or https URL",
		pulsarCluster("url: 'https://me:hunter2@pulsar'"):                             "with no credentials",
		pulsarCluster("url: 'http://pulsar', token: hunter2"):                         "uses http",
		pulsarCluster("url: 'https://pulsar', token: a, tokenFile: " + file):          "are both set",
		pulsarCluster("url: 'https://pulsar', tls: {certFile: " + file + "}"):         "both certFile and keyFile",
		pulsarCluster("url: 'http://pulsar', tls: {caFile: " + file + "}"):            "no effect on an http url",
		pulsarCluster("url: 'https://pulsar', oauth2: {issuerUrl: 'https://sso'}"):    "oauth2.clientId is missing",
		oneRepo + "clusters: {a: {kafka: {brokers: [k]}, pulsar: {url: 'http://p'}}}": "are both set",
	} {
		if _, problems := load(t, text); !strings.Contains(problems, want) || strings.Contains(problems, "hunter2") {
			t.Errorf("%s gave %q, want %q", text, problems, want)
		}
	}
}
