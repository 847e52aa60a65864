package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

var (
	yamlBlock    = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	isDefinition = regexp.MustCompile(`(?m)^(kind|apiVersion|meta):`)
	schemaFile   = regexp.MustCompile(`(?m)^file: (\S+\.avsc)`)
	localLink    = regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
)

// eachPage runs a test for each page of the manual.
func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	top, _ := filepath.Glob("../../docs/*.md")
	below, _ := filepath.Glob("../../docs/*/*.md")
	for _, path := range slices.Concat(top, below, []string{"../../README.md"}) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(strings.TrimPrefix(path, "../../"), func(t *testing.T) { test(t, path, string(text)) })
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, link := range localLink.FindAllStringSubmatch(text, -1) {
			target, anchor := filepath.Join(filepath.Dir(path), cmp.Or(link[1], filepath.Base(path))), link[2]
			if _, err := os.Stat(target); err != nil {
				t.Error(err)
			} else if anchor != "" && !hasHeading(t, target, anchor) {
				t.Errorf("%s has no heading for #%s", target, anchor)
			}
		}
	})
}

func hasHeading(t *testing.T, path, anchor string) bool {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(heading.FindAllStringSubmatch(string(text), -1), func(found []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor
	})
}

func TestExamplesInTheManualAreValid(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for _, block := range yamlBlock.FindAllStringSubmatch(text, -1) {
			check := checkConfigurationExample
			if isDefinition.MatchString(block[1]) {
				check = checkDefinitionExample
			}
			for _, problem := range check(t, block[1]) {
				if problem.Severity == resource.Error {
					t.Errorf("%s, in:\n%s", problem.Message, block[1])
				}
			}
		}
	})
}

func checkDefinitionExample(t *testing.T, text string) []resource.Problem {
	dir := t.TempDir()
	for _, file := range schemaFile.FindAllStringSubmatch(text, -1) {
		writeDeployed(t, dir, file[1], `"string"`)
	}
	writeDeployed(t, dir, "example.yaml", text)
	tree, err := manifest.Dir(dir)
	if err != nil {
		t.Fatal(err)
	}
	report, err := manifest.Check(tree)
	if err != nil || len(report.Skipped) > 0 {
		t.Fatalf("%v, %v in:\n%s", err, report, text)
	}
	return report.Problems
}

// checkConfigurationExample gives a fragment the required keys that it leaves out.
func checkConfigurationExample(t *testing.T, text string) []resource.Problem {
	root := map[string]any{}
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		t.Fatalf("%v, in:\n%s", err, text)
	}
	if root == nil || root["scrape_configs"] != nil { // only comments, or Prometheus's own
		return nil
	}
	section := func(parent map[string]any, key string) map[string]any {
		if parent[key] == nil {
			parent[key] = map[string]any{}
		}
		return parent[key].(map[string]any)
	}
	if repo := section(root, "repo"); repo["url"] == nil {
		repo["url"] = "https://github.com/acme/topics.git"
	}
	clusters := section(root, "clusters")
	if len(clusters) == 0 {
		section(clusters, "prod")
	}
	for name := range clusters {
		if cluster := section(clusters, name); cluster["pulsar"] == nil && section(cluster, "kafka")["brokers"] == nil {
			section(cluster, "kafka")["brokers"] = "kafka-1:9092"
		}
	}
	whole, _ := yaml.Marshal(root)
	_, problems := config.LoadOffline(writeDeployed(t, t.TempDir(), "topicsync.yaml", string(whole)), new(redact.Secrets))
	return problems
}
