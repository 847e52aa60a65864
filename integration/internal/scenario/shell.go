package scenario

import (
	"os"
	"os/exec"
	"path/filepath"

	"topicsync/integration/internal/servers"
)

// Shell runs a script as a user would type it, in an empty folder and with
// topicsync and Kafka's kafka-configs.sh on the PATH. It stops at the first failure.
func (s *Scenario) Shell(script string, env ...string) string {
	s.t.Helper()
	program, err := binary()
	s.Must(err)
	tool, err := servers.KafkaToolScript(s.t.Context(), "kafka.admin.ConfigCommand")
	s.Must(err)
	home := s.t.TempDir()
	bin := filepath.Join(home, "bin")
	s.Must(os.Mkdir(bin, 0o700))
	s.Must(os.Symlink(program, filepath.Join(bin, "topicsync")))
	s.Must(os.WriteFile(filepath.Join(bin, "kafka-configs.sh"), []byte(tool), 0o700))

	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", script)
	cmd.Dir = home
	cmd.Env = append(environment(), "HOME="+home, "XDG_CACHE_HOME="+home, "PATH="+bin+":"+os.Getenv("PATH"), "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=reviewer", "GIT_AUTHOR_EMAIL=reviewer@example.com", "GIT_COMMITTER_NAME=reviewer", "GIT_COMMITTER_EMAIL=reviewer@example.com")
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	if s.t.Logf("%s", out); err != nil {
		s.t.Fatal(err)
	}
	return string(out)
}
