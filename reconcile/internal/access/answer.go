package access

import (
	"maps"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// Row is what one entry lets one principal or role do or, for a denial, keeps it from.
type Row struct {
	Principal, Resource, Name string
	Operations                []string
	Denies                    bool
	// The entry is that field of that resource.
	Holder resource.Key
	Field  string
}

// State is the values of the resources that give access.
type State map[resource.Key]resource.Fields

// ACLs returns the principals' entries.
func (s State) ACLs() ACLs {
	all := ACLs{}
	for key, fields := range s {
		if key.Kind == resource.Principal.Name {
			all[key.Name] = resource.ACLs(fields)
		}
	}
	return all
}

// operationsOn lists what can be done to each sort of resource on Kafka.
var operationsOn = map[string][]string{
	"topic":                  {"read", "write", "create", "delete", "alter", "describe", "describeConfigs", "alterConfigs"},
	"group":                  {"read", "delete", "describe", "describeConfigs", "alterConfigs"},
	resource.ClusterResource: {"create", "alter", "describe", "clusterAction", "describeConfigs", "alterConfigs", "idempotentWrite"},
	"transactionalId":        {"write", "describe", "twoPhaseCommit"},
	"delegationToken":        {"describe"},
	"user":                   {"createTokens", "describeTokens"},
}

// About returns the rows that have a say on a resource or, for a user, on what it can do.
func (s State) About(key resource.Key) (rows []Row) {
	switch key.Kind {
	case resource.Topic.Name:
		return s.ACLs().onTopic(key.Name)
	case resource.Principal.Name, resource.Credential.Name:
		return s.ACLs().of(key.Name)
	}
	for _, holder := range Lineage(key) {
		rows = append(rows, s.OnPulsar(holder)...)
	}
	return rows
}

// onTopic returns a row for each entry that has a say on a Kafka topic.
func (all ACLs) onTopic(topic string) (rows []Row) {
	for _, principal := range slices.Sorted(maps.Keys(all)) {
		for _, entry := range all[principal] {
			if entry.Resource == "topic" && reaches(entry, topic) {
				rows = all.appendRow(rows, principal, principal, entry, topic, topic)
			}
		}
	}
	return rows
}

// of returns a row for each entry that has a say on what a principal can do, those for everyone included.
func (all ACLs) of(principal string) (rows []Row) {
	for _, holder := range slices.Compact([]string{principal, Everyone}) {
		for _, entry := range all[holder] {
			name, some := entry.Name, entry.Name
			if entry.Prefixed || entry.Name == "*" { // only a denial of all of these takes the entry away
				name, some = strings.TrimSuffix(entry.Name, "*")+"*", strings.TrimSuffix(entry.Name, "*")+"\x00"
			}
			rows = all.appendRow(rows, principal, holder, entry, name, some)
		}
	}
	return rows
}

// appendRow leaves out of an entry's operations those that are denied on a name which stands for all that it covers.
func (all ACLs) appendRow(rows []Row, principal, holder string, entry resource.ACL, shown, name string) []Row {
	row := Row{Principal: principal, Resource: entry.Resource, Name: shown, Denies: entry.Deny, Holder: resource.Key{Kind: resource.Principal.Name, Name: holder}, Field: entry.Field()}
	for _, operation := range operationsOn[entry.Resource] {
		if r := (Request{operation, entry.Resource, name}); covers(entry, r) && (entry.Deny || !all.denies(principal, entry.Host, r)) {
			row.Operations = append(row.Operations, operation)
		}
	}
	if len(row.Operations) == 0 {
		return rows
	}
	return append(rows, row)
}

// OnPulsar returns a row for each role that a resource lets do something. Its adminRoles may do everything in the tenant.
func (s State) OnPulsar(key resource.Key) (rows []Row) {
	sort := map[string]string{resource.PulsarTenant.Name: "tenant", resource.PulsarNamespace.Name: "namespace", resource.PulsarTopic.Name: "topic"}[key.Kind]
	for _, role := range resource.Members(s[key][resource.AdminRoles]) {
		rows = append(rows, Row{Principal: role, Resource: sort, Name: key.Name, Operations: []string{"admin", "consume", "produce"}, Holder: key, Field: resource.AdminRoles})
	}
	for _, field := range slices.Sorted(maps.Keys(s[key])) {
		if role, is := strings.CutPrefix(field, resource.PermissionsPrefix); is {
			rows = append(rows, Row{Principal: role, Resource: sort, Name: key.Name, Operations: resource.Members(s[key][field]), Holder: key, Field: field})
		}
	}
	return rows
}

// Lineage returns a Pulsar topic or namespace, and then what holds it.
func Lineage(key resource.Key) []resource.Key {
	keys := []resource.Key{key}
	if key.Kind == resource.PulsarTopic.Name {
		keys = append(keys, resource.Key{Kind: resource.PulsarNamespace.Name, Name: resource.PulsarParent(key.Name)})
	}
	if last := keys[len(keys)-1]; last.Kind == resource.PulsarNamespace.Name {
		keys = append(keys, resource.Key{Kind: resource.PulsarTenant.Name, Name: resource.PulsarParent(last.Name)})
	}
	return keys
}
