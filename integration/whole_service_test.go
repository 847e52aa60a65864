package integration

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

func TestAWholeServiceComesAndGoesInOnePullRequest(t *testing.T) {
	s, self := signedIn(t)
	registry, connect := s.AddRegistry(), s.AddConnect("main")
	settled, billing := s.Topic("settled"), s.User("billing").Invent().Store()
	subject, archive := registry.Subject("settled-value"), connect.Connector("archive")

	// The connector signs in as the new user, so it can deliver only if all the rest works.
	sinkAs := func(k *scenario.Connector, u *scenario.User) scenario.File {
		return k.Definition(fmt.Sprintf(`onRemove: delete
class: %s
config:
  topics: %s
  file: %s
  consumer.override.bootstrap.servers: %s
  consumer.override.security.protocol: SASL_PLAINTEXT
  consumer.override.sasl.mechanism: SCRAM-SHA-512
  consumer.override.sasl.jaas.config: org.apache.kafka.common.security.scram.ScramLoginModule required username="%s" password="${file:%s:password}";
`, servers.FileSink, settled.Name, k.Output, s.Kafka.SASLAddresses[0], u.Login, s.Save(u.Login+".properties", "password="+u.Password)))
	}
	const doomed = "onRemove: delete\n"
	service := []scenario.File{
		sinkAs(archive, billing), billing.Credential(doomed),
		subject.Definition(doomed), subject.Avro(`{"type": "record", "name": "Settled", "fields": []}`),
		billing.Definition(doomed + "acls:\n  - {topic: " + settled.Name + ", operations: [read, write]}\n  - {group: connect-" + archive.Name + ", operations: [read]}\n"),
		settled.Definition(doomed + "partitions: 1\n"),
	}
	s.Deploy(s.Topic("bystander").Definition("partitions: 1\n"))
	pull := s.OpenPull("billing", service...)
	s.Sync("--log-level", "debug").ExpectNoBrokerWrites()
	if plan := strings.Join(pull.Comments(), "\n"); !containsAll(plan, []string{"5 to add", archive.Name, subject.Name, "Credential"}) {
		t.Errorf("the pull request's plan is:\n%s", plan)
	}

	pull.Merge("merge")
	var ready, refusing atomic.Bool
	connect.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost && r.URL.Path == "/connectors" {
			ready.Store(settled.Live().Exists && len(billing.Can(settled)) > 0 && subject.Latest().Version == 1)
		} else if r.Method == http.MethodDelete && refusing.Load() {
			http.Error(w, "", http.StatusForbidden)
			return true
		}
		return false
	})
	s.Sync("--log-level", "debug").ExpectSummary(scenario.Summary{Add: 5, InSync: 1})
	if !ready.Load() {
		t.Error("the connector was created before its topic, its user or its schema")
	}
	billing.Produce(settled, "the first payment")
	archive.AwaitOutput("the first payment")
	s.Sync().ExpectSummary(scenario.Summary{InSync: 6}).ExpectNoWrites()

	// A connector waits for a user whose file is missing.
	audit, copier := s.User("audit").Invent(), connect.Connector("copier")
	waiting := []scenario.File{sinkAs(copier, audit), audit.Credential("")}
	s.Repo.Commit(waiting...)
	expectRow(t, s.SyncFailing(), "Connector", copier.Name, "pending", "create", "waiting for Credential "+audit.Name)
	if copier.Config() != nil {
		t.Error("the connector was created without its user")
	}
	s.Repo.RemoveFrom("main", pathsOf(waiting)...)

	// Secrets that are set by hand become pull requests, and are undone by closing those.
	hand, planted := s.User("billing").Register(), s.User("nobody").Invent().Password
	archive.Do(http.MethodPatch, "/config", map[string]string{"store.password": planted})
	run := s.Run("--log-level", "debug")
	awaitOpen(t, s, run, 2)
	var pages []string
	for _, path := range []string{
		"/resources/prod/Credential/" + billing.Name, "/api/v1/resources/prod/Credential/" + billing.Name,
		"/resources/prod/Connector/" + archive.Name, "/api/v1/resources/prod/Connector/" + archive.Name, "/", "/metrics",
	} {
		run.Await(path+" to show the drift", func() bool {
			_, page := get(t, run, path, nil)
			pages = append(pages, page)
			return strings.Contains(page, "drifted")
		})
	}
	run.Stop()
	s.ConfigureCluster("include", []string{s.ID + "-*", billing.Name})
	s.Exec("export", "--dir", s.Repo.Dir+"/exported")
	s.Repo.CommitTo("exported")
	if exported := strings.Join(s.Repo.Changes("exported"), "\n"); !containsAll(exported, []string{"kind: Credential", "version: 1", "kind: Connector"}) {
		t.Errorf("the export is:\n%s", exported)
	}
	for _, drift := range s.ExpectOpen(2) {
		drift.Close()
	}
	s.Sync("--log-level", "debug")
	billing.ExpectSignIn(true)
	s.Exec("history")

	// Nothing that the connector needs goes while it cannot.
	refusing.Store(true)
	s.Repo.RemoveFrom("main", pathsOf(service)...)
	r := s.SyncFailing().ExpectNoBrokerWrites()
	expectRow(t, r, "Schema", subject.Name, "in-sync", "release", "deletes only for good") // as this Apicurio does
	for kind, name := range map[string]string{"Topic": settled.Name, "Principal": billing.Name, "Credential": billing.Name} {
		expectRow(t, r, kind, name, "pending", "delete", "waiting for Connector "+archive.Name)
	}
	refusing.Store(false)
	s.Sync().ExpectSummary(scenario.Summary{Destroy: 4, InSync: 1})
	settled.ExpectAbsent()
	billing.ExpectHoldings()
	billing.ExpectSignIn(false)
	if config := archive.Config(); config != nil {
		t.Errorf("the connector is still there: %v", config)
	}
	s.ExpectUnpublished([]string{billing.Password, hand.Password, audit.Password, self.Password, planted}, pages...)
}

func pathsOf(files []scenario.File) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}
