package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/reconcile/resource"
)

// avro returns a record as a producer sends it. Its namespace keeps it apart from other tests',
// since Apicurio shares a text's references among all the subjects that have that text.
func avro(s *scenario.Scenario, name string, fields ...string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"namespace":%q,"fields":[%s]}`, name, s.ID, strings.Join(fields, ","))
}

const (
	idField   = `{"name":"id","type":"long"}`
	noteField = `{"name":"note","type":"string","default":""}`
	dueField  = `{"name":"due","type":"long"}`
	costField = `{"name":"cost","type":"Money"}`
)

func indented(text string) string { return resource.LaidOut(text, "    ") }

func referringTo(s *scenario.Scenario, money *scenario.Subject, more string) string {
	return "references: [{name: " + s.ID + ".Money, subject: " + money.Name + more + "}]\n"
}

// expectSchema checks a subject's "status action", and the phrases in its message.
func expectSchema(t *testing.T, r *scenario.Report, subject *scenario.Subject, want string, phrases ...string) {
	t.Helper()
	i := slices.IndexFunc(r.Resources, func(row scenario.Resource) bool { return row.Kind == "Schema" && row.Name == subject.Name })
	if i < 0 {
		t.Fatalf("the report does not list %s", subject.Name)
	}
	row := r.Resources[i]
	if row.Status+" "+row.Action != want || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(row.Message, phrase) }) {
		t.Fatalf("%s is %s %s (%s), want %s with %q", subject.Name, row.Status, row.Action, row.Message, want, phrases)
	}
}

func expectRegistryWrites(t *testing.T, r *scenario.Registry, want ...string) {
	t.Helper()
	if got := r.Writes(); !slices.Equal(got, want) {
		t.Fatalf("the registry was sent %q, want %q", got, want)
	}
}

// Those on Apicurio are long, since a first run waits two minutes for its build.
func TestSchemasFromCreationToRelease(t *testing.T) {
	s := scenario.NewLong(t, scenario.WithoutForge)
	r := s.AddRegistry()
	money, orders := r.Subject("money"), r.Subject("a-orders-value")
	s.Repo.Commit(money.Definition("compatibility: backward\nonRemove: delete\n"), money.Avro(avro(s, "Money", idField)),
		orders.Definition(referringTo(s, money, "")), orders.Avro(avro(s, "Order", costField)))
	s.Report(0, "plan").ExpectSummary(scenario.Summary{Add: 2})
	s.Sync().ExpectSummary(scenario.Summary{Add: 2})
	expectRegistryWrites(t, r, "PUT config/money", "POST subjects/money/versions", "POST subjects/a-orders-value/versions")

	// Apicurio compares bytes, and would add a version.
	s.Repo.Commit(money.Avro(indented(avro(s, "Money", idField))))
	s.Sync().ExpectSummary(scenario.Summary{InSync: 2})
	expectRegistryWrites(t, r)

	s.Repo.Commit(money.Avro(avro(s, "Money", idField, dueField)))
	expectSchema(t, s.Report(1, "plan"), money, "failed update", "incompatible under backward")
	if out := s.Exec("plan"); !strings.Contains(out.Stdout, `+      "name": "due",`) {
		t.Errorf("the plan shows no diff:\n%s", out.Stdout)
	}
	expectSchema(t, s.SyncFailing(), money, "failed update", "Incompatible artifact")
	s.SyncFailing().ExpectNoWrites()
	expectRegistryWrites(t, r, "POST subjects/money/versions")

	// What refers to a subject keeps its version until it has a new one itself.
	s.Repo.Commit(money.Avro(avro(s, "Money", idField, noteField)))
	s.Sync().ExpectSummary(scenario.Summary{Change: 1, InSync: 1})
	expectRegistryWrites(t, r, "POST subjects/money/versions")
	s.Repo.Commit(orders.Definition(referringTo(s, money, ", version: 2")))
	expectSchema(t, s.SyncFailing(), orders, "blocked none", "overlooks references")
	s.Repo.Commit(orders.Definition(referringTo(s, money, "")), orders.Avro(avro(s, "Order", costField, noteField)))
	if report, got := s.Sync(), orders.Latest(); got.Version != 2 || got.References[0].Version != 2 || len(report.Problems) > 0 {
		t.Errorf("the new version is %+v, with the problems %v", got, report.Problems)
	}
	expectRegistryWrites(t, r, "POST subjects/a-orders-value/versions")

	s.Repo.Commit(money.Avro(indented(avro(s, "Money", idField))))
	expectSchema(t, s.SyncFailing(), money, "blocked none", "Git's schema is version 1", "version 2")

	s.Repo.RemoveFrom("main", money.Path)
	expectSchema(t, s.Sync(), money, "in-sync release", "deletes only for good")
	expectRegistryWrites(t, r)
	if got := money.Latest().Version; got != 2 {
		t.Errorf("the released subject is at version %d", got)
	}
}

func TestSchemasAreExportedDiscoveredAndAdopted(t *testing.T) {
	s := scenario.NewLong(t, scenario.WithoutForge)
	s.ConfigureCluster("discover", "user")
	r := s.AddRegistry()
	money, orders, events, same, other := r.Subject("money"), r.Subject("orders-value"), r.Subject("events"), r.Subject("same"), r.Subject("other")
	money.Register(avro(s, "Money", idField))
	for _, call := range [][3]string{
		{http.MethodPut, "config/" + money.Name, `{"compatibility":"FULL"}`},
		{http.MethodPost, "subjects/" + events.Name + "/versions", `{"schemaType":"PROTOBUF","schema":"syntax = \"proto3\";\nmessage Event { int64 id = 1; }"}`},
		{http.MethodPost, "subjects/" + orders.Name + "/versions", fmt.Sprintf(`{"schema":%q,"references":[{"name":"%s.Money","subject":%q,"version":1}]}`, avro(s, "Order", costField), s.ID, money.Name)},
	} {
		_, err := r.Call(t.Context(), call[0], call[1], call[2])
		s.Must(err)
	}
	if out := s.Exec("export", "--dir", s.Repo.Dir); out.ExitCode != 0 {
		t.Fatalf("export exited %d", out.ExitCode)
	}
	s.Report(0, "plan", "--dir", s.Repo.Dir).ExpectSummary(scenario.Summary{InSync: 3})
	s.Sync()
	s.Repo.Git("fetch")
	s.Repo.Git("add", "--all")
	if diff := s.Repo.Git("diff", "--cached", "origin/"+discoveryBranch); diff != "" {
		t.Errorf("export and discovery differ:\n%s", diff)
	}
	offered := s.Repo.Git("diff", "--cached")
	for _, want := range []string{"compatibility: full", events.Name + ".proto", `+  "name": "Money",`, "subject"} {
		if !strings.Contains(offered, want) || strings.Contains(offered, "version") {
			t.Errorf("want %q and no version's number in:\n%s", want, offered)
			break
		}
	}
	s.Repo.Git("reset", "--hard")
	s.Repo.Merge(discoveryBranch)
	expectSchema(t, s.Sync(), orders, "in-sync adopt")

	same.Register(avro(s, "Same", idField))
	other.Register(avro(s, "Other", idField))
	s.Repo.Commit(same.Definition(""), same.Avro(indented(avro(s, "Same", idField))), other.Definition(""), other.Avro(avro(s, "Other", idField, noteField)))
	report := s.SyncFailing()
	expectSchema(t, report, same, "in-sync adopt")
	expectSchema(t, report, other, "blocked none", "adopt: true")
	expectRegistryWrites(t, r)
	s.Repo.Commit(other.Definition("adopt: true\n"))
	s.Sync()
	expectRegistryWrites(t, r, "POST subjects/other/versions")
}

func TestProducersSchemaBecomesAPullRequest(t *testing.T) {
	s := scenario.NewLong(t)
	r := s.AddRegistry()
	orders := r.Subject("orders-value")
	s.Repo.Commit(orders.Definition("compatibility: backward\n"), orders.Avro(indented(avro(s, "Order", idField))))
	s.Sync()

	pull := s.OpenPull("due", orders.Avro(indented(avro(s, "Order", idField, dueField))))
	s.Sync()
	expectPlan(t, pull, "failure", "incompatible under backward", `"name": "due"`)
	pull.Close()
	expectRegistryWrites(t, r, "PUT config/orders-value", "POST subjects/orders-value/versions")

	orders.Register(avro(s, "Order", idField, noteField))
	expectSchema(t, s.Sync(), orders, "drifted none")
	pull = s.OnlyOpen()
	if !strings.HasSuffix(pull.Title, "has a new version") || !strings.Contains(pull.Body, "cannot unregister the version") {
		t.Errorf("%s says:\n%s", pull, pull.Body)
	}
	pull.ExpectChanges("+        },", "+        {", `+            "name": "note",`, `+            "type": "string",`, `+            "default": ""`)
	for range 10 {
		s.Sync().ExpectNoWrites()
	}
	pull.Merge("merge")
	expectSchema(t, s.Sync(), orders, "in-sync none")

	third := avro(s, "Order", idField, noteField, `{"name":"vat","type":"int","default":0}`)
	orders.Register(third)
	s.Sync()
	pull = s.OnlyOpen()
	pull.Close()
	expectSchema(t, s.SyncFailing(), orders, "blocked none", "version 3", "messages may already use it")
	s.SyncFailing().ExpectNoWrites()
	if comments := pull.Comments(); len(comments) != 1 || !strings.Contains(comments[0], "messages may already use it") {
		t.Errorf("%s has the comments %q, want one that says why", pull, comments)
	}
	s.Repo.Commit(orders.Avro(third))
	expectSchema(t, s.Sync(), orders, "in-sync none")
	expectRegistryWrites(t, r)
}

func TestReferencedSchemaIsNotDeleted(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	r := s.UseRegistry(emulateConfluent(t, "one"))
	money, orders, kept := r.Subject("money"), r.Subject("orders-value"), r.Subject("kept")
	s.Repo.Commit(money.Definition("onRemove: delete\n"), money.Avro(avro(s, "Money", idField)),
		orders.Definition("onRemove: delete\n"+referringTo(s, money, "")), orders.Avro(avro(s, "Order", costField)),
		kept.Definition(""), kept.Avro(avro(s, "Kept", `{"name":"id","type":{"type":"long"}}`)))
	s.Sync().ExpectSummary(scenario.Summary{Add: 3})
	s.Sync().ExpectSummary(scenario.Summary{InSync: 3}).ExpectNoWrites()
	r.Writes()

	s.Repo.RemoveFrom("main", money.Path)
	expectSchema(t, s.SyncFailing(), money, "blocked none", "so it stays: "+orders.Name)
	s.Repo.RemoveFrom("main", orders.Path)
	expectSchema(t, s.Report(0, "plan"), orders, "pending delete", "The deletion is soft")
	s.Sync().ExpectSummary(scenario.Summary{Destroy: 2, InSync: 1})
	expectRegistryWrites(t, r, "DELETE subjects/orders-value", "DELETE subjects/money")
	for id := 1; id <= 3; id++ { // old messages name these
		_, err := r.Call(t.Context(), http.MethodGet, fmt.Sprint("schemas/ids/", id), "")
		s.Must(err)
	}

	topic := s.Topic("orders")
	s.Repo.Commit(topic.Definition(weekly))
	r = s.UseRegistry(emulateConfluent(t, "two"))
	s.SyncFailing().Expect(topic, "in-sync", "create").ExpectWords("schema registry's ID is two/", "--rebind")
	expectRegistryWrites(t, r)
	s.Sync("--rebind", scenario.Cluster)
	expectRegistryWrites(t, r, "POST subjects/kept/versions")
}

func TestRegistryThatIsDownOrEmptyStopsOnlySchemas(t *testing.T) {
	s := scenario.NewLong(t, scenario.WithoutForge)
	s.ConfigureCluster("maxDeletes", 1)
	r := s.AddRegistry()
	topic, orders, refunds := s.Topic("orders"), r.Subject("orders-value"), r.Subject("refunds-value")
	s.Repo.Commit(topic.Definition(weekly), orders.Definition(""), orders.Avro(avro(s, "Order", idField)), refunds.Definition(""), refunds.Avro(avro(s, "Refund", idField)))

	r.Down.Store(true)
	s.SyncFailing().Expect(topic, "in-sync", "create").ExpectWords("schema registry", "HTTP 503")
	examine(t, s, 1).expect("schema registry connection", "failed", "HTTP 503")
	if out := s.Exec("export", "--dir", t.TempDir()); !strings.Contains(out.Stdout+out.Stderr, "schema registry: what it holds is left out") {
		t.Error("export does not say that it lacks the schemas")
	}
	r.Down.Store(false)
	s.Sync().ExpectSummary(scenario.Summary{Add: 2, InSync: 1})
	examine(t, s, 0).expect("schema registry connection", "ok", "deletes only for good").expect("schema registry permissions", "ok", "can be read")

	// Apicurio has no ID, so another registry is known by all that it lacks.
	r = s.UseRegistry(emulateConfluent(t, "other"))
	s.Repo.Commit(topic.Definition(retaining("30d")))
	s.SyncFailing().Expect(topic, "in-sync", "update").ExpectWords("2 of the 2 resources", "--rebind")
	expectRegistryWrites(t, r)
	expectNoProposal(t, s)
}
