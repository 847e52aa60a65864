package integration

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

// idleSink is a connector that costs the worker nothing.
const idleSink = "class: FileStreamSink\nstate: stopped\nconfig:\n  topics.regex: none\n"

// expectConnector ends the test unless a connector has that status and action, and the words in its message.
func expectConnector(t *testing.T, r *scenario.Report, k *scenario.Connector, status, action, words string) scenario.Resource {
	t.Helper()
	i := slices.IndexFunc(r.Resources, func(row scenario.Resource) bool { return row.Kind == "Connector" && row.Name == k.Name })
	if i < 0 {
		t.Fatalf("the report does not list %s", k.Name)
	}
	row := r.Resources[i]
	if row.Status != status || row.Action != action || !strings.Contains(row.Message, words) {
		t.Fatalf("%s is %s with action %s (%s), want %s with action %s (%s)", k.Name, row.Status, row.Action, row.Message, status, action, words)
	}
	return row
}

// expectSent ignores repeats, since a request that meets a rebalance is sent again.
func expectSent(t *testing.T, c *scenario.Connect, want ...string) {
	t.Helper()
	if sent := slices.Compact(c.Sent()); !slices.Equal(sent, want) {
		t.Errorf("Connect was sent %q, want %q", sent, want)
	}
}

func TestConnectorFromCreationToDeletion(t *testing.T) {
	s := scenario.New(t)
	connect, orders := s.AddConnect("main"), s.Topic("orders")
	sink := connect.Connector("sink")
	fields := deletable + sink.Sink(orders) + "  errors.retry.timeout: 1000   # in ms\n"
	s.Deploy(orders.Definition(""), sink.Definition(fields))
	orders.Produce("first")
	sink.AwaitOutput("first")
	expectSent(t, connect, "POST /connectors")

	sink.Do(http.MethodPut, "/pause", nil)
	sink.AwaitStatus("PAUSED", "PAUSED")
	sink.Do(http.MethodPatch, "/config", settings{"errors.retry.timeout": "2000"})
	expectConnector(t, s.Sync(), sink, "drifted", "none", "")
	pull := s.OnlyOpen()
	if changes := slices.Sorted(slices.Values(pull.Changes())); !slices.Equal(changes, []string{"+  errors.retry.timeout: 2000   # in ms", "+state: paused", "-  errors.retry.timeout: 1000   # in ms"}) {
		t.Errorf("%s changes %q", pull, changes)
	}
	for range 10 {
		s.Sync().ExpectNoWrites()
	}
	expectSent(t, connect)

	pull.Close()
	expectConnector(t, s.Sync(), sink, "in-sync", "restore", "")
	sink.AwaitStatus("RUNNING", "RUNNING")
	expectSent(t, connect, "PATCH /connectors/sink/config", "PUT /connectors/sink/resume")

	s.Repo.Commit(sink.Definition("state: paused\n" + fields))
	expectConnector(t, s.Sync(), sink, "in-sync", "update", "")
	sink.AwaitStatus("PAUSED", "PAUSED")
	expectSent(t, connect, "PUT /connectors/sink/pause")

	s.Repo.RemoveFrom("main", sink.Path)
	s.ConfigureCluster("maxDeletes", 0)
	expectConnector(t, s.SyncFailing(), sink, "blocked", "none", "--allow-deletes 1")
	expectSent(t, connect)
	expectConnector(t, s.Sync("--allow-deletes", "1"), sink, "in-sync", "delete", "offsets are kept")
	if config := sink.Config(); config != nil {
		t.Fatalf("it is still there, with %v", config)
	}

	orders.Produce("second")
	s.Repo.Commit(sink.Definition(fields))
	s.Sync()
	sink.AwaitOutput("second")
	if written, _ := os.ReadFile(sink.Output); string(written) != "first\nsecond\n" {
		t.Errorf("it wrote %q, so it did not carry on from its offsets", written)
	}
}

func TestConnectsSecretsAppearNowhere(t *testing.T) {
	const literal, typed, byHand, resolved = "literal-7f3a91", "typed-c2d840", "by-hand-5be617", "resolved-90e4ac"
	s := scenario.New(t)
	s.ConfigureCluster("discover", "user")
	connect, orders := s.AddConnect("main"), s.Topic("orders")
	legacy, failing, invalid := connect.Connector("legacy"), connect.Connector("failing"), connect.Connector("invalid")
	reference := "${file:" + s.Save("secrets.properties", "secret="+resolved+"\n") + ":secret}"
	var shown strings.Builder
	run := func(exitCode int, args ...string) *scenario.Report {
		t.Helper()
		r := s.Report(exitCode, append(args, "--log-level", "debug")...)
		shown.WriteString(r.Stdout + r.Stderr)
		return r
	}

	// Only its plugin says that the certificates are a secret.
	s.Must(connect.Call(t.Context(), http.MethodPost, "connectors", settings{"name": legacy.Name, "initial_state": "STOPPED", "config": settings{
		"connector.class": servers.Mirror, "source.cluster.alias": "a", "target.cluster.alias": "b",
		"db.password": literal, "db.url": "postgres://app:" + literal + "@db/orders", "ssl.truststore.certificates": typed, "api.token": reference,
	}}, nil))
	legacy.AwaitStatus("STOPPED")
	exported := t.TempDir()
	out := s.Exec("export", "--dir", exported)
	text, err := os.ReadFile(filepath.Join(exported, legacy.Name+".yaml"))
	s.Must(err)
	if shown.WriteString(out.Stdout + out.Stderr + string(text)); !strings.Contains(string(text), reference) || !strings.Contains(string(text), "state: stopped") {
		t.Errorf("the export lacks the reference or the state:\n%s", text)
	}
	run(0, "sync")
	s.OnlyOpen().Merge("squash")
	expectConnector(t, run(0, "sync"), legacy, "in-sync", "adopt", "")
	expectSent(t, connect)

	legacy.Do(http.MethodPatch, "/config", settings{"api.token": byHand})
	expectConnector(t, run(0, "sync"), legacy, "drifted", "none", "")
	s.OnlyOpen().Close()
	expectConnector(t, run(0, "sync"), legacy, "in-sync", "restore", "")
	if config := legacy.Config(); config["api.token"] != reference || config["db.password"] != literal {
		t.Errorf("the restore left %v", config)
	}
	legacy.Do(http.MethodPatch, "/config", settings{"db.password": nil})
	expectConnector(t, run(1, "sync", "--restore", legacy.Name), legacy, "failed", "restore", "did not keep")
	legacy.Do(http.MethodPatch, "/config", settings{"db.password": literal})
	expectSent(t, connect, "PATCH /connectors/legacy/config")

	s.Repo.Commit(orders.Definition(""), failing.Definition("class: FileStreamSink\nconfig:\n  topics: "+orders.Name+"\n  file: "+filepath.Join(exported, "missing", reference)+"\n"))
	run(0, "sync")
	if traces := failing.AwaitStatus("RUNNING", "FAILED"); !strings.Contains(traces, resolved) {
		t.Fatalf("the trace does not hold the secret, so this proves nothing: %s", traces)
	}
	if row := expectConnector(t, run(0, "sync").ExpectNoWrites(), failing, "in-sync", "none", ""); row.Health != "1 of 1 tasks has failed" {
		t.Errorf("its health is %q", row.Health)
	}
	d := examine(t, s, 0).expect("Connect main connection", "ok", "").expect("health", "warning", "connectors on main")
	shown.WriteString(d.Stdout + d.Stderr)
	expectSent(t, connect, "POST /connectors")

	// With no target it fails as it starts. That hides its state, which Git can still change.
	for _, step := range []struct{ state, shown, health string }{{"running", "FAILED", "the connector has failed"}, {"stopped", "STOPPED", ""}} {
		s.Repo.Commit(scenario.File{Path: legacy.Name + ".yaml", Content: strings.Replace(string(text), "stopped", step.state, 1)})
		expectConnector(t, run(0, "sync"), legacy, "in-sync", "update", "")
		legacy.AwaitStatus(step.shown)
		if row := expectConnector(t, run(0, "sync").ExpectNoWrites(), legacy, "in-sync", "none", ""); row.Health != step.health {
			t.Errorf("its health is %q, want %q", row.Health, step.health)
		}
	}
	expectSent(t, connect, "PUT /connectors/legacy/resume", "PUT /connectors/legacy/stop")

	err = connect.Call(t.Context(), http.MethodPut, "connectors/"+invalid.Name+"/config", settings{"connector.class": "FileStreamSink", "topics": "a", "tasks.max": reference}, nil)
	if err == nil || !strings.Contains(err.Error(), resolved) {
		t.Fatalf("Connect's refusal does not hold the secret, so this proves nothing: %v", err)
	}
	pull := s.OpenPull("invalid", invalid.Definition(idleSink+"  tasks.max: "+reference+"\n"))
	run(0, "sync")
	run(0, "plan", "--ref", "invalid")
	shown.WriteString(expectPlan(t, pull, "success", invalid.Name))
	expectSent(t, connect)
	s.ConfigureCluster("connect.main.validatePlans", true)
	s.Repo.CommitTo("invalid", invalid.Definition(idleSink+"  tasks.max: "+reference+"\n  transforms: "+reference+"\n"))
	pull.Changes()
	run(0, "sync")
	pull = pull.Now()
	expectPlan(t, pull, "failure", "finds fault with tasks.max")
	pull.Merge("squash")
	expectConnector(t, run(1, "sync"), invalid, "failed", "create", "finds fault with tasks.max")
	connect.Sent()
	run(1, "sync").ExpectNoWrites()
	expectSent(t, connect, "PUT /connector-plugins/FileStreamSink/config/validate")

	for _, command := range []string{"status", "plan", "history"} {
		out := s.Exec(command)
		shown.WriteString(out.Stdout + out.Stderr)
	}
	for _, pull := range s.PullRequests("all") {
		shown.WriteString(pull.Title + pull.Body + strings.Join(pull.Comments(), "\n"))
	}
	s.Repo.Git("fetch", "origin", "+refs/*:refs/all/*")
	objects := s.Repo.Git("cat-file", "--batch-all-objects", "--batch")
	if !strings.Contains(objects, "(a secret)") {
		t.Error("the search does not reach the record")
	}
	for _, secret := range []string{literal, typed, byHand, resolved} {
		expectNoSecret(t, "the output or a pull request, as "+secret, shown.String(), secret)
		expectNoSecret(t, "a Git object, as "+secret, objects, secret)
		expectNoSecretIn(t, s.CacheDir, secret)
	}
}

func TestAHandChangeDuringARebalanceIsNotOverwrittenUnseen(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	connect := s.AddConnect("main")
	sink := connect.Connector("sink")
	s.Repo.Commit(sink.Definition(idleSink))
	s.Sync()
	connect.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPatch {
			return false
		}
		connect.Intercept(nil)
		if err := connect.Call(t.Context(), r.Method, r.URL.Path[1:], settings{"note": "by hand"}, nil); err != nil {
			t.Error(err)
		}
		http.Error(w, `{"error_code":409,"message":"A rebalance is expected"}`, http.StatusConflict)
		return true
	})
	s.Repo.Commit(sink.Definition(idleSink + "  note: from Git\n"))

	expectConnector(t, s.SyncFailing(), sink, "failed", "update", "note has just been changed outside Git")
	expectConnector(t, s.Sync(), sink, "in-sync", "update", "")

	if note := sink.Config()["note"]; note != "from Git" || !strings.Contains(s.Repo.History(), "by hand") {
		t.Errorf("the note is %q, or the record never had the value that it replaced", note)
	}
}

func TestAConnectorWaitsQuietlyForItsSecret(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	sink, secrets := s.AddConnect("main").Connector("sink"), filepath.Join(t.TempDir(), "db.properties")
	s.Repo.Commit(sink.Definition(idleSink + "  db.password: ${file:" + secrets + ":password}\n"))
	expectConnector(t, s.SyncFailing(), sink, "failed", "create", "a config provider cannot read its source")
	s.SyncFailing().ExpectNoWrites()

	s.Must(os.WriteFile(secrets, []byte("password=a\n"), 0o600))

	expectConnector(t, s.Sync(), sink, "in-sync", "create", "")
}

// Both names lead to the one worker, so each has every connector, and only the requests tell them apart.
func TestEachConnectClusterFailsAlone(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	east, west := s.AddConnect("east"), s.AddConnect("west")
	a, b, orders := east.Connector("a"), west.Connector("b"), s.Topic("orders")
	commit := func(version string) {
		s.Repo.Commit(
			a.Definition("connect: east\n"+idleSink+"  note: "+version+"\n"),
			b.Definition("connect: west\n"+deletable+idleSink+"  note: "+version+"\n"),
			orders.Definition("partitions: "+version+"\n"),
		)
	}
	s.Repo.Commit(a.Definition(idleSink), b.Definition("connect: west\nclass: Missing\n"))
	r := s.SyncFailing()
	expectConnector(t, r, a, "blocked", "none", "one of the Connect clusters in the configuration: east, west")
	expectConnector(t, r, b, "failed", "create", "no plugin of that class")
	commit("1")
	s.Sync().ExpectSummary(scenario.Summary{Add: 3})
	expectSent(t, east, "POST /connectors")
	west.Sent()

	west.Intercept(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
	east.Intercept(func(w http.ResponseWriter, r *http.Request) bool { // as before Kafka 3.8
		if r.Method == http.MethodPatch {
			http.Error(w, `{"error_code":405,"message":"HTTP 405 Method Not Allowed"}`, http.StatusMethodNotAllowed)
		}
		return r.Method == http.MethodPatch
	})
	commit("2")
	r = s.SyncFailing().Expect(orders, "in-sync", "update").ExpectWords("cannot reach Connect")
	expectConnector(t, r, a, "in-sync", "update", "")
	expectConnector(t, r, b, "failed", "none", "")
	expectSent(t, east, "PATCH /connectors/a/config", "PUT /connectors/a/config")
	examine(t, s, 1).expect("Connect east connection", "ok", "").expect("Connect west connection", "failed", "cannot reach")

	west.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/" {
			_, _ = io.WriteString(w, `{"kafka_cluster_id": "another"}`)
		}
		return r.URL.Path == "/"
	})
	commit("3")
	r = s.SyncFailing().Expect(orders, "in-sync", "update").ExpectWords("ID is another", "--rebind")
	expectConnector(t, r, a, "in-sync", "update", "")
	expectConnector(t, r, b, "blocked", "none", "")
	expectSent(t, west)
	east.Sent()

	west.Intercept(nil)
	s.Repo.Commit(a.Definition("connect: west\n" + idleSink + "  note: 3\n"))
	s.Repo.RemoveFrom("main", b.Path)
	r = s.SyncFailing()
	expectConnector(t, r, a, "blocked", "none", "connect can only be set at creation")
	expectConnector(t, r, b, "in-sync", "delete", "")
	expectSent(t, east)
	expectSent(t, west, "DELETE /connectors/b")
}
