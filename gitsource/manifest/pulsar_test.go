package manifest_test

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

var (
	events       = []manifest.Cluster{{Name: "events", Broker: resource.Pulsar}}
	namespaceKey = resource.Key{Kind: "PulsarNamespace", Name: "acme/orders"}
	placedKey    = resource.Key{Kind: "PulsarTopic", Name: "persistent://acme/orders/placed"}
	namespaceCR  = operator("PulsarNamespace") + "  name: acme/orders\n"
	topicCR      = operator("PulsarTopic") + "  name: acme/orders/placed\n"
)

const nativeNamespace = "kind: PulsarNamespace\nname: acme/orders\n"

func operator(kind string) string {
	return head("resource.streamnative.io/v1alpha1", kind, "name: x, namespace: pulsar") + "  connectionRef: {name: main}\n"
}

func grant(roles, actions string) string {
	return operator("PulsarPermission") + "  resourceType: namespace\n  resourceName: acme/orders\n  roles: [" + roles + "]\n  actions: [" + actions + "]\n"
}

// pulsarValues reads "name=value" for a set value and "name" for an unset one.
func pulsarValues(changes string) resource.Values {
	all := resource.Values{}
	for change := range strings.FieldsSeq(changes) {
		name, text, isSet := strings.Cut(change, "=")
		all[name] = resource.Value{Text: text, IsSet: isSet}
	}
	return all
}

func onlyDefinition(t *testing.T, catalog *manifest.Catalog) *resource.Definition {
	t.Helper()
	all := catalog.For("events").Definitions
	if len(all) != 1 {
		t.Fatalf("definitions: %v; problems:\n%s", all, listed(catalog.Problems()))
	}
	return all[resource.SortedKeys(all)[0]]
}

func TestPulsarValues(t *testing.T) {
	for text, want := range map[string]string{
		operator("PulsarTenant") + "  name: acme\n  adminRoles: [ops, admin]":                            "adminRoles=admin,ops",
		namespaceCR + "  messageTTL: 6h\n  backlogQuotaLimitSize: 10Gi\n  backlogQuotaType: message_age": "config.messageTTL=21600 config.backlogQuotaLimitSize=10737418240",
		namespaceCR + "  retentionSize: 5G":                                                              "config.retentionSize=4769",
		namespaceCR + "  retentionSize: 2147483648":                                                      "config.retentionSize=2048",
		namespaceCR + "  retentionSize: -1\n  messageTTL: '-1'\n  subscriptionExpirationTime: '-1'":      "config.retentionSize=-1 config.messageTTL=0",
		topicCR + "  persistent: true\n  inactiveTopicPolicies: {deleteWhileInactive: false}":            "config.inactiveTopicPolicies.deleteWhileInactive=false",
		nativeNamespace + "config: {retentionSize: 5G}\npermissions: {a.b@c: [produce, consume]}":        "config.retentionSize=4769 permissions.a.b@c=consume,produce",
		grant("a, b", "consume") + "---\n" + namespaceCR + "---\n" + grant("c", "produce"):               "permissions.a=consume permissions.b=consume permissions.c=produce",
	} {
		t.Run(text, func(t *testing.T) {
			repo := files{"a.yaml": text}
			catalog, fields := repo.load(t, events), resource.Fields{}
			wantProblem(t, catalog.Problems(), "")
			for name, value := range pulsarValues(want) {
				fields.Put(name, value)
			}
			if diff := cmp.Diff(fields, onlyDefinition(t, catalog).Fields); diff != "" {
				t.Error(diff)
			}
			if report, err := manifest.Check(repo.tree()); err != nil || len(report.Definitions) != 1 || !maps.Equal(fields, report.Definitions[0].Fields) {
				t.Errorf("Check: %+v, %v", report, err)
			}
		})
	}
}

func TestPulsarProblems(t *testing.T) {
	for text, want := range map[string]string{
		namespaceCR + "  offloadPolicies: {a: b}":                      "warning a.yaml:7: spec.offloadPolicies has no effect",
		namespaceCR + "  lifecyclePolicy: Delete":                      "error a.yaml:7: lifecyclePolicy \"Delete\" is not allowed",
		namespaceCR + "  messageTtl: 1h":                               "error a.yaml:7: spec.messageTtl is not a field. Did you mean messageTTL?",
		strings.Replace(namespaceCR, "PulsarNamespace", "PulsarNS", 1): "error a.yaml:2: PulsarNS is not a kind",
		topicCR + "  persistent: false":                                "non-persistent topics are not supported",
		strings.Replace(topicCR, "resource.", "pulsar.", 1):            "Did you mean resource.streamnative.io/v1alpha1?",
		nativeNamespace + "config: {offloadThresholdSize: 1Gi}":        "error a.yaml:3: offloadThresholdSize is not a PulsarNamespace setting that topicsync supports",
		grant("a", "consume"):                                          "warning a.yaml:1: this document has no effect, because PulsarNamespace acme/orders is not defined",
	} {
		wantProblem(t, files{"a.yaml": text}.load(t, events).Problems(), want)
	}
}

func TestPermissionIsKeptUnlessItSaysCleanUp(t *testing.T) {
	for policy, want := range map[string]int{"": 1, "  lifecyclePolicy: KeepAfterDeletion": 1, "  lifecyclePolicy: CleanUpAfterDeletion": 0} {
		set := files{"a.yaml": namespaceCR, "b.yaml": grant("a", "consume") + policy}.load(t, events).For(events[0].Name)
		if kept := set.Definitions[resource.Key{Kind: "PulsarNamespace", Name: "acme/orders"}].Kept; len(kept) != want {
			t.Errorf("with %q it keeps %v", policy, kept)
		}
	}
}

func TestOnlyADefinitionsOwnLifecyclePolicyDeletes(t *testing.T) {
	const cleanUp = "  lifecyclePolicy: CleanUpAfterDeletion\n"
	for text, want := range map[string]bool{
		namespaceCR + cleanUp:                                   true,
		namespaceCR + "  lifecyclePolicy: KeepAfterDeletion":    false,
		namespaceCR + "---\n" + grant("a", "consume") + cleanUp: false,
	} {
		if got := onlyDefinition(t, files{"a.yaml": text}.load(t, events)).DeleteOnRemove; got != want {
			t.Errorf("%s\ndeletes: %v", text, got)
		}
	}
}

func TestConnectionPicksOneCluster(t *testing.T) {
	two := []manifest.Cluster{events[0], {Name: "spare", Broker: resource.Pulsar}}
	catalog := files{"a.yaml": strings.Replace(namespaceCR, "main", "spare", 1), "b.yaml": topicCR}.load(t, two)
	wantProblem(t, catalog.Problems(), "error b.yaml:5: PulsarTopic persistent://acme/orders/placed names no configured cluster, and could be for any of events, spare")
	if _, frozen := catalog.For("events").Invalid[placedKey]; !frozen || len(catalog.For("events").Definitions) > 0 || catalog.For("spare").Definitions[namespaceKey] == nil {
		t.Errorf("events: %+v\nspare: %+v", catalog.For("events"), catalog.For("spare"))
	}
}

func TestPulsarEdits(t *testing.T) {
	for _, tc := range []struct{ head, before, change, after string }{
		{namespaceCR, "  messageTTL: 6h # short\n", "config.messageTTL=43200", "  messageTTL: 12h # short\n"},
		{namespaceCR, "  messageTTL: 6h\n", "config.messageTTL=0", "  messageTTL: \"0\"\n"},
		{namespaceCR, "  messageTTL: '-1'\n", "config.messageTTL=90", "  messageTTL: \"90s\"\n"},
		{namespaceCR, "  retentionSize: 1048576\n", "config.retentionSize=2048", "  retentionSize: 2Gi\n"},
		{namespaceCR, "", "config.backlogQuotaLimitSize=5000000000 config.compactionThreshold=1048576", "  backlogQuotaLimitSize: 5G\n  compactionThreshold: 1048576\n"},
		{namespaceCR, "", "config.persistencePolicies.managedLedgerMaxMarkDeleteRate=1.5", "  persistencePolicies:\n    managedLedgerMaxMarkDeleteRate: \"1.5\"\n"},
		{operator("PulsarTenant"), "  name: acme\n  adminRoles:\n  - ops\n", "adminRoles=dev,ops", "  name: acme\n  adminRoles:\n  - ops\n  - dev\n"},
		{nativeNamespace, "", "config.publishRate.publishThrottlingRateInMsg=5", "config:\n  publishRate:\n    publishThrottlingRateInMsg: 5\n"},
		{nativeNamespace, "permissions:\n  a: [consume]\n", "permissions.a permissions.b.c=produce", "permissions:\n  b.c: [produce]\n"},
	} {
		t.Run(tc.change, func(t *testing.T) {
			catalog := files{"a.yaml": tc.head + tc.before}.load(t, events)
			changes, err := catalog.Edit("events", onlyDefinition(t, catalog).Key, pulsarValues(tc.change))
			if got := strings.ReplaceAll(string(changes["a.yaml"]), `'`, `"`); err != nil || got != tc.head+tc.after {
				t.Errorf("edited to %q, %v", got, err)
			}
		})
	}
	_, err := files{"a.yaml": namespaceCR}.load(t, events).Edit("events", namespaceKey, pulsarValues("config.backlogQuotaTimeRetentionPolicy=producer_exception"))
	if !errors.Is(err, manifest.ErrNoSafeEdit) {
		t.Errorf("a field that the operator lacks: %v", err)
	}
}

func TestEditsGoToThePermissionThatHoldsTheRole(t *testing.T) {
	const added = "added"
	readers, writers := grant("a, b", "consume"), grant("c", "produce")
	repo := files{"ns.yaml": namespaceCR, "readers.yaml": readers, "writers.yaml": writers}
	for change, want := range map[string]files{
		"permissions.a":                        {"readers.yaml": grant("b", "consume")},
		"permissions.c":                        {"writers.yaml": ""},
		"permissions.c=consume,produce":        {"writers.yaml": grant("c", "produce, consume")},
		"permissions.d=consume":                {"readers.yaml": grant("a, b, d", "consume")},
		"permissions.a=produce":                {"readers.yaml": grant("b", "consume"), "writers.yaml": grant("c, a", "produce")},
		"permissions.a=sinks":                  {"readers.yaml": grant("b", "consume"), added: "  connectionRef:\n    name: main\n  resourceType: namespace\n  resourceName: acme/orders\n  roles: [a]\n  actions: [sinks]\n"},
		"permissions.b config.messageTTL=3600": {"readers.yaml": grant("a", "consume"), "ns.yaml": namespaceCR + "  messageTTL: 1h\n"},
		"exists=false":                         {"ns.yaml": "", "readers.yaml": "", "writers.yaml": ""},
	} {
		t.Run(change, func(t *testing.T) {
			changes, err := repo.load(t, events).Edit("events", namespaceKey, pulsarValues(change))
			got := files{}
			for path, content := range changes {
				if text := string(content); repo[path] != "" {
					got[path] = text
				} else {
					_, got[added], _ = strings.Cut(text, "spec:\n")
				}
			}
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestPermissionsInTheDefinitionsOwnFileAreEdited(t *testing.T) {
	for _, layout := range []func(...string) string{
		func(documents ...string) string { return "---\n" + strings.Join(documents, "---\n") },
		func(documents ...string) string {
			text := kubectlList
			for _, document := range documents {
				text += item(document)
			}
			return text
		},
	} {
		before := layout(grant("a", "consume"), namespaceCR, grant("a, b", "consume"))
		changes, err := files{"a.yaml": before}.load(t, events).Edit("events", namespaceKey, pulsarValues("permissions.a config.deduplication=true"))
		if diff := cmp.Diff(layout(namespaceCR+"  deduplication: true\n", grant("b", "consume")), string(changes["a.yaml"])); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
}

func TestBrokenPermissionFreezesItsResource(t *testing.T) {
	with := func(old, mistake string) string { return strings.Replace(grant("a", "consume"), old, mistake, 1) }
	for _, text := range []string{
		with("consume", "consum"), with("[a]", "[a"), with("roles", "role"), with("PulsarPermission", "PulsarPermision"),
		with("resourceName: acme/orders", "resourceName:"), with("acme/orders", "{{ .ns }}"), with("acme/orders", "acme"),
		with("resourceType: namespace", "resourceType: ns"), with("streamnative", "streamnativ"),
		grant("a", "consume") + "---\n" + grant("a", "produce"),
	} {
		set := files{"ns.yaml": namespaceCR, "grant.yaml": text, "tenant.yaml": operator("PulsarTenant") + "  name: acme"}.load(t, events).For("events")
		if set.Invalid[namespaceKey].File != "grant.yaml" || len(set.Definitions) != 1 {
			t.Errorf("%s\ninvalid: %v, defined: %v", text, set.Invalid, resource.SortedKeys(set.Definitions))
		}
	}
	if set := (files{"ns.yaml": namespaceCR, "other.yaml": "a: ["}).load(t, events).For("events"); len(set.Invalid) > 0 {
		t.Errorf("an unrelated file froze %v", set.Invalid)
	}
}

func TestAddWritesPulsarDefinitions(t *testing.T) {
	def := resource.Definition{Key: placedKey, Fields: resource.Fields{
		"partitions": "4", "config.messageTTL": "21600", "permissions.svc:a b": "consume,produce",
		"config.publishRate.publishThrottlingRateInMsg": "5", "config.publishRate.publishThrottlingRateInByte": "1024",
	}}
	added, err := files{}.load(t, events).Add("events", []resource.Definition{def})
	want := files{"acme-orders-placed.yaml": "kind: PulsarTopic\nname: \"persistent://acme/orders/placed\"\npartitions: 4\nconfig:\n  messageTTL: 6h\n" +
		"  publishRate:\n    publishThrottlingRateInByte: 1Ki\n    publishThrottlingRateInMsg: 5\npermissions:\n  \"svc:a b\": [consume, produce]\n"}
	if diff := cmp.Diff(want, files{}.with(added)); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	if diff := cmp.Diff(def.Fields, onlyDefinition(t, want.load(t, events)).Fields); diff != "" {
		t.Error(diff)
	}
}
