// Package scenario is the harness of the integration tests. A Scenario is one
// user's set-up: a repository, a configuration file, and a share of a Kafka
// cluster. Its methods act as that user does, and fail the test on any error.
package scenario

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.yaml.in/yaml/v4"

	"topicsync/gitsource/forge/forgetest"
	"topicsync/integration/internal/servers"
)

// Cluster is the name that a scenario's configuration gives its cluster.
const Cluster = "prod"

// A Scenario is isolated from others by its ID, which names its repository,
// starts the names of its topics, and is topicsync's Kafka client ID.
type Scenario struct {
	ID       string
	CacheDir string
	Repo     *Repository
	Kafka    *servers.Kafka
	Gitea    *servers.Gitea // nil under WithoutForge

	t       testing.TB
	dir     string
	local   bool
	config  map[string]any
	env     []string
	client  *kgo.Client
	topics  []*Topic
	project string // owner/name on Gitea
	proxy   *proxy
	fake    *forgetest.Site
	// launcher is the command, if any, that topicsync is started through.
	launcher []string
	printed  *transcript
}

// An Option changes how New sets a scenario up.
type Option func(*Scenario)

// WithoutForge keeps the repository in a local folder.
func WithoutForge(s *Scenario) { s.local = true }

// OwnKafka starts a cluster for this scenario alone, which it may stop or reconfigure.
func OwnKafka(options servers.KafkaOptions) Option {
	return func(s *Scenario) {
		options.RequestLog = true
		kafka, err := servers.StartKafka(s.t.Context(), options)
		s.Must(err)
		s.t.Cleanup(func() { s.Must(kafka.Close()) })
		s.Kafka = kafka
	}
}

// OwnGitea starts a Gitea for this scenario alone, which it may stop.
func OwnGitea(s *Scenario) {
	gitea, err := servers.StartGitea(s.t.Context())
	s.Must(err)
	s.t.Cleanup(func() { s.Must(gitea.Close()) })
	s.Gitea = gitea
}

func setUp(t testing.TB, options []Option) *Scenario {
	t.Helper()
	s := &Scenario{ID: "t" + strings.ToLower(rand.Text()[:8]), t: t, dir: t.TempDir(), config: map[string]any{}, printed: &transcript{}}
	s.CacheDir = filepath.Join(s.dir, "cache")
	s.Configure("cacheDir", s.CacheDir)
	s.Configure("repo.timeout", Timeout)
	for _, option := range options {
		option(s)
	}
	s.joinKafka()
	switch {
	case s.local:
		s.hostLocally()
	case s.fake != nil:
		s.hostOnFake()
	default:
		s.hostOnGitea()
	}
	return s
}

// Configure sets the key at a dotted path in the configuration file.
func (s *Scenario) Configure(path string, value any) {
	s.t.Helper()
	keys := strings.Split(path, ".")
	section := s.config
	for _, key := range keys[:len(keys)-1] {
		if section[key] == nil {
			section[key] = map[string]any{}
		}
		section = section[key].(map[string]any)
	}
	section[keys[len(keys)-1]] = value

	text, err := yaml.Marshal(s.config)
	s.Must(err)
	s.Must(os.WriteFile(s.configFile(), text, 0o600))
}

// ConfigureCluster is Configure for a path below the cluster.
func (s *Scenario) ConfigureCluster(path string, value any) {
	s.t.Helper()
	s.Configure("clusters."+Cluster+"."+path, value)
}

// Setenv sets a variable in topicsync's environment.
func (s *Scenario) Setenv(name, value string) { s.env = append(s.env, name+"="+value) }

func (s *Scenario) configFile() string { return filepath.Join(s.dir, "topicsync.yaml") }

// Must ends the test if err is not nil.
func (s *Scenario) Must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// These are no speed targets, only an end to a hang, and so outlast a machine that stalls.
const (
	// patience bounds every wait.
	patience = 10 * time.Minute
	// Timeout is topicsync's own, for each of its peers.
	Timeout = 3 * time.Minute
)

// Await polls until done reports true.
func (s *Scenario) Await(what string, done func() bool) {
	s.t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 20 * time.Millisecond; !done(); pause = min(2*pause, 500*time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited %s for %s", patience, what)
		}
		time.Sleep(pause)
	}
}
