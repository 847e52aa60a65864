package scenario

import (
	"os"
	"path/filepath"
	"testing"

	"topicsync/integration/internal/servers"
)

// NewSigningIn is New, with no forge, on the shared broker that has every way of signing in.
func NewSigningIn(t *testing.T) (s *Scenario, kafka *servers.SignInKafka) {
	t.Helper()
	s = New(t, WithoutForge, func(s *Scenario) {
		var err error
		kafka, err = signInKafka()
		s.Must(err)
		s.Kafka = kafka.Kafka
	})
	s.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return s, kafka
}

// Save writes a file beside the configuration in one step, and returns its path.
func (s *Scenario) Save(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	s.Must(os.WriteFile(path+".new", []byte(content), 0o600))
	s.Must(os.Rename(path+".new", path))
	return path
}
