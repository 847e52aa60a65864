package main

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
)

// One call of a method by reflection, as any template makes, obliges the linker
// to keep every exported method of every type. That adds a third to the binary.
func TestNoMethodIsCalledByReflection(t *testing.T) {
	t.Parallel()
	reached, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w -dumpdep", "-o", os.DevNull, ".").CombinedOutput()
	if err != nil || !bytes.Contains(reached, []byte("main.main -> ")) {
		t.Fatalf("the linker did not list what it keeps: %v\n%.2000s", err, reached)
	}
	for line := range bytes.Lines(reached) {
		if bytes.Contains(line, []byte("<ReflectMethod>")) {
			t.Fatalf("%sFollow its callers up in: go build -ldflags=-dumpdep ./cmd/topicsync", line)
		}
	}
}
