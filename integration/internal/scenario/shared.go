package scenario

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"topicsync/integration/internal/servers"
)

// EnvBinary names a topicsync binary to test in place of a fresh build.
const EnvBinary = "TOPICSYNC_TEST_BINARY"

// What all scenarios share is made when one first needs it.
var (
	binary      = sync.OnceValues(buildBinary)
	sharedKafka = sync.OnceValues(findOrStartKafka)
	sharedGitea = sync.OnceValues(findOrStartGitea)

	cleanupsMu sync.Mutex
	cleanups   []func() error
)

// Main runs a package's tests, then removes what they shared. Call it from TestMain.
func Main(m *testing.M) {
	m.Run()
	for _, cleanup := range cleanups {
		if err := cleanup(); err != nil {
			fmt.Fprintln(os.Stderr, "cleaning up:", err)
		}
	}
}

func atExit(cleanup func() error) {
	cleanupsMu.Lock()
	defer cleanupsMu.Unlock()
	cleanups = append(cleanups, cleanup)
}

func buildBinary() (string, error) {
	if path := os.Getenv(EnvBinary); path != "" {
		return filepath.Abs(path)
	}
	dir, err := os.MkdirTemp("", "topicsync-bin-")
	if err != nil {
		return "", err
	}
	atExit(func() error { return os.RemoveAll(dir) })
	path := filepath.Join(dir, "topicsync")
	cmd := exec.Command("go", "build", "-o", path, "topicsync/cmd/topicsync")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building topicsync: %w\n%s", err, out)
	}
	return path, nil
}

func findOrStartKafka() (*servers.Kafka, error) {
	if kafka := servers.KafkaFromEnv(); kafka != nil {
		return kafka, nil
	}
	kafka, err := servers.StartKafka(context.Background(), servers.KafkaOptions{RequestLog: true})
	if err == nil {
		atExit(kafka.Close)
	}
	return kafka, err
}

func findOrStartGitea() (*servers.Gitea, error) {
	if gitea, err := servers.GiteaFromEnv(context.Background()); gitea != nil || err != nil {
		return gitea, err
	}
	gitea, err := servers.StartGitea(context.Background())
	if err == nil {
		atExit(gitea.Close)
	}
	return gitea, err
}
