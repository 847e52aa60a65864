package pulsar

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// stub answers GETs from a table, and with nothing otherwise. The integration tests use a real Pulsar.
type stub struct {
	answers                sync.Map
	reads, writes, deletes atomic.Int32
	stalled, refusing      atomic.Bool
}

// status is an answer that is Pulsar's own error.
type status int

func (s *stub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/analyzeBacklog") {
		s.writes.Add(1)
		if s.refusing.Load() {
			http.Error(w, `{"reason":"no"}`, http.StatusPreconditionFailed)
		} else if r.Method == http.MethodDelete {
			s.deletes.Add(1)
			s.answers.Delete(strings.TrimPrefix(r.URL.Path, "/admin/v2/"))
		}
		return
	}
	if s.reads.Add(1); s.stalled.Load() {
		<-r.Context().Done()
		return
	}
	answer, _ := s.answers.Load(strings.TrimPrefix(r.URL.Path, "/admin/v2/"))
	if code, fails := answer.(status); fails {
		http.Error(w, `{"reason":"no"}`, int(code))
		return
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func topicKey(i int) resource.Key {
	return resource.Key{Kind: topicKind, Name: fmt.Sprint("persistent://a/b/t", i)}
}

// start returns a provider that has listed so many topics, and a query that declares a TTL for each.
func start(t *testing.T, topics int) (*stub, *Provider, provider.Query) {
	return startWith(t, topics, 0)
}

func startWith(t *testing.T, topics int, timeout time.Duration) (*stub, *Provider, provider.Query) {
	s, query := &stub{}, provider.Query{}
	var names []string
	for i := range topics {
		names = append(names, topicKey(i).Name)
		query.Wanted = append(query.Wanted, provider.Want{Key: topicKey(i), Declared: resource.Fields{messageTTL: "60"}})
	}
	for path, answer := range map[string][]string{"clusters": {"here"}, "tenants": {"a"}, "namespaces/a": {"a/b"}, "persistent/a/b": names} {
		s.answers.Store(path, answer)
	}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	p, err := New(Config{Connection: Connection{URL: server.URL, Timeout: timeout}})
	if err == nil {
		_, err = p.List(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return s, p, query
}

func TestSearchForUndeclaredPoliciesIsSpread(t *testing.T) {
	const topics = 4 * wholeAtLeast
	s, p, query := start(t, topics)
	read := func() (requests, found int) {
		s.reads.Store(0)
		lives, err := p.Read(t.Context(), query)
		if err != nil {
			t.Fatal(err)
		}
		for _, live := range lives {
			if live.Fields["config.maxProducers"] == "3" {
				found++
			}
		}
		return int(s.reads.Load()), found
	}
	if requests, _ := read(); requests != 1+topics*len(topicPolicies) {
		t.Errorf("the first read sent %d requests, want one for the namespace and for each policy", requests)
	}
	for i := range topics {
		s.answers.Store(pathOf(topicKey(i))+"/maxProducers", 3)
	}
	for pass := 1; pass <= 4; pass++ {
		if requests, found := read(); requests != 1+topics+wholeAtLeast*(len(topicPolicies)-1) || found != pass*wholeAtLeast {
			t.Errorf("pass %d sent %d requests, and knows of %d policies", pass, requests, found)
		}
	}
}

func TestFailedReadIsNotAbsence(t *testing.T) {
	s, p, query := start(t, 3)
	s.answers.Store(pathOf(topicKey(0))+"/retention", status(http.StatusInternalServerError))
	s.answers.Store(pathOf(topicKey(1))+"/retention", status(http.StatusNotFound))
	lives, err := p.Read(t.Context(), query)
	if err != nil || lives[0].Unreadable == "" || lives[1].Found || lives[1].Unreadable != "" || !lives[2].Found {
		t.Errorf("got %+v, %v", lives, err)
	}
}

func TestTenantAdminSeesTheTenantsThatAreDefined(t *testing.T) {
	s, p, query := start(t, 1)
	s.answers.Store("tenants", status(http.StatusUnauthorized))
	_, errRead := p.Read(t.Context(), query)
	if inventory, err := p.List(t.Context()); errRead != nil || err != nil || !slices.Contains(inventory.Keys, topicKey(0)) {
		t.Errorf("got %v, %v, %v", inventory, errRead, err)
	}
}

func TestWritesThatWouldHurtAreNeverSent(t *testing.T) {
	namespace := resource.Key{Kind: namespaceKind, Name: "a/b"}
	for name, change := range map[string]provider.Change{
		"misspelt strategy": {Key: namespace, Set: resource.Values{"config.schemaCompatibilityStrategy": resource.Of("FUL")}},
		"misspelt action":   {Key: topicKey(0), Set: resource.Values{"permissions.billing": resource.Of("read")}},
		"misspelt policy":   {Key: namespace, Set: resource.Values{quotaPolicy: resource.Of("hold")}},
		"no local cluster":  {Key: namespace, Set: resource.Values{replication: resource.Of("there")}},
		"no partitions":     {Key: topicKey(0), Set: resource.Values{resource.Partitions: {}}},
		"public/default":    {Key: resource.Key{Kind: namespaceKind, Name: "public/default"}, Set: resource.Values{resource.Exists: resource.Absent}},
	} {
		s, p, _ := start(t, 1)
		result := p.Apply(t.Context(), []provider.Change{change}, func() error { return nil })[0]
		if len(result.Refused) != 1 || s.writes.Load() > 0 {
			t.Errorf("%s: %d writes, and %+v", name, s.writes.Load(), result)
		}
	}
}

func TestNothingIsSentWithoutTheLease(t *testing.T) {
	s, p, _ := start(t, 1)
	change := provider.Change{Key: topicKey(0), Set: resource.Values{messageTTL: resource.Of("5"), retentionTime: resource.Of("5")}}
	result := p.Apply(t.Context(), []provider.Change{change}, func() error { return errors.New("lost") })[0]
	if len(result.Failed) != 2 || s.writes.Load() > 0 {
		t.Errorf("%d writes, and %+v", s.writes.Load(), result)
	}
}

func TestAPolicySetByHandWhileItWaitedItsTurnIsNotOverwritten(t *testing.T) {
	s, p, _ := start(t, 1)
	p.freshFor = 0
	s.answers.Store(pathOf(topicKey(0))+"/messageTTL", 9)
	change := provider.Change{Key: topicKey(0), Set: resource.Values{messageTTL: resource.Of("5")}}
	result := p.Apply(t.Context(), []provider.Change{change}, func() error { return nil })[0]
	if !strings.Contains(result.Failed[messageTTL], "changed outside Git") || s.writes.Load() > 0 {
		t.Errorf("%d writes, and %+v", s.writes.Load(), result)
	}
}

func TestAFillerStaysOneWhenItsParentChangesMeanwhile(t *testing.T) {
	s, p, _ := start(t, 1)
	idle := func(seconds int) map[string]any {
		return map[string]any{"deleteWhileInactive": true, "inactiveTopicDeleteMode": "delete_when_no_subscriptions", "maxInactiveDurationSeconds": seconds}
	}
	s.answers.Store(pathOf(topicKey(0))+"/"+idlePolicy.path, idle(60))
	s.answers.Store("namespaces/a/b", map[string]any{idlePolicy.key: idle(60)})
	change := provider.Change{Key: topicKey(0), Declared: resource.Fields{}, Set: resource.Values{deletesIdle: {}}}
	change.Before = p.readOne(t.Context(), change.Key, change.Declared)

	p.freshFor = 0
	s.answers.Store("namespaces/a/b", map[string]any{idlePolicy.key: idle(3600)})
	result := p.Apply(t.Context(), []provider.Change{change}, func() error { return nil })[0]
	if s.deletes.Load() != 1 || s.writes.Load() != 1 {
		t.Errorf("%d of %d writes removed the policy: %+v", s.deletes.Load(), s.writes.Load(), result)
	}
}

func TestAClusterThatStallsEndsALongApply(t *testing.T) {
	const topics = 200
	s, p, query := startWith(t, topics, 500*time.Millisecond)
	var changes []provider.Change
	for _, want := range query.Wanted {
		changes = append(changes, provider.Change{Key: want.Key, Set: resource.Values{messageTTL: resource.Of("5")}})
	}
	p.freshFor = 0
	s.stalled.Store(true)
	s.reads.Store(0)
	results := p.Apply(t.Context(), changes, func() error { return nil })
	if reads := s.reads.Load(); reads > topics/2 || results[topics-1].Failed[messageTTL] == "" {
		t.Errorf("it sent %d reads, and ended with %+v", reads, results[topics-1])
	}
}

func TestASuggestedCommandCanBePasted(t *testing.T) {
	s, p, _ := start(t, 1)
	s.refusing.Store(true)
	change := provider.Change{Key: resource.Key{Kind: topicKind, Name: "persistent://a/b/it's $x"}, Set: resource.Values{messageTTL: resource.Of("5")}}
	result := p.Apply(t.Context(), []provider.Change{change}, func() error { return nil })[0]
	if want := `--restore 'persistent://a/b/it'\''s $x'`; !strings.HasSuffix(result.Refused[messageTTL], want) {
		t.Errorf("got %+v, want it to end in %s", result, want)
	}
}

// Up to Pulsar 4.0.6, once its idle partitions have been removed.
func TestAPartitionedTopicWhosePoliciesAreNotFoundIsStillThere(t *testing.T) {
	s, p, query := start(t, 2)
	for i, partitions := range []any{map[string]int{"partitions": 3}, status(http.StatusNotFound)} {
		query.Wanted[i].Declared[resource.Partitions] = "3"
		s.answers.Store(pathOf(topicKey(i))+"/partitions", partitions)
		for _, policy := range topicPolicies {
			s.answers.Store(pathOf(topicKey(i))+"/"+policy.path, status(http.StatusNotFound))
		}
	}
	s.answers.Store("persistent/a/b/partitioned", []string{topicKey(0).Name, topicKey(1).Name})
	if _, err := p.List(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, query.Careful = range []bool{false, true} {
		lives, err := p.Read(t.Context(), query)
		if err != nil || !lives[0].Found || lives[0].Fields[resource.Partitions] != "3" || lives[0].WhyUnread(messageTTL) == "" || lives[1].Found {
			t.Errorf("got %+v, %v", lives, err)
		}
	}
}
