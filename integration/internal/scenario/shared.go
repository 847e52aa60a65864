package scenario

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"topicsync/integration/internal/servers"
)

// EnvBinary names a topicsync binary to test in place of a fresh build.
const EnvBinary = "TOPICSYNC_TEST_BINARY"

// Every server that tests share is here. Each starts when a test first needs it.
var (
	sharedKafka = shared(func(ctx context.Context) (*servers.Kafka, error) {
		if kafka := servers.KafkaFromEnv(); kafka != nil {
			return kafka, nil
		}
		return servers.StartKafka(ctx, servers.KafkaOptions{RequestLog: true})
	})

	// Racks returns the shared cluster of three brokers, each in its own rack. Its
	// default retention is five hours, spelled as log.retention.hours.
	Racks = shared(func(ctx context.Context) (*servers.Kafka, error) {
		return servers.StartKafka(ctx, servers.KafkaOptions{Brokers: 3, RequestLog: true, Properties: map[string]string{"log.retention.hours": "5"}})
	})

	signInKafka = shared(servers.StartSignInKafka)

	// SharedPulsar returns the one Pulsar that all tests use.
	SharedPulsar = shared(func(ctx context.Context) (*servers.Pulsar, error) {
		if pulsar := servers.PulsarFromEnv(); pulsar != nil {
			return pulsar, nil
		}
		return servers.StartPulsar(ctx, servers.PulsarOptions{})
	})

	// SharedRegistry returns the one schema registry that all tests use.
	SharedRegistry = shared(func(ctx context.Context) (*servers.Registry, error) {
		if registry := servers.RegistryFromEnv(); registry != nil {
			return registry, nil
		}
		return servers.StartRegistry(ctx)
	})

	sharedGitea = shared(func(ctx context.Context) (*servers.Gitea, error) {
		if gitea, err := servers.GiteaFromEnv(ctx); gitea != nil || err != nil {
			return gitea, err
		}
		return servers.StartGitea(ctx)
	})
)

// shared returns a function that starts a server once. Main stops it.
func shared[Server io.Closer](start func(context.Context) (Server, error)) func() (Server, error) {
	return sync.OnceValues(func() (Server, error) {
		server, err := start(context.Background())
		if err == nil {
			atExit(server.Close)
		}
		return server, err
	})
}

// Secured returns the shared cluster that has its authorizer and SCRAM on.
func Secured() (*servers.Kafka, error) {
	kafka, err := signInKafka()
	if err != nil {
		return nil, err
	}
	return kafka.Kafka, nil
}

// SharedGitea returns the Gitea that scenarios share, for a test that needs no broker.
func SharedGitea(t testing.TB) *servers.Gitea {
	t.Helper()
	gitea, err := sharedGitea()
	if err != nil {
		t.Fatal(err)
	}
	return gitea
}

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv(EnvBinary); path != "" {
		return filepath.Abs(path)
	}
	dir, err := os.MkdirTemp("", "topicsync-bin-")
	if err != nil {
		return "", err
	}
	atExit(func() error { return os.RemoveAll(dir) })
	path := filepath.Join(dir, "topicsync")
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "topicsync/cmd/topicsync")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building topicsync: %w\n%s", err, out)
	}
	return path, nil
})
