package schema

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/reconcile/resource"
)

func errorsFrom(t *testing.T, load func(string, *redact.Secrets) (*config.Config, []resource.Problem)) func(string) []string {
	file := filepath.Join(t.TempDir(), config.DefaultName)
	return func(text string) (found []string) {
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		_, problems := load(file, &redact.Secrets{})
		for _, problem := range problems {
			if problem.Severity == resource.Error {
				found = append(found, problem.Message)
			}
		}
		return found
	}
}

func configWith(top, cluster string) string {
	return "repo: {url: .}\ncacheDir: cache\nclusters: {prod: {kafka: {brokers: [k]}, " + cluster + "}}\n" + top
}

func TestSchemaAndLoadAgreeOnDocuments(t *testing.T) {
	t.Setenv("LIMIT", "3")
	corpus{
		good: []string{
			configWith("", ""), configWith("forge:\ndrift:\nx-anchors: {any: [thing]}", ""),
			configWith("drift: {maxOpen: '${LIMIT}', proposeAfter: 1h30m}", "onDrift: Revert, adopt: yes, exclude: 'a, b', maxDeletes: 0"),
			configWith("drift: {proposeAfter: 0}\nlisten: off\nschedule: '@hourly'", "include: ['*'], exclude: "),
		},
		bad: []string{
			"repo: {url: .}", "repo: {url: .}\nclusters: {}", "clusters: {prod: {kafka: {brokers: [k]}}}", "repo: {}\nclusters: {prod: {kafka: {brokers: [k]}}}",
			"repo: {url: .}\nclusters: {prod: {}}", "repo: {url: .}\nclusters: {prod: {kafka: {}}}", "repo: {url: .}\nclusters: {a b: {kafka: {brokers: [k]}}}",
			configWith("shedule: '@hourly'", ""), configWith("forge: {kind: gitea}", ""), configWith("forge: {type: svn}", ""), configWith("drift: [a]", ""),
			configWith("drift: {proposeAfter: 30}", ""), configWith("listen:", ""), configWith("", "maxDeletes: -1"), configWith("", "x-anchors: 1"),
		},
		beyond: map[string]string{
			"what a variable holds":             configWith("", "adopt: '${LIMIT}'"),
			"the syntax of a schedule":          configWith("schedule: often", ""),
			"the syntax of an address":          configWith("listen: here", ""),
			"whether a file exists":             configWith("forge: {caFile: absent.pem}", ""),
			"keys that rule each other out":     strings.Replace(configWith("", ""), "url: .", "url: ., token: first-secret, password: second-secret", 1),
			"a zero where none makes sense":     configWith("drift: {maxOpen: 0}", ""),
			"a path that leaves the repository": configWith("", "path: ../up"),
		},
	}.check(t, compile(t, Configuration()), errorsFrom(t, config.Load))
}

// Offline, each key is judged by itself. So this compares each key's schema with what is said of that key.
func TestSchemaAndLoadAgreeOnEveryKey(t *testing.T) {
	errorsIn := errorsFrom(t, config.LoadOffline)
	var visit func(path []string, within reflect.Type)
	visit = func(path []string, within reflect.Type) {
		for _, s := range settingsOf(within) {
			path := append(slices.Clone(path), s.name)
			if s.kind.Kind() == reflect.Map {
				path, s = append(path, "prod"), setting{kind: pointee(s.kind.Elem())}
			}
			if s.kind.Kind() == reflect.Struct {
				visit(path, s.kind)
				continue
			}
			key, own := strings.Join(path, "."), s.schema("")
			own.Definitions = map[string]*node{"variable": {Type: "string", Pattern: `\$\{`}}
			schema := compile(t, own.encode())
			for _, value := range append([]string{"1", "-1", "0.5", "true", "30s", "1M", "5Mi", "zzz", "[zzz]", "{a: b}"}, s.field().Choices...) {
				found := errorsIn(strings.Join(path, ": {") + ": " + value + strings.Repeat("}", len(path)-1))
				refused := slices.ContainsFunc(found, func(message string) bool { return strings.HasPrefix(message, key) })
				if taken := conforms(schema, value) == nil; taken == refused {
					t.Errorf("%s: %s\nthe schema takes it: %t, and topicsync says %q", key, value, taken, found)
				}
			}
		}
	}
	visit(nil, reflect.TypeFor[config.Config]())
}
