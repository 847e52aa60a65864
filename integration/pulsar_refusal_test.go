package integration

import (
	"fmt"
	"net/http"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestPulsarPlanForeseesWhatPulsarRefuses(t *testing.T) {
	u := withNamespaceByHand(t)
	cases := []struct {
		namespace, topic string // the topic is judged, if there is one
		refusal          string
	}{
		{namespace: "retentionSize: 10Mi, backlogQuotaLimitSize: 10Mi", refusal: "below retentionSize"},
		{namespace: "retentionSize: 10Mi, backlogQuotaLimitSize: 9Mi"},
		{namespace: "retentionTime: 1h, backlogQuotaLimitTime: 2h"},
		{namespace: "retentionTime: 0, retentionSize: 1Gi", refusal: "both"},
		{namespace: "persistencePolicies: {bookkeeperEnsemble: 1, bookkeeperWriteQuorum: 2, bookkeeperAckQuorum: 1}", refusal: "bookkeeperWriteQuorum"},
		{namespace: "topicAutoCreationConfig: {allow: true, partitions: 2}", refusal: "type is partitioned"},
		{namespace: "topicAutoCreationConfig: {allow: true, type: partitioned}", refusal: "type is partitioned"},
		{topic: "retentionTime: 1h, backlogQuotaLimitTime: 2h", refusal: "below retentionTime"},
		{namespace: "retentionSize: 10Mi", topic: "backlogQuotaLimitSize: 20Mi", refusal: "below retentionSize"},
		{namespace: "backlogQuotaLimitSize: 20Mi", topic: "retentionSize: 10Mi", refusal: "below retentionSize"},
		{namespace: "retentionSize: 10Mi", topic: "retentionSize: 30Mi, backlogQuotaLimitSize: 20Mi"},
	}
	var files []scenario.File
	judged := make([]string, len(cases))
	for i, c := range cases {
		judged[i] = fmt.Sprint("acme/n", i)
		files = append(files, u.native("PulsarNamespace", judged[i], "config: {"+c.namespace+"}"))
		if c.topic != "" {
			judged[i] = fmt.Sprintf("persistent://acme/n%d/t%[1]d", i)
			files = append(files, u.native("PulsarTopic", judged[i], "partitions: 1\nconfig: {"+c.topic+"}"))
		}
	}
	u.Repo.Commit(files...)

	planned := u.Report(1, "plan")
	u.expectWrites()
	synced := u.SyncFailing()

	for i, c := range cases {
		if c.refusal == "" {
			u.expect(planned, judged[i], "pending", "create", "")
			u.expect(synced, judged[i], "in-sync", "create", "")
		} else {
			u.expect(planned, judged[i], "failed", "create", c.refusal)
			u.expect(synced, judged[i], "failed", "create", "HTTP 4")
		}
	}
}

func TestPulsarPlanCountsOnItsOwnCreationsAndDeletions(t *testing.T) {
	u := newPulsarUser(t, scenario.WithoutForge)
	const deletable = "onRemove: delete"
	files := []scenario.File{u.native("PulsarNamespace", acmeNamespace, deletable), u.native("PulsarTopic", acmeTopic, deletable+"\npartitions: 1")}
	u.Repo.Commit(append(files, u.native("PulsarTenant", "acme", ""))...)
	u.Report(0, "plan").ExpectSummary(scenario.Summary{Add: 3})
	u.Sync()

	u.Repo.RemoveFrom("main", files[0].Path, files[1].Path)
	u.Report(0, "plan").ExpectSummary(scenario.Summary{Destroy: 2, InSync: 1})
}

func TestPulsarRefusalHoldsBackOnlyWhatRestsOnIt(t *testing.T) {
	u := withNamespaceByHand(t)
	define := func(config string) {
		u.Repo.Commit(u.native("PulsarTopic", acmeTopic, "partitions: 1\nconfig: {"+config+"}"))
	}
	define("retentionSize: 10Mi")
	u.Sync()

	define("retentionSize: 10Mi, backlogQuotaLimitSize: 20Mi, backlogQuotaLimitTime: 1h, messageTTL: 2h")
	u.expect(u.Report(1, "plan"), acmeTopic, "failed", "update", "below retentionSize")
	u.expect(u.SyncFailing(), acmeTopic, "failed", "update", "HTTP 412")
	u.expectAnswer(topicPath+"/messageTTL", "7200")
	u.expectAnswer(topicPath+"/backlogQuotaMap", `"limitTime":3600`)

	// What expires sooner was to be retained, in a size that the namespace's quota rules out.
	u.pulsar.Do(http.MethodPost, namespacePath+"/backlogQuota", `{"limitSize":104857600,"policy":"producer_exception"}`)
	define("retentionSize: 50Mi, backlogQuotaLimitTime: 1h, messageTTL: 1h, maxProducers: 3")
	u.expect(u.SyncFailing(), acmeTopic, "failed", "update", "messageTTL is held back")
	u.expect(u.SyncFailing(), acmeTopic, "failed", "none", "HTTP 412")
	u.expectAnswer(topicPath+"/messageTTL", "7200")
	u.expectAnswer(topicPath+"/maxProducers", "3")
}
