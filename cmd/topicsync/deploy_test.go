package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/twmb/franz-go/pkg/kfake"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/reconcile/resource"
)

const deployFolder = "../../deploy"

func deployFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(deployFolder, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func writeDeployed(t *testing.T, folder, name, text string) string {
	t.Helper()
	file := filepath.Join(folder, name)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestDeployedConfigurationsLoad(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("NOMAD_SECRETS_DIR", folder)
	t.Setenv("NOMAD_ALLOC_DIR", folder)
	for _, secret := range []string{"token", "git-token", "kafka-password", "kafka-ca.pem"} {
		writeDeployed(t, folder, secret, "contents")
	}
	moved := strings.NewReplacer("/etc/topicsync/", folder+"/", "/secrets/", folder+"/")
	commentedKey := regexp.MustCompile(`(?m)^( +)# ( *\w+:)`)

	for name, text := range map[string]string{
		"package":             deployFile(t, "package/topicsync.yaml"),
		"package uncommented": commentedKey.ReplaceAllString(deployFile(t, "package/topicsync.yaml"), "$1$2"),
		"compose":             deployFile(t, "compose/topicsync.yaml"),
		"nomad":               deployFile(t, "nomad/topicsync.yaml"),
	} {
		_, problems := config.Load(writeDeployed(t, folder, "topicsync.yaml", moved.Replace(text)), new(redact.Secrets))
		for _, problem := range problems {
			if problem.Severity == resource.Error {
				t.Errorf("%s: %s", name, problem)
			}
		}
	}
}

func TestDeployedNomadJobParses(t *testing.T) {
	const job = "nomad/topicsync.nomad.hcl"
	if _, problems := hclsyntax.ParseConfig([]byte(deployFile(t, job)), job, hcl.InitialPos); problems.HasErrors() {
		t.Error(problems)
	}
}

func TestDeployedPackageVersions(t *testing.T) {
	for described, want := range map[string]string{
		"v1.2.0":                  "1.2.0",
		"v1.2.0-dirty":            "1.2.0+dirty",
		"v1.2.0-3-gabc1234":       "1.2.0+3.gabc1234",
		"v1.2.0-rc.1":             "1.2.0~rc.1",
		"v1.2.0-rc-1-3-gabc1234":  "1.2.0~rc.1+3.gabc1234",
		"1234567":                 "0.0.0+20260102030405.1234567",
		"abc1234-dirty":           "0.0.0+20260102030405.abc1234.dirty",
		"release/next-3-gabc1234": "0.0.0+20260102030405.release.next.3.gabc1234",
	} {
		out, err := exec.Command(deployFolder+"/package/version.sh", described, "20260102030405").Output()
		if got := strings.TrimSpace(string(out)); err != nil || got != want {
			t.Errorf("%s became %q (%v), want %s", described, got, err, want)
		}
	}
}

func TestDeployedQueriesUseRealMetrics(t *testing.T) {
	samples := strings.Split(scrapeController(t), "\n")
	selector := regexp.MustCompile(`((?:topicsync|process)_\w+)(\{[^}]*\})?`)
	fixedLabel := regexp.MustCompile(`(\w+)=~?"([\w|-]+)"`)

	for _, file := range []string{"prometheus/alerts.yaml", "grafana/dashboard.json"} {
		selectors := selector.FindAllStringSubmatch(strings.ReplaceAll(deployFile(t, file), `\"`, `"`), -1)
		if len(selectors) == 0 {
			t.Errorf("%s uses no metric", file)
		}
		for _, used := range selectors {
			labels := []string{""}
			if strings.Contains(used[2], "$cluster") {
				labels = append(labels, `cluster="prod"`)
			}
			for _, label := range fixedLabel.FindAllStringSubmatch(used[2], -1) {
				for value := range strings.SplitSeq(label[2], "|") {
					labels = append(labels, fmt.Sprintf("%s=%q", label[1], value))
				}
			}
			for _, label := range labels {
				if !slices.ContainsFunc(samples, regexp.MustCompile("^"+used[1]+"[{ ].*"+label).MatchString) {
					t.Errorf("%s uses %s{%s}, which /metrics lacks", file, used[1], label)
				}
			}
		}
	}
}

// scrapeController returns /metrics of a controller whose repository is missing: alerts need their series then too.
func scrapeController(t *testing.T) string {
	t.Helper()
	broker, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	file := writeDeployed(t, t.TempDir(), "topicsync.yaml", fmt.Sprintf(
		"repo: {url: .}\ncacheDir: cache\nlisten: %s\nclusters: {prod: {kafka: {brokers: [%q]}}}\n", free.Addr(), broker.ListenAddrs()[0]))

	controller := exec.CommandContext(t.Context(), "topicsync", "run", "--config", file)
	controller.Stderr = t.Output()
	if err := controller.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = controller.Wait() })

	client := http.Client{Timeout: 10 * time.Second}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if response, err := client.Get("http://" + free.Addr().String() + "/metrics"); err == nil {
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			return string(body)
		}
	}
	t.Fatal("the controller never served /metrics")
	return ""
}
