package integration

import (
	"path"
	"testing"

	"topicsync/integration/internal/scenario"
)

func beside(topic *scenario.Topic, name, content string) scenario.File {
	return scenario.File{Path: path.Join(path.Dir(topic.Path), name), Content: content}
}

func TestKustomizedTopicsAreNeitherMisreadNorRemoved(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders, carts := s.Topic("orders"), s.Topic("carts")
	strimzi := func(topic *scenario.Topic, spec string) string {
		return "apiVersion: kafka.strimzi.io/v1\nkind: KafkaTopic\nmetadata:\n  name: " + topic.Name +
			"\n  annotations: {topicsync/on-remove: delete}\nspec: " + spec + "\n"
	}
	base := strimzi(orders, "{partitions: 2, config: {retention.ms: "+days7+"}}")
	s.Repo.Commit(scenario.File{Path: orders.Path, Content: base}, beside(orders, "kustomization.yaml", "resources: ["+path.Base(orders.Path)+"]\n"))
	s.Sync().Expect(orders, "in-sync", "create")
	orders.ExpectPartitions(2)

	// The topic moves to a folder that is not read, and a patch takes its place.
	s.Repo.Commit(
		beside(orders, ".base/kustomization.yaml", "resources: [topic.yaml]\n"), beside(orders, ".base/topic.yaml", base),
		scenario.File{Path: orders.Path, Content: strimzi(orders, "{config: {segment.ms: "+days3+"}}")},
		scenario.File{Path: carts.Path, Content: strimzi(carts, "{}")},
		beside(orders, "kustomization.yaml", "namePrefix: eu-\nresources: [.base, "+path.Base(carts.Path)+"]\npatches: [{path: "+path.Base(orders.Path)+"}]\n"))
	s.SyncFailing().Expect(orders, "blocked", "none").Expect(carts, "blocked", "none").ExpectWords("kustomization.yaml").ExpectNoBrokerWrites()
	orders.ExpectConfig("retention.ms", days7)
	carts.ExpectAbsent()
}

func TestUnrelatedFilesHoldUpNoDeletion(t *testing.T) {
	s, topics := deployDeletable(t, "parcels")
	parcels := topics[0]
	s.Repo.Commit(
		beside(parcels, "dashboard.json", `{"id": null, "title": "Parcels"}`),
		beside(parcels, "service.yaml", "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Release.Name }}-web\n"),
		beside(parcels, "theirs.yaml", "apiVersion: kafka.example.org/v1\nkind: Topic\nmetadata: {name: theirs}\n"))
	s.Repo.Remove(parcels)

	s.Report(0, "plan").Expect(parcels, "pending", "delete").ExpectWords("theirs.yaml", "seems to define a topic")
	s.Sync().Expect(parcels, "in-sync", "delete")
	parcels.ExpectAbsent()
}
