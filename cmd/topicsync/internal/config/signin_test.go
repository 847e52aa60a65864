package config

import (
	"strings"
	"testing"
)

func withSASL(sasl string) string {
	return oneRepo + "clusters: {prod: {kafka: {brokers: [k], sasl: {" + sasl + "}}}}\n"
}

func TestSASLIsReadInAnyCase(t *testing.T) {
	cfg := mustLoad(t, withSASL("mechanism: SCRAM-SHA-512, username: me, password: hunter2"))
	password, err := cfg.KafkaPassword(cfg.Clusters["prod"].Kafka.SASL)()
	if mechanism := cfg.Clusters["prod"].Kafka.SASL.Mechanism; mechanism != "scram-sha-512" || password != "hunter2" || err != nil {
		t.Errorf("got %q, %q and %v", mechanism, password, err)
	}
}

func TestIncompleteSASLIsRefused(t *testing.T) {
	for sasl, want := range map[string]string{
		"username: me, password: hunter2":                 "sasl.mechanism is missing",
		"mechanism: md5, username: me, password: hunter2": "scram-sha-256",
		"mechanism: plain, password: hunter2":             "sasl.username is missing",
		"mechanism: plain, username: me":                  "sasl.password is missing",
	} {
		if _, problems := load(t, withSASL(sasl)); !strings.Contains(problems, want) || strings.Contains(problems, "hunter2") {
			t.Errorf("{%s} gave %q, want %q", sasl, problems, want)
		}
	}
}
