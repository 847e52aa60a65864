package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
)

// fill gives a topic, or a partition, some messages, of which the subscription billing has read the first few.
func (u pulsarUser) fill(path string, messages, read int) {
	u.t.Helper()
	for range messages {
		u.Must(u.pulsar.Produce(u.t.Context(), u.pulsar.Expand(path)))
	}
	if read > 0 {
		u.pulsar.Do(http.MethodPost, fmt.Sprint(path, "/subscription/billing/skip/", read), "")
	}
}

// holds returns how many messages a topic stores, their size, and how many billing has yet to read.
func (u pulsarUser) holds(path string) (messages, bytes, unread int64) {
	u.t.Helper()
	var internal struct{ NumberOfEntries, TotalSize int64 }
	var stats struct {
		Subscriptions map[string]struct{ MsgBacklog int64 }
	}
	u.Must(json.Unmarshal([]byte(u.pulsar.Do(http.MethodGet, path+"/internalStats", "")), &internal))
	u.Must(json.Unmarshal([]byte(u.pulsar.Do(http.MethodGet, path+"/stats?getPreciseBacklog=true", "")), &stats))
	return internal.NumberOfEntries, internal.TotalSize, stats.Subscriptions["billing"].MsgBacklog
}

func TestPulsarDiscardsNoMoreThanThePlanSaid(t *testing.T) {
	u := withNamespaceByHand(t)
	const base, weekLong = "persistent/acme/orders/", "retentionTime: 7d, retentionSize: -1"
	topic := func(name, fields string) scenario.File {
		return u.native("PulsarTopic", "persistent://acme/orders/"+name, fields)
	}
	u.Repo.Commit(u.native("PulsarNamespace", acmeNamespace, ""), topic("placed", "partitions: 2"),
		topic("archive", "config: {messageTTL: 0, "+weekLong+"}"), topic("young", "config: {messageTTL: 2h, "+weekLong+"}"))
	u.Sync()
	for _, name := range []string{"placed", "archive", "young"} {
		u.pulsar.Do(http.MethodPut, base+name+"/subscription/billing", "")
	}
	const placed, archive = base + "placed-partition-1", base + "archive"
	u.fill(placed, 6, 2)
	u.fill(archive, 5, 0)
	u.pulsar.Do(http.MethodPut, archive+"/unload", "") // which closes a ledger, and Pulsar discards only those
	u.fill(archive, 3, 6)
	u.fill(base+"young", 2, 1)
	time.Sleep(time.Second) // the shortest TTL

	u.Repo.Commit(u.native("PulsarNamespace", acmeNamespace, "config: {messageTTL: 1s}"),
		topic("archive", "config: {messageTTL: 0, retentionTime: 0, retentionSize: 0}"), topic("young", "config: {messageTTL: 1h, retentionTime: 4d, retentionSize: -1}"))
	u.pulsar.Requests()
	plan := u.Report(0, "plan")
	u.expectWrites()
	expiring := expectImpact(t, u.expect(plan, acmeNamespace, "pending", "update", ""), 6, scenario.Group{Name: "billing", Unread: 4})
	if got, want := fmt.Sprint(expiring.Topics), u.pulsar.Expand("[{"+acmeTopic+" 6}]"); got != want {
		t.Errorf("the namespace's TTL reaches %s, want %s", got, want)
	}
	trimming := expectImpact(t, u.expect(plan, "persistent://acme/orders/archive", "pending", "update", ""), 6)
	expectImpact(t, u.expect(plan, "persistent://acme/orders/young", "pending", "update", ""), 0)
	_, bytesBefore, _ := u.holds(archive)

	u.Sync()
	u.Await("the unread messages to expire", func() bool { _, _, unread := u.holds(placed); return unread == 0 })
	u.Await("the read messages to go", func() bool {
		u.pulsar.Do(http.MethodPost, archive+"/trim", "")
		messages, _, _ := u.holds(archive)
		return messages < 8
	})
	if messages, bytes, unread := u.holds(archive); 8-messages > *trimming.Messages || bytesBefore-bytes > *trimming.Bytes || unread != 2 {
		t.Errorf("the archive has %d messages of 8, %d bytes of %d and %d unread of 2, and the plan said %d bytes", messages, bytes, bytesBefore, unread, *trimming.Bytes)
	}
	if messages, _, unread := u.holds(base + "young"); messages != 2 || unread != 1 {
		t.Errorf("a topic that was to lose nothing has %d messages of 2, and %d unread of 1", messages, unread)
	}
}

func TestPulsarTopicThatWouldGoForBeingIdleIsNotLoaded(t *testing.T) {
	u := withNamespaceByHand(t)
	const subscribed = "persistent/acme/orders/subscribed"
	file := u.native("PulsarTopic", acmeTopic, "onRemove: delete")
	u.Repo.Commit(file, u.native("PulsarNamespace", acmeNamespace, ""))
	u.Sync()
	u.pulsar.Do(http.MethodPut, subscribed, "")
	u.pulsar.Do(http.MethodPut, subscribed+"/subscription/billing", "")
	u.fill(subscribed, 3, 1)
	u.pulsar.Do(http.MethodPut, topicPath+"/unload", "")
	u.pulsar.Do(http.MethodPost, namespacePath+"/inactiveTopicPolicies",
		`{"inactiveTopicDeleteMode":"delete_when_no_subscriptions","maxInactiveDurationSeconds":1,"deleteWhileInactive":true}`)
	u.Repo.RemoveFrom("main", file.Path)
	time.Sleep(time.Second) // the shortest time that unused takes
	u.pulsar.Requests()

	const why = "could make Pulsar delete it"
	if i := u.expect(u.Report(0, "plan"), acmeTopic, "pending", "delete", "").Impact; i == nil || i.Messages != nil || !strings.Contains(i.Unknown, why) {
		t.Errorf("the impact is %+v, want it unknown", i)
	}
	found := listUnused(t, u.Scenario, "--for", "1s", "--cluster", scenario.PulsarCluster)
	if got, want := fmt.Sprint(found.Topics), u.pulsar.Expand("[{persistent://acme/orders/subscribed  3 [{billing 2 false}]}]"); got != want || !strings.Contains(fmt.Sprint(found.Problems), why) {
		t.Errorf("unused gives %s and %+v, want %s and a warning", got, found.Problems, want)
	}
	requests := u.pulsar.Requests()
	if !slices.Contains(requests, "GET "+subscribed+"/stats") || slices.Contains(requests, "GET "+topicPath+"/stats") {
		t.Errorf("topicsync sent %q", requests)
	}
}
