package config

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func withRoll(roll string) string {
	return oneRepo + "clusters: {prod: {kafka: {brokers: [k:9092], roll: " + roll + "}}}\n"
}

func TestRollCommandIsTakenAsWritten(t *testing.T) {
	cfg := mustLoad(t, withRoll(`{command: [./roll, "a, b", ""], keys: num.partitions}`))
	want := []string{filepath.Join(filepath.Dir(cfg.File), "roll"), "a, b", ""}
	if got := cfg.Clusters["prod"].Kafka.Roll.Command; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRollMistakes(t *testing.T) {
	for roll, want := range map[string]string{
		"{keys: [num.partitions]}":                      "command is missing",
		"{command: [roll]}":                             "keys is missing",
		"{command: roll --now, keys: [num.partitions]}": "takes a list",
		"{command: [roll], keys: ['*']}":                "is a pattern",
		"{command: [roll], keys: [ssl.key.password]}":   "is a secret",
	} {
		if _, problems := load(t, withRoll(roll)); !strings.Contains(problems, want) {
			t.Errorf("%s: got %q, want %q", roll, problems, want)
		}
	}
}
