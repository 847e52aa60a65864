// Package access works out who may do what, from live ACLs and permissions, as the brokers do.
package access

import (
	"maps"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// Everyone is the principal whose entries apply to all.
const Everyone = "User:*"

// ACLs holds each principal's entries.
type ACLs map[string][]resource.ACL

// Request is an operation on one resource.
type Request struct{ Operation, Resource, Name string }

// Who returns the principals that may make a request from some host, in order.
func (all ACLs) Who(r Request) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(principal string) bool {
		return !slices.ContainsFunc(all[principal], func(a resource.ACL) bool { return !a.Deny && covers(a, r) && !all.denies(principal, a.Host, r) })
	})
}

// denies reports whether a request is denied to a principal from all of the hosts that another entry allows.
func (all ACLs) denies(principal, host string, r Request) bool {
	cancels := func(a resource.ACL) bool {
		return a.Deny && covers(a, r) && (a.Host == resource.AnyHost || a.Host == host)
	}
	return slices.ContainsFunc(all[principal], cancels) || slices.ContainsFunc(all[Everyone], cancels)
}

// implied gives the operation that comes with being allowed another. A denial implies nothing.
var implied = map[string]string{"read": "describe", "write": "describe", "delete": "describe", "alter": "describe", "alterConfigs": "describeConfigs"}

func covers(a resource.ACL, r Request) bool {
	operation := a.Operation == "all" || a.Operation == r.Operation || !a.Deny && implied[a.Operation] == r.Operation
	return operation && a.Resource == r.Resource && reaches(a, r.Name)
}

func reaches(a resource.ACL, name string) bool {
	if a.Prefixed {
		return strings.HasPrefix(name, a.Name)
	}
	return a.Name == name || a.Name == "*"
}

// ToChange returns the request that changes a field of a resource on Kafka.
func ToChange(key resource.Key, field string) Request {
	isTopic := key.Kind == resource.Topic.Name
	switch {
	case isTopic && field == resource.Exists:
		return Request{"delete", "topic", key.Name}
	case isTopic && field == resource.Partitions:
		return Request{"alter", "topic", key.Name}
	case isTopic && field != resource.ReplicationFactor:
		return Request{"alterConfigs", "topic", key.Name}
	case isTopic || strings.HasPrefix(field, resource.ACLPrefix):
		return Request{"alter", resource.ClusterResource, ""}
	}
	return Request{"alterConfigs", resource.ClusterResource, ""}
}
