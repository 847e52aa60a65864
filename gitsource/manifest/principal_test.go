package manifest_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

const (
	billing    = "kind: Principal\nname: User:billing\n"
	readsFlow  = "acls:\n  - {topic: orders, operations: [read]} # why\n"
	kafkaUser  = "apiVersion: kafka.strimzi.io/v1beta2\nkind: KafkaUser\nmetadata:\n  name: billing\nspec:\n  authentication:\n    type: scram-sha-512\n"
	userReads  = "  authorization:\n    type: simple\n    acls:\n      - resource:\n          type: topic\n          name: orders\n        operations:\n          - Read\n"
	authorized = "apiVersion: kafka.jikkou.io/v1\nkind: KafkaPrincipalAuthorization\nmetadata: {name: 'User:billing'}\nspec:\n"
	jikkouRead = "  acls:\n  - resource: {type: topic, pattern: orders, patternType: LITERAL}\n    operations: ['READ']\n"
	readerRole = "apiVersion: kafka.jikkou.io/v1\nkind: KafkaPrincipalRole\nmetadata: {name: reader}\nspec:\n" + jikkouRead
	userQuota  = "apiVersion: kafka.jikkou.io/v1\nkind: KafkaClientQuota\nspec:\n  type: USER\n  entity:\n    user: billing\n  configs:\n    producerByteRate: 1024\n"
	ctlHead    = "meta: {name: acls, cluster: prod, environment: e, region: r}\nspec:\n  acls:\n"
	ctlBilling = "    - resource: {type: topic, name: orders, patternType: literal, principal: 'User:billing'}\n      operations: [Read]\n"
	ctlOther   = "    - resource: {type: topic, name: orders, patternType: literal, principal: 'User:audit'}\n      operations: [Read]\n"

	mayRead  = "acls.allow read topic orders"
	mayWrite = "acls.allow write topic orders"
	produces = "quotas.producer_byte_rate"
)

var billingKey = resource.Key{Kind: "Principal", Name: "User:billing"}

func TestPrincipalsAreReadInEveryFormat(t *testing.T) {
	for name, tc := range map[string]struct {
		files     files
		principal string
		want      []string
	}{
		"native, however spelt": {files{"a.yaml": billing + `acls:
  - {group: b-, pattern: Prefixed, operations: [READ, read], permission: DENY, host: 10.0.0.1}
  - {cluster: true, operations: DESCRIBE_CONFIGS}
  - {transactionalId: "a b", operations: [write]}
quotas: {producer_byte_rate: 1Ki}`}, "User:billing", []string{
			"acls.allow describeConfigs cluster", `acls.allow write transactionalId "a b"`, "acls.deny read prefixed group b- from 10.0.0.1", produces}},
		"a Strimzi user with a certificate": {files{"a.yaml": strings.Replace(kafkaUser, "scram-sha-512", "tls", 1) + userReads + "  quotas: {producerByteRate: 5}\n"}, "User:CN=billing", []string{mayRead, produces}},
		"Jikkou, with a role and a quota":   {files{"a.yaml": authorized + "  roles: [reader]\n", "b.yaml": readerRole, "c.yaml": userQuota}, "User:billing", []string{mayRead, produces}},
		"a Jikkou quota alone":              {files{"a.yaml": strings.Replace(userQuota, "USER", "USER_ALL_CLIENTS", 1)}, "User:billing/ClientId:<default>", []string{produces}},
		"topicctl, in two files":            {files{"a.yaml": ctlHead + ctlOther + ctlBilling, "b.yaml": ctlHead + strings.Replace(ctlBilling, "Read", "Write", 1)}, "User:billing", []string{mayRead, mayWrite}},
	} {
		t.Run(name, func(t *testing.T) {
			catalog, key := tc.files.load(t, prod), resource.Key{Kind: "Principal", Name: tc.principal}
			def := catalog.For("prod").Definitions[key]
			if def == nil || !slices.Equal(slices.Sorted(maps.Keys(def.Fields)), tc.want) {
				t.Fatalf("got %+v, want %q; problems:\n%s", def, tc.want, listed(catalog.Problems()))
			}
			report, err := manifest.Check(tc.files.tree())
			if err != nil || !slices.ContainsFunc(report.Definitions, func(r manifest.Resolved) bool { return maps.Equal(r.Fields, def.Fields) }) {
				t.Errorf("with no configuration it is %+v (%v)", report, err)
			}
			rendered := files{"a.yaml": string(manifest.Render(*def))}
			if again := rendered.load(t, prod).For("prod").Definitions[key]; again == nil || !maps.Equal(again.Fields, def.Fields) {
				t.Errorf("it does not read back from:\n%s", rendered["a.yaml"])
			}
		})
	}
}

func TestAMistakeInAPrincipalIsNamedAndRevokesNothing(t *testing.T) {
	for want, f := range map[string]files{
		"a.yaml:4: permision is not a field of an ACL. Did you mean permission?": {"a.yaml": billing + "acls:\n- {topic: a, permision: deny, operations: [read]}\n"},
		`operation "consume" is not allowed`:                                     {"a.yaml": billing + "acls: [{topic: a, operations: [consume]}]\n"},
		"has no operations":                                                      {"a.yaml": billing + "acls: [{topic: a}]\n"},
		"is for one resource":                                                    {"a.yaml": billing + "acls: [{topic: a, group: b, operations: [read]}]\n"},
		"acls must be a list":                                                    {"a.yaml": billing + "acls: {topic: a, operations: [read]}\n"},
		"Write cluster: true":                                                    {"a.yaml": billing + "acls: [{cluster: false, operations: [alter]}]\n"},
		"must be above 0":                                                        {"a.yaml": billing + "quotas: {request_percentage: 0}\n"},
		"Did you mean quotas.producer_byte_rate":                                 {"a.yaml": billing + "quotas: {producer_bytes_rate: 1}\n"},
		"Write one such as User:billing":                                         {"a.yaml": "kind: Principal\nname: billing\n"},
		"Write User:billing":                                                     {"a.yaml": "kind: Principal\nname: user:billing\n"},
		"ClientId:web can have only quotas":                                      {"a.yaml": "kind: Principal\nname: ClientId:web\n" + readsFlow},
		"has no kind":                                                            {"a.yaml": "name: User:billing\n" + readsFlow},
		"Kafka stores only literal and prefixed ACLs":                            {"a.yaml": authorized + "  roles: [reader]\n", "b.yaml": strings.Replace(readerRole, "LITERAL", "MATCH", 1)},
		"uses KafkaPrincipalRole reader, which is not defined":                   {"a.yaml": authorized + "  roles: [reader]\n"},
		"Did you mean principal?":                                                {"a.yaml": ctlHead + ctlBilling, "b.yaml": ctlHead + strings.Replace(ctlBilling, "principal", "principle", 1)},
		"b.yaml:":                                                                {"a.yaml": authorized + jikkouRead, "b.yaml": userQuota + "]"},
		"Did you mean authorization?":                                            {"a.yaml": kafkaUser + strings.Replace(userReads, "authorization", "authorisation", 1)},
	} {
		catalog := f.load(t, prod)
		if problems := listed(catalog.Problems()); !strings.Contains(problems, want) || len(catalog.For("prod").Definitions) > 0 {
			t.Errorf("want %q and no definition, got %v and:\n%s", want, catalog.For("prod").Definitions, problems)
		}
	}
}

func TestPrincipalEditsChangeJustTheEntry(t *testing.T) {
	const two = "acls:\n  - {topic: orders, operations: [read, write]} # why\n"
	const block = "acls:\r\n- topic: orders\r\n  operations:\r\n  - read\r\n"
	const denial = "acls.deny describeConfigs prefixed group b-"
	one := func(text string) files { return files{"a.yaml": text} }
	for name, tc := range map[string]struct {
		before, after files
		change        string // a field to add, with a value if it takes one, or with a minus to remove
		clusters      []manifest.Cluster
	}{
		"an operation joins a flow list":  {before: one(billing + readsFlow), change: mayWrite, after: one(billing + two)},
		"an operation leaves a flow list": {before: one(billing + two), change: "-" + mayWrite, after: one(billing + readsFlow)},
		"an operation joins a block list": {before: one(billing + block), change: mayWrite, after: one(billing + block + "  - write\r\n")},
		"a block item is added": {before: one(billing + block), change: denial,
			after: one(billing + block + "- group: b-\r\n  pattern: prefixed\r\n  permission: deny\r\n  operations: [describeConfigs]\r\n")},
		"the first item":      {before: one(billing), change: mayRead, after: one(billing + "acls:\n  - {topic: orders, operations: [read]}\n")},
		"under an empty key":  {before: one(billing + "acls: # none\n"), change: mayRead, after: one(billing + "acls: # none\n  - {topic: orders, operations: [read]}\n")},
		"the last item":       {before: one(billing + readsFlow), change: "-" + mayRead, after: one(billing)},
		"an entry said twice": {before: one(billing + two + "  - {topic: orders, operations: write}\n"), change: "-" + mayWrite, after: one(billing + readsFlow)},
		"JSON": {before: files{"a.json": `{"kind": "Principal", "name": "User:billing"}`}, change: "acls.allow alter cluster",
			after: files{"a.json": `{"kind": "Principal", "name": "User:billing", "acls": [{"cluster": true, "operations": ["alter"]}]}`}},
		"revoked on one of two clusters": {clusters: both, before: one(billing + readsFlow), change: "-" + mayRead,
			after: one(billing + readsFlow + "overrides:\n  prod:\n    acls:\n      - {topic: orders, operations: [read], absent: true}\n")},
		"granted there again": {clusters: both, change: mayRead, after: one(billing + readsFlow),
			before: one(billing + readsFlow + "overrides:\n  prod:\n    acls:\n      - {topic: orders, operations: [read], absent: true}\n")},
		"Strimzi, an operation": {before: one(kafkaUser + userReads), change: mayWrite, after: one(kafkaUser + userReads + "          - Write\n")},
		"Strimzi, the first item": {before: one(kafkaUser), change: denial, after: one(kafkaUser + "  authorization:\n    type: simple\n    acls:\n" +
			"      - resource:\n          type: group\n          name: b-\n          patternType: prefix\n        type: deny\n        operations: [DescribeConfigs]\n")},
		"Strimzi, the last item": {before: one(kafkaUser + userReads), change: "-" + mayRead, after: one(kafkaUser + "  authorization:\n    type: simple\n    acls: []\n")},
		"Strimzi, a quota":       {before: one(kafkaUser), change: produces + "=1024", after: one(kafkaUser + "  quotas:\n    producerByteRate: 1024\n")},
		"topicctl, one principal of two": {before: one(ctlHead + ctlOther + ctlBilling), change: mayWrite,
			after: one(ctlHead + ctlOther + strings.Replace(ctlBilling, "Read", "Read, Write", 1))},
		"topicctl, in its second file": {change: "-" + mayWrite,
			before: files{"a.yaml": ctlHead + ctlBilling, "b.yaml": ctlHead + ctlOther + strings.Replace(ctlBilling, "Read", "Write", 1)},
			after:  files{"a.yaml": ctlHead + ctlBilling, "b.yaml": ctlHead + ctlOther}},
		"Jikkou, an item": {before: one(authorized + jikkouRead), change: denial, after: one(authorized + jikkouRead +
			"  - resource:\n      type: GROUP\n      pattern: b-\n      patternType: PREFIXED\n    type: DENY\n    operations: [DESCRIBE_CONFIGS]\n")},
		"Jikkou, a grant says that it allows": {before: one(authorized + jikkouRead), change: "acls.allow write topic sales", after: one(authorized + jikkouRead +
			"  - resource:\n      type: TOPIC\n      pattern: sales\n      patternType: LITERAL\n    type: ALLOW\n    operations: [WRITE]\n")},
		"Jikkou would render a name":    {before: one(authorized + jikkouRead), change: "acls.allow read group {{g}}"},
		"Strimzi has no such resource":  {before: one(kafkaUser), change: "acls.allow describe delegationToken t"},
		"Strimzi has no such operation": {before: one(kafkaUser), change: "acls.allow twoPhaseCommit transactionalId t"},
		"Strimzi has no fractions":      {before: one(kafkaUser), change: "quotas.request_percentage=12.5"},
		"Strimzi has 32 bits":           {before: one(kafkaUser), change: produces + "=2147483648"},
		"topicctl would expand a name":  {before: one(ctlHead + ctlBilling), change: "acls.allow read group $Default"},
		"Jikkou, a quota alone":         {before: one(userQuota), change: produces + "=5", after: one(strings.Replace(userQuota, "1024", "5", 1))},
		"Jikkou, its quota": {before: files{"a.yaml": authorized + jikkouRead, "b.yaml": userQuota}, change: produces + "=5",
			after: files{"a.yaml": authorized + jikkouRead, "b.yaml": strings.Replace(userQuota, "1024", "5", 1)}},
		"Jikkou, a new quota":                {before: one(authorized + jikkouRead), change: produces + "=1024", after: files{"a.yaml": authorized + jikkouRead, "billing-quota.yaml": userQuota}},
		"a role is shared, and never edited": {before: files{"a.yaml": authorized + "  roles: [reader]\n", "b.yaml": readerRole}, change: "-" + mayRead},
	} {
		t.Run(name, func(t *testing.T) {
			field, value, hasValue := strings.Cut(tc.change, "=")
			if !hasValue {
				value = resource.ACLPresent
			}
			values := resource.Values{field: resource.Of(value)}
			if field, removes := strings.CutPrefix(field, "-"); removes {
				values = resource.Values{field: {}}
			}
			if tc.clusters == nil {
				tc.clusters = prod
			}
			edited, err := tc.before.load(t, tc.clusters).Edit("prod", billingKey, values)
			if (err != nil) != (tc.after == nil) {
				t.Fatalf("the edit gave %q and %v", edited, err)
			}
			if diff := cmp.Diff(tc.after, tc.before.with(edited)); err == nil && diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
