package pulsar

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"topicsync/provider"
	"topicsync/provider/pulsar/internal/contents"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

type tree = map[string]any

func TestCutOf(t *testing.T) {
	const never, none = contents.Unlimited, "delete_when_no_subscriptions"
	open := contents.Harmless.Read
	stock := resource.Fields{
		messageTTL: "0", retentionTime: "0", retentionSize: "0", deletesIdle: "true", idleMode: none,
		quotaSize: "-1", quotaTime: "-1", quotaPolicy: "producer_request_hold", quotaTimePolicy: "producer_request_hold",
	}
	for _, c := range []struct {
		name                       string
		own, inherited, overriding resource.Fields
		field, value               string
		want                       contents.Cut
	}{
		{"TTL", nil, stock, nil, messageTTL, "60", contents.Cut{Read: open, Unread: contents.Limit{Age: 60_000, Size: never}}},
		{"TTL, overridden", nil, stock, resource.Fields{messageTTL: "0"}, messageTTL, "60", contents.Harmless},
		{"TTL, reset to what is not known", resource.Fields{messageTTL: "0"}, nil, nil, messageTTL, "", contents.Cut{Read: open, Unread: contents.Limit{Size: never}}},
		{"retention takes its filler, not what is inherited", nil, stock, nil, retentionTime, "2", contents.Cut{Read: contents.Limit{Age: 120_000, Size: never}, Unread: open}},
		{"retention, reset with its filler", resource.Fields{retentionTime: "2", retentionSize: "-1"}, stock, nil, retentionTime, "", contents.Cut{Unread: open}},
		{"retention, overridden", nil, stock, resource.Fields{retentionSize: "5"}, retentionTime, "2", contents.Harmless},
		{"a quota that holds producers", nil, stock, nil, quotaSize, "9", contents.Harmless},
		{"a quota under a policy that is not known", nil, resource.Fields{quotaTime: "-1"}, nil, quotaSize, "9", contents.Cut{Read: open, Unread: contents.Limit{Age: never, Size: 9}}},
		{"quotas begin to evict", resource.Fields{quotaSize: "9", quotaTime: "5"}, stock, nil, quotaPolicy, resource.Evicts, contents.Cut{Read: open, Unread: contents.Limit{Age: 5000, Size: 9}}},
		{"one quota of two is overridden", resource.Fields{quotaSize: "9", quotaTime: "5"}, stock, resource.Fields{quotaTime: "-1"}, quotaPolicy, resource.Evicts, contents.Cut{Read: open, Unread: contents.Limit{Age: never, Size: 9}}},
		{"idle topics go", nil, stock, nil, deletesIdle, "true", contents.Cut{Read: open, Unread: open, Unsubscribed: true}},
		{"subscriptions expire", nil, stock, nil, subscriptionExpiry, "5", contents.Cut{Read: open, Unread: open, Abandoned: true}},
	} {
		before := resource.Live{Fields: c.own, Inherited: c.inherited, Implied: implied(topicPolicies, c.own, c.inherited, nil)}
		set := resource.Values{c.field: {Text: c.value, IsSet: c.value != ""}}
		if got := cutOf(provider.Stake{Change: provider.Change{Set: set, Before: before}, Discarding: set.Names()}, c.overriding); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

// batched gives topic 0 ten batches of a hundred messages, an hour old, which billing has not read.
func batched(t *testing.T) (*stub, *Provider) {
	s, p, _ := start(t, 1)
	path, written := pathOf(topicKey(0)), time.Now().Add(-time.Hour).UnixMilli()
	s.answers.Store(path+"/inactiveTopicPolicies", tree{"deleteWhileInactive": false})
	s.answers.Store(path+"/stats", tree{"storageSize": 5000, "backlogSize": 5000, "topicCreationTimeStamp": written, "subscriptions": tree{
		"billing":   tree{"msgBacklog": 10, "earliestMsgPublishTimeInBacklog": written, "isDurable": true},
		"console-1": tree{"msgBacklog": 10, "earliestMsgPublishTimeInBacklog": written},
		"reading":   tree{"consumers": []tree{{}}},
	}})
	s.answers.Store(path+"/subscription/billing/analyzeBacklog", tree{"entries": 10, "messages": 1000})
	return s, p
}

func expectImpact(t *testing.T, p *Provider, key resource.Key, field, value string, want *impact.Impact) {
	t.Helper()
	stake := provider.Stake{Change: provider.Change{Key: key, Set: resource.Values{field: resource.Of(value)}}, Discarding: []string{field}}
	got := p.Assess(t.Context(), []provider.Stake{stake}, []string{"console-*"})[0]
	if got != nil && want != nil && want.Unknown != "" && strings.Contains(got.Unknown, want.Unknown) {
		got.Unknown = want.Unknown
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(impact.Impact{}, "AsOf")); diff != "" {
		t.Errorf("%s=%s (-want +got):\n%s", field, value, diff)
	}
}

func TestImpactCountsMessagesAndNotBatches(t *testing.T) {
	s, p := batched(t)
	all, size, billing := new(int64(1000)), new(int64(5000)), impact.Group{Name: "billing", Unread: 1000}
	nothing := &impact.Impact{Messages: new(int64), Bytes: new(int64)}
	expectImpact(t, p, topicKey(0), resource.Exists, "false", &impact.Impact{Messages: all, Bytes: size, Groups: []impact.Group{billing, {Name: "reading", Active: true}}})
	expectImpact(t, p, topicKey(0), messageTTL, "60", &impact.Impact{Messages: all, Bytes: size, Groups: []impact.Group{billing}})
	expectImpact(t, p, topicKey(0), messageTTL, "7200", nothing)
	expectImpact(t, p, topicKey(0), retentionTime, "0", nothing)
	expectImpact(t, p, topicKey(0), deletesIdle, "true", nothing)

	for _, answer := range []any{tree{"messages": 500, "aborted": true}, status(http.StatusForbidden), nil} {
		s.answers.Store(pathOf(topicKey(0))+"/subscription/billing/analyzeBacklog", answer)
		expectImpact(t, p, topicKey(0), messageTTL, "60", &impact.Impact{Bytes: size, Groups: []impact.Group{{Name: "billing", Unread: 10}}, Unknown: "are of batches"})
	}
	if s.writes.Load() > 0 {
		t.Errorf("it sent %d writes", s.writes.Load())
	}
}

func TestImpactOfANamespace(t *testing.T) {
	s, p := batched(t)
	namespace := parentOf(topicKey(0))
	expectImpact(t, p, namespace, subscriptionExpiry, "5", &impact.Impact{
		Messages: new(int64(1000)), Bytes: new(int64(5000)), Groups: []impact.Group{{Name: "billing", Unread: 1000}},
		Topics: []impact.Topic{{Name: topicKey(0).Name, Messages: 1000}},
	})
	expectImpact(t, p, namespace, replication, "here", &impact.Impact{Unknown: "deletes its copies", Uncertain: true})
	expectImpact(t, p, namespace, resource.Exists, "false", nil)

	s.answers.Store(pathOf(topicKey(0))+"/stats", status(http.StatusInternalServerError))
	expectImpact(t, p, namespace, messageTTL, "60", &impact.Impact{Unknown: "HTTP 500", Uncertain: true})
	expectImpact(t, p, namespace, retentionTime, "0", &impact.Impact{Unknown: "HTTP 500"})
}

func TestStatisticsAreReadOnlyOfATopicThatWouldStay(t *testing.T) {
	open, closed, billing := []tree{{}}, []tree{{"entries": 3}, {}}, tree{"billing": tree{}}
	for _, c := range []struct {
		name, mode        string
		ledgers           []tree
		cursors           tree
		retention, expiry int
		read              bool
	}{
		{name: "subscribed", ledgers: open, cursors: billing, read: true},
		{name: "not subscribed", ledgers: closed},
		{name: "only deduplicated", ledgers: closed, cursors: tree{"pulsar.dedup": tree{}}},
		{name: "perhaps caught up", mode: "delete_when_subscriptions_caught_up", ledgers: open, cursors: billing},
		{name: "its subscription expires", ledgers: open, cursors: billing, expiry: 5},
		{name: "retained for ever", ledgers: closed, retention: -1, read: true},
		{name: "retained for ever, and perhaps empty", ledgers: open, retention: -1},
	} {
		s, p := batched(t)
		path := pathOf(topicKey(0))
		if c.mode == "" {
			c.mode = "delete_when_no_subscriptions"
		}
		s.answers.Store(path+"/inactiveTopicPolicies", tree{"deleteWhileInactive": true, "inactiveTopicDeleteMode": c.mode})
		s.answers.Store(path+"/retention", tree{"retentionTimeInMinutes": c.retention, "retentionSizeInMB": c.retention})
		s.answers.Store(path+"/internal-info", tree{"ledgers": c.ledgers, "cursors": c.cursors})
		s.answers.Store("namespaces/a/b", tree{"subscription_expiration_time_minutes": c.expiry})
		deletion := provider.Change{Key: topicKey(0), Set: resource.Values{resource.Exists: resource.Absent}}
		found, verdict := p.Assess(t.Context(), []provider.Stake{{Change: deletion}}, nil)[0], p.Check(t.Context(), []provider.Change{deletion})[0]
		if read := found.Bytes != nil; read != c.read || read == errors.Is(verdict, provider.ErrUnchecked) || found.Uncertain != (!read && c.cursors["billing"] != nil) {
			t.Errorf("%s: got %+v and %v", c.name, found, verdict)
		}
	}
}

func TestAnEmptyTopicIsIdleSinceItsLedgersLastChanged(t *testing.T) {
	s, p := batched(t)
	path, trimmed := pathOf(topicKey(0)), time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	survey := func() *impact.Use { return p.Survey(t.Context(), []resource.Key{topicKey(0)}, nil)[0] }
	if use := survey(); !strings.Contains(use.Unknown, "last write") || !use.IdleSince.IsZero() {
		t.Errorf("on a broker that gives no last write, got %+v", use)
	}
	s.answers.Store(path+"/stats", tree{"lastPublishTimeStamp": 0})
	s.answers.Store(path+"/internal-info", tree{"modificationDate": trimmed})
	if diff := cmp.Diff(&impact.Use{IdleSince: trimmed, Messages: new(int64), Bytes: new(int64)}, survey()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
