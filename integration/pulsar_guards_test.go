package integration

import (
	"net/http"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

const keptWhenIdle = "config: {inactiveTopicPolicies: {deleteWhileInactive: false}}"

func TestPulsarDefinitionsThatWouldHurtAreBlocked(t *testing.T) {
	u := withNamespaceByHand(t)
	u.set("adopt", true)
	u.pulsar.Do(http.MethodPut, "persistent/acme/orders/scans/partitions", "2")
	u.pulsar.Do(http.MethodPut, topicPath, "")
	u.pulsar.Do(http.MethodPut, "namespaces/acme/kept", "")
	u.Repo.Commit(
		u.native("PulsarTopic", "persistent://acme/orders/scans", ""),
		u.native("PulsarTopic", acmeTopic, "partitions: 2"),
		u.native("PulsarNamespace", acmeNamespace, "config: {replicationClusters: [elsewhere]}"),
		u.native("PulsarNamespace", "acme/new", "config: {replicationClusters: [elsewhere]}"),
		u.native("PulsarNamespace", "acme/kept", "config: {messageTTL: 1h}"),
	)
	r := u.SyncFailing()
	u.expect(r, "persistent://acme/orders/scans", "blocked", "none", "Set partitions: 2")
	u.expect(r, acmeTopic, "blocked", "none", "not partitioned")
	u.expect(r, acmeNamespace, "blocked", "none", "leaves out standalone")
	u.expect(r, "acme/new", "blocked", "none", "leaves out standalone")
	u.expect(r, "acme/kept", "blocked", "adopt", "can discard data")
	u.expectWrites()
}

func TestPulsarTopicRemovedForBeingIdleIsRecreatedWithoutReview(t *testing.T) {
	u := withNamespaceByHand(t)
	u.set("maxDeletes", 0) // so that one disappearance would halt the cluster
	u.Repo.Commit(u.native("PulsarTopic", acmeTopic, ""))
	u.Sync()
	u.pulsar.Do(http.MethodPost, namespacePath+"/inactiveTopicPolicies",
		`{"inactiveTopicDeleteMode":"delete_when_no_subscriptions","maxInactiveDurationSeconds":1,"deleteWhileInactive":true}`)
	u.Await("Pulsar to delete the topic", func() bool {
		return !strings.Contains(u.pulsar.Do(http.MethodGet, "persistent/acme/orders", ""), "placed")
	})
	u.pulsar.Do(http.MethodDelete, namespacePath+"/inactiveTopicPolicies", "")

	u.expect(u.Sync(), acmeTopic, "in-sync", "restore", "deleteWhileInactive: false")
	if branches := u.Repo.Branches("topicsync/"); len(branches) != len(u.Repo.Branches("topicsync/state/")) {
		t.Errorf("there is a review among %v", branches)
	}
}

func TestPulsarDeletionWarnsAndIsNeverForced(t *testing.T) {
	u := withNamespaceByHand(t)
	files := []scenario.File{u.native("PulsarNamespace", acmeNamespace, "onRemove: delete"), u.native("PulsarTopic", acmeTopic, "onRemove: delete")}
	u.Repo.Commit(append(files, u.native("PulsarTenant", "acme", ""))...)
	u.Sync()
	u.pulsar.Do(http.MethodPut, "persistent/acme/orders/theirs", "")
	u.pulsar.Do(http.MethodPut, topicPath+"/subscription/billing", "")
	u.Must(u.pulsar.Produce(t.Context(), u.pulsar.Expand(topicPath)))
	u.Repo.RemoveFrom("main", files[0].Path, files[1].Path)
	planned := u.Report(1, "plan")
	expectImpact(t, u.expect(planned, acmeTopic, "pending", "delete", ""), 1, scenario.Group{Name: "billing", Unread: 1})
	u.expect(planned, acmeNamespace, "failed", "delete", "still holds persistent://acme/orders/theirs,")
	u.pulsar.Requests()

	u.expect(u.SyncFailing(), acmeNamespace, "failed", "delete", "still holds persistent://acme/orders/theirs")
	u.SyncFailing()
	u.expectWrites("DELETE " + topicPath)
	u.pulsar.Do(http.MethodDelete, "persistent/acme/orders/theirs", "")
	u.Sync()
	u.expectWrites("DELETE " + namespacePath)
}

func TestPulsarTopicWaitsForItsNamespace(t *testing.T) {
	u := withNamespaceByHand(t)
	u.pulsar.Do(http.MethodDelete, namespacePath, "")
	u.Repo.Commit(u.native("PulsarTopic", acmeTopic, keptWhenIdle))
	u.expect(u.SyncFailing(), acmeTopic, "failed", "create", "PulsarNamespace acme/orders does not exist")
	u.expectWrites()
	u.pulsar.Do(http.MethodPut, namespacePath, "")
	u.expect(u.Sync(), acmeTopic, "in-sync", "create", "")
}

func TestPulsarRefusalOfOnePolicyAtCreationIsNotSentAgain(t *testing.T) {
	u := withNamespaceByHand(t)
	u.Repo.Commit(u.native("PulsarTopic", acmeTopic, "config: {messageTTL: 1h, retentionTime: 0, retentionSize: 1Gi}"))
	u.expect(u.SyncFailing(), acmeTopic, "failed", "create", "HTTP 4")
	u.expectAnswer(topicPath+"/messageTTL", "3600")
	u.pulsar.Requests()
	u.expect(u.SyncFailing().ExpectNoWrites(), acmeTopic, "failed", "none", "HTTP 4")
	u.expectWrites()

	u.Repo.Commit(u.native("PulsarTopic", acmeTopic, "config: {messageTTL: 1h, retentionSize: 5G}"))
	row := u.expect(u.Sync(), acmeTopic, "in-sync", "update", "")
	if want := (scenario.Field{Field: "config.retentionSize", Git: "4769"}); len(row.Fields) != 1 || row.Fields[0] != want {
		t.Errorf("the plan shows %+v, want %+v", row.Fields, want)
	}
	u.expectAnswer(topicPath+"/retention", `"retentionSizeInMB":4769`, `"retentionTimeInMinutes":-1`)
	u.expectIdle(1)
}

func TestPulsarDiscoveryAndExportPlanToNothing(t *testing.T) {
	u := withNamespaceByHand(t)
	u.set("discover", "user")
	const odd = "persistent/acme/orders/a%2Bb%20%C3%A9%25"
	for _, call := range [][3]string{
		{"POST", namespacePath + "/retention", `{"retentionTimeInMinutes":-1,"retentionSizeInMB":2148}`},
		{"POST", namespacePath + "/backlogQuota", `{"limitSize":1000,"policy":"producer_exception"}`},
		{"POST", namespacePath + "/backlogQuota?backlogQuotaType=message_age", `{"limitTime":60,"policy":"consumer_backlog_eviction"}`},
		{"POST", namespacePath + "/permissions/billing", `["consume"]`},
		{"PUT", topicPath + "/partitions", "3"},
		{"POST", topicPath + "/permissions/billing", `["produce"]`},
		{"POST", topicPath + "/dispatchRate", `{"dispatchThrottlingRateInMsg":5}`},
		{"PUT", odd, ""},
		{"POST", odd + "/permissions/a.b@example.com", `["produce"]`},
		{"POST", odd + "/messageTTL?messageTTL=0", ""},
	} {
		u.pulsar.Do(call[0], call[1], call[2])
	}
	dir := t.TempDir()
	if out := u.Exec("export", "--cluster", scenario.PulsarCluster, "--dir", dir); out.ExitCode != 0 {
		t.Fatal(out.Stderr)
	}
	u.Report(0, "plan", "--dir", dir).ExpectSummary(scenario.Summary{InSync: 4})

	u.Sync()
	const branch = "topicsync/discover/" + scenario.PulsarCluster
	offered := strings.Join(u.Repo.Changes(branch), "\n")
	if strings.Contains(offered, "-partition-") || !strings.Contains(offered, "a.b@example.com") || !strings.Contains(offered, "a+b é%") {
		t.Errorf("the discovery offers:\n%s", offered)
	}
	u.Repo.Merge(branch)
	u.Sync().ExpectSummary(scenario.Summary{InSync: 4})
	u.expectWrites()
	u.expectIdle(4)
}

func TestPulsarTurnsDownAWrongToken(t *testing.T) {
	u := newPulsarUser(t, scenario.WithoutForge)
	u.set("pulsar.token", "not-the-token")
	u.Repo.Commit(u.native("PulsarTenant", "acme", ""))
	if r := u.SyncFailing(); !strings.Contains(r.Stdout, "Check pulsar.token") || strings.Contains(r.Stdout+r.Stderr, "not-the-token") {
		t.Errorf("it said: %s", r.Stdout)
	}
}
