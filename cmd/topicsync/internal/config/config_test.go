package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"topicsync/cmd/topicsync/internal/redact"
)

const (
	oneRepo    = "repo: {url: /srv/topics.git}\n"
	oneCluster = "clusters: {prod: {kafka: {brokers: [k:9092]}}}\n"
	minimal    = oneRepo + oneCluster
)

func write(t *testing.T, file, content string) string {
	t.Helper()
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// load returns the problems as lines of "severity LINE: message".
func load(t *testing.T, text string) (*Config, string) {
	t.Helper()
	cfg, problems := Load(write(t, filepath.Join(t.TempDir(), DefaultName), text), new(redact.Secrets))
	var lines []string
	for _, p := range problems {
		lines = append(lines, fmt.Sprintf("%s %d: %s", p.Severity, p.Line, p.Message))
	}
	return cfg, strings.Join(lines, "\n")
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	cfg, problems := load(t, text)
	if problems != "" {
		t.Fatalf("unexpected problems:\n%s", problems)
	}
	return cfg
}

func TestDefaults(t *testing.T) {
	cfg := mustLoad(t, "repo: {url: topics.git, path: ./topics/}\n"+oneCluster)
	want := &Cluster{
		Kafka: Kafka{Brokers: []string{"k:9092"}, ClientID: "topicsync", Timeout: 30 * time.Second, ReassignThrottle: 50 << 20, Roll: Roll{Timeout: 10 * time.Minute}},
		Path:  "topics", OnDrift: "propose", Discover: "user", MaxDeletes: 5, Mode: "manage", SchemaRegistry: Endpoint{Timeout: 30 * time.Second}, OnUnread: "warn",
		Broker: "kafka", Pulsar: Pulsar{Timeout: 30 * time.Second},
	}
	if diff := cmp.Diff(want, cfg.Clusters["prod"]); diff != "" {
		t.Error(diff)
	}
	got := []any{cfg.Repo.URL, cfg.Repo.BranchPrefix, cfg.Forge.Type, cfg.Drift, cfg.Listen, cfg.ListenIsDefault, cfg.RepoPassword() == nil}
	if diff := cmp.Diff([]any{filepath.Join(filepath.Dir(cfg.File), "topics.git"), "topicsync", "none", Drift{MaxOpen: 10}, "127.0.0.1:8642", true, true}, got); diff != "" {
		t.Error(diff)
	}
	if other := mustLoad(t, minimal); other.CacheDir == cfg.CacheDir || !filepath.IsAbs(cfg.CacheDir) {
		t.Errorf("two repositories have the caches %s and %s", cfg.CacheDir, other.CacheDir)
	}
}

func TestOrdinaryFilesReadAlike(t *testing.T) {
	t.Setenv("A", "a:1")
	t.Setenv("BOTH", "a:1, b:9092")
	t.Setenv("N", "0")
	clean := oneRepo + "clusters:\n  prod:\n    adopt: true\n    maxDeletes: 0\n    onDrift: revert\n    kafka:\n      timeout: 7d\n      brokers: [a:1, b:9092]\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want := mustLoad(t, clean).Clusters["prod"]
	if !want.Adopt || want.MaxDeletes != 0 || want.Kafka.Timeout != 7*24*time.Hour {
		t.Fatalf("the clean file reads as %+v", want)
	}
	for name, text := range map[string]string{
		"BOM and CRLF":       "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":             utf16,
		"document markers":   "---\n" + clean + "---\n",
		"quotes and case":    strings.NewReplacer("true", "True", ": 0", `: "0"`, "revert", "Revert", "7d", "1 week").Replace(clean),
		"comma string":       strings.Replace(clean, "[a:1, b:9092]", "PLAINTEXT://a:1,b", 1),
		"variable in a list": strings.NewReplacer("a:1", "${A}", ": 0", ": ${N}").Replace(clean),
		"variable as a list": strings.Replace(clean, "[a:1, b:9092]", "${BOTH}", 1),
		"variable in a note": clean + "# ${UNSET}\n",
		"empty section":      clean + "forge:\n",
		"empty anchor":       "x-none: &none\nx-other: {a: !ref b, a: c}\n" + clean + "drift: {<<: *none}\n",
		"anchors":            "x-base: &base {adopt: yes, onDrift: ignore}\n" + strings.Replace(clean, "adopt: true", "<<: *base", 1),
		"JSON": "{\n\t\"repo\": {\"url\": \"\\/srv/topics.git\"},\n\t\"clusters\": {\"prod\": {\"adopt\": true, \"maxDeletes\": 0, \"onDrift\": \"revert\"," +
			"\n\t\t\"kafka\": {\"timeout\": \"7d\", \"brokers\": [\"a:1\", \"b:9092\"]}}}\n}",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, mustLoad(t, text).Clusters["prod"]); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestEachMistakeGetsOneMessage(t *testing.T) {
	t.Setenv("EMPTY", "")
	cluster := func(line string) string {
		return oneRepo + "clusters:\n  prod:\n    kafka: {brokers: k}\n    " + line + "\n"
	}
	repo := func(keys string) string { return oneCluster + "repo: {" + keys + "}\n" }
	for _, test := range [][2]string{
		{"", "error 0: the configuration is empty"},
		{"- a", "error 1: the configuration takes a map"},
		{minimal + "schedule: @every 1m", "error 3: this is not valid YAML"},
		{minimal + "---\nschedule: x", "error 4: the configuration has a second"},
		{minimal + "shedule: x", "error 3: shedule is not a configuration key. Did you mean schedule?"},
		{minimal + "cache_dir: x", "Did you mean cacheDir?"},
		{minimal + oneRepo, "error 3: repo is also set on line 1"},
		{minimal + "schedule: 0 0 30 2 *", "error 3: schedule: "},
		{minimal + "listen: 8642", "error 3: listen: "},
		{minimal + "drift: {proposeAfter: 60}", "error 3: drift.proposeAfter: "},
		{minimal + "drift: {maxOpen: 0}", "at least 1"},
		{minimal + "forge: {type: svn}", "Use one of: github, gitlab, gitea, none"},
		{minimal + "drift: &d {<<: [*d, *d]}", "error 3"},
		{minimal + "x-d: &d {maxOpen: 1}\ndrift: {<<: d}", "error 4: << merges maps"},
		{minimal + "x-d: &d {maxOpen: 1, maxOpen: 2}\ndrift: {<<: *d}", "error 3: drift.maxOpen is also set on line 3"},
		{oneRepo, "clusters needs at least one"},
		{oneCluster, "repo.url is missing"},
		{oneRepo + "clusters: {prod: }", "error 2: clusters.prod.kafka.brokers is missing"},
		{oneRepo + "clusters: {prod: {kafka: {broker: k}}}", "Did you mean brokers?"},
		{oneRepo + "clusters: {prod: {kafka: {brokers: 'SSL://k:1'}}}", "not a broker's address"},
		{oneRepo + "clusters: {prod: {kafka: {brokers: k, zookeeper: {}}}}", "The keys here are: brokers, clientId"},
		{oneRepo + "clusters: {prod: {kafka: {brokers: k, tls: maybe}}}", "kafka.tls"},
		{oneRepo + "clusters: {prod: {kafka: {brokers: k, sasl: {mechanism: gssapi, kerberos: {principal: a}}}}}", "keytabFile is missing"},
		{oneRepo + "clusters: {prod: {kafka: {brokers: k, sasl: {mechanism: aws_msk_iam, aws: {accessKeyId: a}}}}}", "secretAccessKey is missing"},
		{oneRepo + "clusters: {a/b: {kafka: {brokers: k}}}", "part of branch names"},
		{oneRepo + "clusters: {a.lock: {kafka: {brokers: k}}}", "part of branch names"},
		{oneRepo + "clusters: {a: &c {kafka: {brokers: k}}, A: *c}", "only by case"},
		{cluster("brokers: [k]"), "error 5: clusters.prod.brokers is not a configuration key. Did you mean clusters.NAME.kafka.brokers?"},
		{cluster("maxDeletes: -1"), "error 5: clusters.prod.maxDeletes: "},
		{cluster("maxDeletes: 010"), "leading zero"},
		{cluster("onDrift:"), "has no value"},
		{cluster("include: []"), "every name or none"},
		{cluster("path: ../x"), "leaves the repository"},
		{cluster("path: ${EMPTY}"), "${EMPTY}, which is empty"},
		{cluster("path: ${NOT_SET}"), "error 5: clusters.prod.path uses ${NOT_SET}, which is not set"},
		{cluster("path: ${A:-b}"), "not of the form ${NAME}"},
		{cluster("${EMPTY}: x"), "clusters.prod.${EMPTY} is not a configuration key"},
		{repo("url: ${NOT_SET}"), "which is not set"},
		{repo("url: 'ftp://h/a/b'"), "uses ftp://"},
		{repo("url: 'https://git.example.com/a/b'"), "forge.type is needed"},
		{repo("url: /r, token: abcdef, password: ghijkl"), "both set"},
		{repo("url: /r, tokenFile: nowhere"), "cannot find that file"},
		{repo("url: /r, branchPrefix: 'a b'"), "cannot start a branch's name"},
		{repo("url: /r, branch: topicsync/x"), "clashes"},
		{repo("url: 'http://git.example.com/a/b'") + "forge: {type: none}", "warning 2: repo.url uses http"},
		{repo("url: 'https://github.com/a/b'"), "warning 1: forge.token is not set"},
	} {
		cfg, problems := load(t, test[0])
		if !strings.Contains(problems, test[1]) || strings.Contains(problems, "\n") || (cfg == nil) != strings.HasPrefix(problems, "error") {
			t.Errorf("%s\ngot:  %s\nwant: %s", test[0], problems, test[1])
		}
	}
}

func TestAllErrorsComeAtOnceInOrder(t *testing.T) {
	_, problems := load(t, "listen: x\nrepo: {url: /r, pth: a}\nclusters: {prod: {adopt: maybe, kafka: {brokers: k}}}")
	lines := strings.Split(problems, "\n")
	for i := range 3 {
		if len(lines) != 3 || !strings.HasPrefix(lines[i], fmt.Sprintf("error %d: ", i+1)) {
			t.Fatalf("want an error on each line, got:\n%s", problems)
		}
	}
}

func TestForgeComesFromTheRepositoryURL(t *testing.T) {
	for _, test := range []struct{ url, forge, want string }{
		{"https://github.com/acme/topics.git", "", "github https://github.com acme/topics"},
		{"git@github.com:acme/topics.git", "", "github https://github.com acme/topics"},
		{"ssh://git@git.example.com:2222/acme/topics", "type: gitea", "gitea https://git.example.com acme/topics"},
		{"https://example.com:8443/git/acme/topics.git/", "type: gitea", "gitea https://example.com:8443/git acme/topics"},
		{"http://127.0.0.1:3000/acme/topics", "type: github, repository: a/b", "github http://127.0.0.1:3000 a/b"},
		{"file:///srv/topics", "", "none  "},
	} {
		cfg := mustLoad(t, fmt.Sprintf("repo: {url: '%s', token: t0ken}\nforge: {%s}\n%s", test.url, test.forge, oneCluster))
		if got := cfg.Forge.Type + " " + cfg.Forge.URL + " " + cfg.Forge.Repository; got != test.want {
			t.Errorf("%s: got %q, want %q", test.url, got, test.want)
		}
	}
}

func TestCredentialsLeaveTheURL(t *testing.T) {
	for userinfo, user := range map[string]string{"bot:s3%2Fcret": "bot", "s3%2Fcret": "", "s3%2Fcret:x-oauth-basic": ""} {
		cfg := mustLoad(t, "repo: {url: 'https://"+userinfo+"@github.com/a/b'}\n"+oneCluster)
		token, err := cfg.ForgeToken()()
		if cfg.Repo.URL != "https://github.com/a/b" || cfg.Repo.Username != user || token != "s3/cret" || err != nil {
			t.Errorf("%s: got %s, %q, %q, %v", userinfo, cfg.Repo.URL, cfg.Repo.Username, token, err)
		}
	}
}

func TestNoProblemShowsASecret(t *testing.T) {
	for _, keys := range []string{
		"url: 'https://bot:hunter2@bad host/a/b'", "url: 'https://bot:hunter2/x@h/a/b'", "url: 'bot:hunter2@h/a/b'", "url: 'ssh://git:hunter2@h/a/b'",
		"url: /r, token:hunter2", "url: /r, token: *hunter2", "url: /r, token: !hunter2 ", "url: /r, token: [hunter2]",
		"url: /r, tokenFile: hunter2", "url: /r, token: 'a${hunter2'", "url: /r, tokn: hunter2",
	} {
		if cfg, problems := load(t, "repo: {"+keys+"}\n"+oneCluster); cfg != nil || strings.Contains(problems, "hunter2") {
			t.Errorf("%s: got %q", keys, problems)
		}
	}
}

func TestVariablesAreTakenLiterally(t *testing.T) {
	t.Setenv("TOKEN", "a: [#${B}\n")
	cfg := mustLoad(t, "repo: {url: /r, token: ${TOKEN}, username: '$${KEPT} $x'}\n"+oneCluster)
	if cfg.Repo.Token != "a: [#${B}" || cfg.Repo.Username != "${KEPT} $x" {
		t.Errorf("got token %q and username %q", cfg.Repo.Token, cfg.Repo.Username)
	}
}

func TestSecretFileIsReadAtEachUse(t *testing.T) {
	dir, secrets := t.TempDir(), new(redact.Secrets)
	file := write(t, filepath.Join(dir, "token"), "")
	cfg, problems := Load(write(t, filepath.Join(dir, DefaultName), "repo: {url: /r, tokenFile: token}\n"+oneCluster), secrets)
	if cfg == nil {
		t.Fatal(problems)
	}
	token := cfg.RepoPassword()
	if _, err := token(); err == nil {
		t.Error("an empty file gave no error")
	}
	for _, want := range []string{"first", "second"} {
		write(t, file, "\ufeff"+want+"\r\n")
		if got, err := token(); got != want || err != nil || secrets.Hide(want) == want {
			t.Errorf("got %q, %v, shown as %q; want %q, hidden", got, err, secrets.Hide(want), want)
		}
	}
}

func TestOfflineNeedsNoSecrets(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), DefaultName), "repo: {url: ${NO_URL}, token: ${NO_TOKEN}, caFile: nowhere, path: t}\n"+oneCluster)
	if cfg, problems := LoadOffline(file, new(redact.Secrets)); len(problems) > 0 || cfg.Clusters["prod"].Path != "t" {
		t.Errorf("got %+v, %v", cfg, problems)
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/reference/keys.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range []any{Config{}, Repo{}, Forge{}, Drift{}, Cluster{}, Kafka{}} {
		keys := keysOf(reflect.TypeOf(section))
		for name, field := range keys {
			if field.Tag.Get("doc") == "" || !strings.Contains(string(page), name) {
				t.Errorf("%T: %s needs a doc tag and a place in docs/reference/keys.md. Run: make docs", section, name)
			}
			if _, twin := keys[name+"File"]; field.Tag.Get("is") == "secret" && !twin {
				t.Errorf("%T: the secret %s has no File twin", section, name)
			}
		}
	}
}
