package sim

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"topicsync/provider"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// plainEndpoint holds topics by name, and notes each write in a log that it shares.
type plainEndpoint struct {
	provider.Provider
	id     string
	topics map[resource.Key]bool
	down   error
	log    *[]string
}

func (e *plainEndpoint) List(context.Context) (provider.Inventory, error) {
	return provider.Inventory{ClusterID: e.id, Keys: slices.Collect(maps.Keys(e.topics))}, e.down
}

func (e *plainEndpoint) Read(_ context.Context, query provider.Query) (lives []resource.Live, _ error) {
	for _, want := range query.Wanted {
		lives = append(lives, resource.Live{Found: e.topics[want.Key]})
	}
	return lives, e.down
}

func (e *plainEndpoint) Apply(_ context.Context, changes []provider.Change, _ func() error) (results []provider.Result) {
	for _, change := range changes {
		if e.topics[change.Key] = true; change.Deletes() {
			delete(e.topics, change.Key)
		}
		*e.log = append(*e.log, change.Name)
		results = append(results, provider.Result{After: resource.Live{Found: e.topics[change.Key]}})
	}
	return results
}

func TestEachEndpointFailsAndHaltsAlone(t *testing.T) {
	w, log := emptyWorld(1), []string{}
	w.brokers = nil
	brokers := &plainEndpoint{id: "brokers-1", topics: map[resource.Key]bool{}, log: &log}
	other := &plainEndpoint{id: "other-1", topics: map[resource.Key]bool{}, log: &log}
	ofOther := func(key resource.Key) bool { return strings.HasPrefix(key.Name, "a-") }
	cluster := reconcile.Cluster{Name: "prod", Broker: resource.Kafka, Path: "topics", MaxDeletes: 5, Provider: provider.Join(
		provider.Endpoint{Serves: func(key resource.Key) bool { return !ofOther(key) }, Provider: brokers},
		provider.Endpoint{Name: "registry", Serves: ofOther, Provider: other},
	)}
	r := reconcile.New(reconcile.Config{Git: &gitClient{controller: w.controllers[0]}, BranchPrefix: prefix, Clusters: []reconcile.Cluster{cluster}, Serial: true})
	define := func(names ...string) {
		for _, name := range names {
			w.commitDefinition(name, map[string]any{"kind": "Topic", "name": name, "onRemove": "delete"})
		}
	}
	expect := func(when string, opts reconcile.Options, ofOthers, ofBrokers plan.Status, writes ...string) reconcile.Report {
		t.Helper()
		log = nil
		report := r.Sync(t.Context(), opts)
		first, last := report.Resources[0], report.Resources[len(report.Resources)-1]
		if first.Status != ofOthers || last.Status != ofBrokers || !slices.Equal(log, writes) {
			t.Fatalf("%s: got %s, %s and the writes %v, want %s, %s and %v\n%+v", when, first.Status, last.Status, log, ofOthers, ofBrokers, writes, report.Problems)
		}
		return report
	}

	define("a-1", "b-1")
	expect("at first", reconcile.Options{}, plan.InSync, plan.InSync, "b-1", "a-1")
	if header := string(w.repo.file(w.repo.tips[prefix+"/state/prod"], "record.json")); !strings.Contains(header, `"version": 2`) {
		t.Errorf("the first release would drop an endpoint's ID from %s", header)
	}

	other.down = errors.New("connection refused")
	define("a-2", "b-2")
	report := expect("with the other down", reconcile.Options{}, plan.Failed, plan.InSync, "b-2")
	if report.Clusters[0].Error != "" || report.Endpoints[0].Error != "connection refused" || !report.Interrupted || report.OK() {
		t.Errorf("it is reported as %+v and %+v", report.Clusters, report.Endpoints)
	}
	other.down, brokers.down = nil, other.down
	expect("with the brokers down", reconcile.Options{}, plan.InSync, plan.Failed, "a-2")

	brokers.down, other.id, other.topics = nil, "other-2", map[resource.Key]bool{}
	define("b-3")
	expect("with the other replaced", reconcile.Options{}, plan.Blocked, plan.InSync, "b-3")
	expect("on a rebind", reconcile.Options{Rebind: "prod"}, plan.InSync, plan.InSync, "a-1", "a-2")

	w.commit("remove", map[string][]byte{fileOf("a-1"): nil, fileOf("b-1"): nil})
	expect("on a removal", reconcile.Options{}, plan.InSync, plan.InSync, "a-1", "b-1")
}
