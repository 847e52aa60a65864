package remote

import (
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Each file is also given to ssh -G, which prints its settings and connects to nothing.
func TestSSHConfigReadsAsOpenSSHDoes(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	config, included := filepath.Join(home, ".ssh", "config"), filepath.Join(home, "more.conf")
	if err := os.Mkdir(filepath.Dir(config), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(included, []byte("Port 7\nHost other\nUser other\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"the first value":         "Host forge\nHostname %h.test\nPort 1\nHost *\nPort 2\nUser ann",
		"spelling":                "  hOsT = \"forge\" # ours\r\n\tHOSTNAME=real.test\r\n# Port 1\nport  2 # two\nUser 'ann'",
		"patterns":                "Host * !f?rge\nPort 1\nHost a f*e\nPort 2\nHost [f]orge\nUser ann",
		"another host's Match":    "Host forge\nHostname real.test\nMatch host other\nPort 1",
		"Match on the real name":  "Host forge\nHostname real.test\nMatch host forge\nPort 1\nMatch host a,*.TEST\nPort 2",
		"Match on the alias":      "Hostname real.test\nMatch originalhost forge\nPort 1",
		"Match on several":        "User ann\nMatch host forge user bob\nPort 1\nMatch !user bob host forge localuser *\nPort 2",
		"Match with an exception": "Match host *,!forge\nPort 1\nMatch all\nPort 2",
		"Match exec":              "Match exec \"exit 1\" host forge\nPort 1\nHost forge\nPort 2",
		"Match final":             "Match final host real.test\nPort 1\nUser bob\nHost forge\nHostname real.test\nUser ann",
		"Match canonical":         "Match canonical all\nPort 1",
		"Include":                 "Host forge\nInclude " + filepath.Join(home, "*.conf") + " missing\nUser ann",
		"another host's Include":  "Host other\nInclude " + included + "\nHost forge\nPort 2",
	} {
		if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		out, err := exec.CommandContext(t.Context(), "ssh", "-G", "-F", config, "forge").Output()
		if err != nil {
			t.Fatal(name, err)
		}
		theirs := map[string]string{}
		for line := range strings.Lines(string(out)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			theirs[key] = value
		}
		if theirs["user"] == localUser().Username {
			theirs["user"] = "git"
		}
		d := newSSHDialer(&url.URL{Host: "forge"}, nil, Config{})
		if got, want := d.user+"@"+d.address, theirs["user"]+"@"+net.JoinHostPort(theirs["hostname"], theirs["port"]); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}
