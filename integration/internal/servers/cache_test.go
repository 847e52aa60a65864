package servers

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInterruptedFetchStartsAgain(t *testing.T) {
	t.Setenv(EnvCache, t.TempDir())
	interrupted := errors.New("interrupted")
	_, err := cached(t.Context(), "server", func(_ context.Context, dir string) error {
		return errors.Join(writeFile(filepath.Join(dir, "half"), ""), interrupted)
	})
	if !errors.Is(err, interrupted) {
		t.Fatalf("got %v, want the fetch's error", err)
	}

	fetches := 0
	for range 2 {
		dir, err := cached(t.Context(), "server", func(_ context.Context, dir string) error {
			fetches++
			return writeFile(filepath.Join(dir, "whole"), "")
		})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(filepath.Join(dir, "half")); err == nil {
			t.Error("the interrupted fetch's file is still there")
		}
	}
	if fetches != 1 {
		t.Errorf("fetched %d times after the interruption, want once", fetches)
	}
}

func TestMissingProgramSaysWhatToInstall(t *testing.T) {
	t.Setenv(EnvCache, t.TempDir())
	t.Setenv("PATH", t.TempDir())
	_, java := StartKafka(t.Context(), KafkaOptions{})
	_, gitea := StartGitea(t.Context())
	maven := copyDependencies(t.Context(), t.TempDir(), kafkaPOM)

	for want, err := range map[string]error{"Install Java": java, "Install Gitea": gitea, "Install Maven": maven} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to say %q", err, want)
		}
	}
}
