package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The example command runs for real, against stand-ins for ssh, sudo and systemctl.
func TestExampleRollCommandEditsOneBrokersFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	properties, calls := filepath.Join(dir, "server's.properties"), filepath.Join(dir, "calls")
	const kept = "# num.partitions=9\nnode.id = 2\nnum.partitions.x=1\n"
	for name, text := range map[string]string{
		"ssh":                     "#!/bin/sh\nwhile [ \"$1\" != -- ]; do shift; done\necho \"ssh $2\" >>\"$CALLS\"\nshift 2\nexec \"$@\"\n",
		"sudo":                    "#!/bin/sh\nshift\nexec \"$@\"\n",
		"systemctl":               "#!/bin/sh\necho \"systemctl $*\" >>\"$CALLS\"\n",
		filepath.Base(properties): "num.partitions = 1\nssl.cipher.suites=a,\\\n  b\n" + kept,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	run := func(id string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), "../deploy/roll/systemd-over-ssh.sh", "ops", properties)
		cmd.Env = append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"), "CALLS="+calls)
		cmd.Stdin = strings.NewReader(`{"broker": {"id": ` + id + `, "host": "kafka-2"}, "settings": {"num.partitions": "6", "ssl.cipher.suites": "it's $HOME \\ c=d"}}`)
		return cmd.CombinedOutput()
	}
	if out, err := run("3"); err == nil || !strings.Contains(string(out), "not the file of broker 3") {
		t.Errorf("for another broker it ended with %v: %s", err, out)
	}
	if out, err := run("2"); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for file, want := range map[string]string{
		properties: kept + "num.partitions=6\nssl.cipher.suites=it's $HOME \\\\ c=d\n",
		calls:      "ssh kafka-2\nssh kafka-2\nsystemctl restart kafka\n",
	} {
		if got, err := os.ReadFile(file); err != nil || string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", file, got, err, want)
		}
	}
}
