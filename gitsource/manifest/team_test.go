package manifest_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

const twoTeams = `kind: Team
name: payments
path: teams/payments
owns: ["payments.*", "User:payments-*", acme/payments]
---
kind: Team
name: billing
path: teams/billing
owns: ["billing.*", "User:billing*", acme/billing]
`

var onPulsar = []manifest.Cluster{{Name: "prod", Broker: resource.Pulsar}}

func TestTeamKeepsToWhatItOwns(t *testing.T) {
	const billing = "kind: Principal\nname: User:billing\nacls:\n  - "
	for text, want := range map[string]string{
		"kind: Topic\nname: billing.invoices\n":                                                                                      "",
		"kind: Topic\nname: payments.settled\n":                                                                                      "x.yaml:1: Topic payments.settled is in the folder of team billing, and belongs to team payments",
		"kind: Topic\nname: orders\n":                                                                                                "belongs to the platform",
		"kind: Principal\nname: User:payments-api\n":                                                                                 "belongs to team payments",
		"kind: Principal\nname: 'User:*'\n":                                                                                          "belongs to the platform",
		"kind: BrokerConfig\nconfig: {num.partitions: 2}\n":                                                                          "belongs to the platform",
		"kind: Team\nname: all\npath: teams\nowns: ['*']\n":                                                                          "Team all is defined in the folder of team billing",
		billing + "{topic: billing., pattern: prefixed, operations: [all]}\n":                                                        "",
		billing + "{group: billing.app, operations: [read]}\n":                                                                       "",
		billing + "{topic: payments.settled, operations: [read], permission: deny}\n":                                                "",
		billing + "{topic: payments.settled, operations: [read]}\n":                                                                  "x.yaml:4: team billing cannot give User:billing the ACL",
		billing + "{topic: '*', operations: [read]}\n":                                                                               "belongs to team payments",
		billing + "{topic: bill, pattern: prefixed, operations: [read]}\n":                                                           "belongs to the platform",
		billing + "{group: payments.api, operations: [read]}\n":                                                                      "belongs to team payments",
		billing + "{cluster: true, operations: [alter]}\n":                                                                           "belongs to the platform",
		"kind: Principal\nname: User:billing\nprofile: p\n---\nkind: Profile\nname: p\nacls: [{topic: '*', operations: [read]}]\n":   "belongs to team payments",
		"apiVersion: kafka.strimzi.io/v1beta2\nkind: KafkaTopic\nmetadata: {name: billing.x}\nspec: {topicName: payments.settled}\n": "belongs to team payments",
		"kind: Profile\nname: standard\nconfig: {retention.ms: 1d}\n":                                                                "defined twice",
		"kind: Rule\nname: none\nrequire: 'false'\n":                                                                                 "",
		"kind: Team\nname: design\nmembers: [a]\n":                                                                                   "",
	} {
		repo := files{"teams.yaml": twoTeams, "teams/billing/x.yaml": text, "profile.yaml": "kind: Profile\nname: standard\nconfig: {retention.ms: 7d}\n",
			"teams/payments/settled.yaml": "kind: Topic\nname: payments.settled\nprofile: standard\n"}
		catalog := repo.load(t, prod)
		if got := listed(catalog.Report().Problems); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s\ngave %q, want %q", text, got, want)
		}
		if def := catalog.For("prod").Definitions[topic("payments.settled")]; def == nil || def.Team != "payments" || def.Fields["config.retention.ms"] != "604800000" {
			t.Errorf("%s\nleft the other team with %+v", text, def)
		}
		if offline, err := manifest.Check(repo.tree()); err != nil || !strings.Contains(listed(offline.Problems), want) {
			t.Errorf("%s\nwith no configuration gave %q, %v", text, listed(offline.Problems), err)
		}
	}
}

func TestOwningANamespaceOwnsItsTopics(t *testing.T) {
	for text, valid := range map[string]bool{
		"kind: PulsarTopic\nname: acme/billing/invoices\n": true,
		"kind: PulsarNamespace\nname: acme/billing\n":      true,
		"kind: PulsarTopic\nname: acme/payments/settled\n": false,
		"kind: PulsarTenant\nname: acme\nadminRoles: b\n":  false,
	} {
		if problems := (files{"teams.yaml": twoTeams, "teams/billing/x.yaml": text}).load(t, onPulsar).Problems(); (len(problems) == 0) != valid {
			t.Errorf("%s\ngave %v", text, problems)
		}
	}
}

func TestFaultyTeamsOpenNoFolder(t *testing.T) {
	for teams, want := range map[string]string{
		strings.Replace(twoTeams, `"billing.*"`, `"*.settled"`, 1):   "Team billing and team payments, at teams.yaml:1, own some of the same names",
		strings.Replace(twoTeams, "teams/billing", "teams", 1):       "share a folder",
		twoTeams + "budget: {topic: 1}\n":                            "Did you mean topics?",
		strings.Replace(twoTeams, "path: teams/billing", "path:", 1): "path has no value",
		twoTeams + "reviewers: [\n":                                  "not valid YAML",
	} {
		catalog := files{"teams.yaml": teams, "teams/billing/x.yaml": "kind: Topic\nname: payments.settled\n"}.load(t, prod)
		// A rule that is invalid holds every write.
		if set := catalog.For("prod"); len(set.Definitions) > 0 && len(set.Rules) == 0 || !strings.Contains(listed(catalog.Problems()), want) {
			t.Errorf("%s\ngave %s and %v", teams, listed(catalog.Problems()), set.Definitions)
		}
	}
}

func TestLosingAGrantEditsTheOwnersList(t *testing.T) {
	read, describe := resource.GrantField("read", "orders"), resource.GrantField("describe", "orders")
	repo := files{"a.yaml": orders + "readers: [User:audit, User:billing] # agreed\n"}
	if def := repo.load(t, prod).For("prod").Definitions[billingKey]; def == nil || !def.Partial || !slices.Equal(def.Granted, []string{describe, read}) {
		t.Fatalf("the reader's definition is %+v", def)
	}
	for _, c := range []struct {
		clusters []manifest.Cluster
		lost     resource.Values
		want     string
	}{
		{prod, resource.Values{read: {}}, orders + "readers: [User:audit] # agreed\n"},
		{prod, resource.Values{read: {}, describe: {}}, orders + "readers: [User:audit] # agreed\n"},
		{both, resource.Values{read: {}}, repo["a.yaml"] + "overrides:\n  prod:\n    readers: [\"User:audit\"]\n"},
		{prod, resource.Values{describe: {}}, ""},
	} {
		if edited, err := repo.load(t, c.clusters).Edit("prod", billingKey, c.lost); string(edited["a.yaml"]) != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%v: got %q, %v", c.lost, edited, err)
		}
	}
}

func TestNewFilesGoWhereTheyBelong(t *testing.T) {
	repo := files{"teams.yaml": twoTeams, "core/orders.yaml": orders, "logs/zebra.yaml": "kind: Topic\nname: zebra\n"}
	wide := resource.Definition{Key: billingKey, Fields: resource.Fields{resource.GrantField("read", "orders"): resource.ACLPresent}}
	defs := []resource.Definition{{Key: topic("payments.new")}, {Key: topic("orders2")}, wide}
	for layout, want := range map[string][]string{
		"":                         {"User-billing.yaml", "core/orders2.yaml", "teams/payments/payments.new.yaml"},
		"teams/{team}/{name}.yaml": {"User-billing.yaml", "teams/orders2.yaml", "teams/payments/payments.new.yaml"},
		"{kind}/{team}-{name}.yml": {"principal/billing-User-billing.yml", "topic/orders2.yml", "topic/payments-payments.new.yml"},
	} {
		clusters := []manifest.Cluster{{Name: "prod", Broker: resource.Kafka, Layout: layout}}
		added, err := repo.load(t, clusters).Add("prod", defs)
		if got := slices.Sorted(maps.Keys(added)); err != nil || !slices.Equal(got, want) || len(repo.with(added).load(t, clusters).Problems()) > 0 {
			t.Errorf("%q: got %q, %v", layout, got, err)
		}
	}
}

func TestTopicOfAnotherClusterIsExtended(t *testing.T) {
	const staged = "kind: Topic\nname: orders\nclusters: [staging]\nonRemove: delete\nreaders: [User:billing]\npartitions: 1\nconfig: {retention.ms: 1d, segment.ms: 1h}\n"
	live := resource.Definition{Key: ordersKey, Fields: resource.Fields{"partitions": "6", "config.retention.ms": "86400000"}}
	repo := files{"a.yaml": staged}
	added, err := repo.load(t, both).Add("prod", []resource.Definition{live})
	after := repo.with(added).load(t, both)
	if def := after.For("prod").Definitions[ordersKey]; err != nil || len(added) != 1 || added["a.yaml"] == nil || !maps.Equal(def.Fields, live.Fields) || def.DeleteOnRemove || len(after.For("prod").Definitions) != 1 {
		t.Errorf("got %q, %v", added, err)
	}
	if len(after.For("staging").Definitions) != 2 || strings.Count(string(added["a.yaml"]), "retention.ms") != 1 {
		t.Errorf("got %s", added["a.yaml"])
	}
}

func TestProfilesAreDrawnWithNoChangeOfMeaning(t *testing.T) {
	var defs []resource.Definition
	for i, name := range strings.Split("abcdefghi", "") {
		fields := resource.Fields{"partitions": strconv.Itoa(i + 1), "replicationFactor": "3", "config.retention.ms": "604800000", "config.min.insync.replicas": "2"}
		if i%2 == 0 {
			fields = resource.Fields{"partitions": "1", "replicationFactor": "3", "config.cleanup.policy": "compact", "config.segment.ms": strconv.Itoa(1000 * (1 + i/8))}
		}
		defs = append(defs, resource.Definition{Key: topic(name), Fields: fields})
	}
	added, err := files{}.load(t, prod).AddWithProfiles("prod", defs)
	if err != nil || added["profiles/kept-7d.yaml"] == nil || added["profiles/compacted.yaml"] == nil || len(added) != len(defs)+2 {
		t.Fatalf("got %q, %v", added, err)
	}
	catalog := files{}.with(added).load(t, prod)
	for _, def := range defs {
		if got := fieldsOf(t, catalog, "prod", def.Name); !maps.Equal(got, def.Fields) {
			t.Errorf("%s has %v", def.Name, got)
		}
	}
}

func TestProfileTakesOverrides(t *testing.T) {
	const profile = "kind: Profile\nname: p\nconfig: {retention.ms: 7d, segment.ms: 1d}\noverrides:\n  staging:\n    config: {retention.ms: 1d, segment.ms: null}\n"
	repo := files{"p.yaml": profile, "a.yaml": orders + "profile: p\n", "b.yaml": "kind: Topic\nname: b\nprofile: p\n"}
	catalog := repo.load(t, both)
	if got := fieldsOf(t, catalog, "staging", "orders"); !maps.Equal(got, resource.Fields{"config.retention.ms": "86400000"}) || len(fieldsOf(t, catalog, "prod", "orders")) != 2 {
		t.Errorf("staging has %v", got)
	}
	edited, _, err := catalog.EditAll("staging", []resource.Key{ordersKey, topic("b")}, values(fortnight))
	if want := strings.Replace(profile, "retention.ms: 1d", "retention.ms: 14d", 1); string(edited["p.yaml"]) != want || len(edited) != 1 {
		t.Errorf("got %q, %v", edited, err)
	}
}
