package integration

import (
	"net/http"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func (u pulsarUser) operatorFiles() []scenario.File {
	custom := func(kind, spec string) scenario.File {
		return u.file(kind+".yaml", "apiVersion: resource.streamnative.io/v1alpha1\nkind: "+kind+"\nmetadata:\n  name: example\nspec:\n"+
			"  connectionRef:\n    name: connection\n  lifecyclePolicy: CleanUpAfterDeletion\n"+spec)
	}
	return []scenario.File{
		custom("PulsarTenant", "  name: acme\n  adminRoles: [admin, ops]\n"),
		custom("PulsarNamespace", "  name: acme/orders\n  messageTTL: 6h # agreed\n  backlogQuotaLimitSize: 10Gi\n  backlogQuotaLimitTime: 24h\n"),
		custom("PulsarTopic", "  name: "+acmeTopic+"\n  inactiveTopicPolicies: {deleteWhileInactive: false}\n"),
	}
}

func TestPulsarOperatorFilesFromCreationToDeletion(t *testing.T) {
	u := newPulsarUser(t, scenario.WithoutForge)
	u.set("onDrift", "revert")
	files := u.operatorFiles()
	u.Repo.Commit(files...)
	u.Sync().ExpectSummary(scenario.Summary{Add: 3})
	u.expectAnswer("tenants/acme", `"admin"`, `"ops"`)
	u.expectAnswer(namespacePath, `"message_ttl_in_seconds":21600`, `"limitSize":10737418240`, `"limitTime":86400`, "producer_request_hold")
	u.expectAnswer(topicPath+"/inactiveTopicPolicies", `"deleteWhileInactive":false`)
	u.expectIdle(3)

	u.pulsar.Do(http.MethodPost, namespacePath+"/messageTTL", "43200")
	r := u.Sync()
	u.expect(r, acmeNamespace, "in-sync", "restore", "")
	u.expectWrites("POST " + namespacePath + "/messageTTL")
	u.expectAnswer(namespacePath+"/messageTTL", "21600")
	if !strings.Contains(r.Stderr, "43200") || !strings.Contains(r.Stderr, "revert") {
		t.Errorf("the log does not tell of the revert:\n%s", r.Stderr)
	}

	u.pulsar.Do(http.MethodDelete, topicPath, "")
	u.expect(u.Sync(), acmeTopic, "in-sync", "restore", "")
	u.expectWrites("PUT "+topicPath, "POST "+topicPath+"/inactiveTopicPolicies")
	u.expectIdle(3)

	u.Repo.RemoveFrom("main", files[0].Path, files[1].Path, files[2].Path)
	u.SyncFailing()
	u.expectWrites()
	u.Sync("--allow-deletes", "3").ExpectSummary(scenario.Summary{Destroy: 3})
	u.expectWrites("DELETE "+topicPath, "DELETE "+namespacePath, "DELETE tenants/acme")
}

func TestPulsarDriftIsProposedBesideKafka(t *testing.T) {
	u := newPulsarUser(t)
	orders := u.Topic("orders")
	u.Deploy(append(u.operatorFiles(), orders.Definition(weekly))...)
	u.pulsar.Requests()

	u.pulsar.Do(http.MethodPost, namespacePath+"/messageTTL", "43200")
	u.expect(u.Sync().Expect(orders, "in-sync", "none"), acmeNamespace, "drifted", "none", "")
	pr := u.OnlyOpen()
	pr.ExpectChanges("-  messageTTL: 6h # agreed", "+  messageTTL: 12h # agreed")
	pr.Merge("merge")
	u.Sync().ExpectSummary(scenario.Summary{InSync: 4})
	u.expectWrites()
}
