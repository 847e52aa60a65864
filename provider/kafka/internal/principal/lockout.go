package principal

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// What topicsync needs on the cluster, and on the topics that it may manage.
var (
	clusterNeeds = []string{"alter", "describe", "describeConfigs", "alterConfigs"}
	topicNeeds   = []string{"describe", "describeConfigs", "alterConfigs", "alter", "create", "delete"}
)

const (
	topicResource = "topic"
	// anySuffix follows a prefix to stand for the topics that no longer name singles out.
	anySuffix = "…"
)

// Veto says how each change would lock topicsync out. It surveys the cluster only if one might.
func (k *Kind) Veto(ctx context.Context, survey func(context.Context) (*wire.Cluster, error), changes []provider.Change) []string {
	reasons, self := make([]string, len(changes)), k.Self()
	var risky []int
	for i, change := range changes {
		if change.Kind == resource.Principal.Name && bearsOn(self, change) {
			risky = append(risky, i)
		}
	}
	if len(risky) == 0 {
		return reasons
	}
	now, exempt, err := k.ownAccess(ctx, survey)
	// Our own change is judged first: the others may count on its grants, and it on none of theirs.
	if own := slices.IndexFunc(risky, func(i int) bool { return changes[i].Name == self }); own > 0 {
		risky[0], risky[own] = risky[own], risky[0]
	}
	for _, i := range risky {
		if err != nil {
			reasons[i] = fmt.Sprintf("It is not known whether this would lock topicsync out, so it waits: %v", err)
		} else if !exempt {
			next := now.after(changes[i])
			if reasons[i] = now.loss(next); reasons[i] == "" {
				now = next
			}
		}
	}
	return reasons
}

func bearsOn(self string, change provider.Change) bool {
	for field := range change.Set {
		if acl, ok := resource.ParseACL(field); ok && (binding{change.Name, acl}).bearsOn(self) {
			return true
		}
	}
	return false
}

func (b binding) bearsOn(self string) bool {
	return b.Resource == resource.ClusterResource || b.Resource == topicResource && (b.principal == self || b.principal == everyone)
}

// access is the ACLs that decide what topicsync may do.
type access struct {
	self     string
	bindings map[binding]bool
	// open says that a resource with no ACL may be open to all.
	open bool
}

// ownAccess reads the ACLs, and reports whether we are plainly above them, as a super user is.
func (k *Kind) ownAccess(ctx context.Context, survey func(context.Context) (*wire.Cluster, error)) (a access, exempt bool, err error) {
	c, err := survey(ctx)
	if err != nil {
		return a, false, err
	}
	all, err := describeACLs(ctx, c, c.Controller(), nil)
	if err != nil {
		return a, false, err
	}
	a = access{self: k.Self(), bindings: map[binding]bool{}, open: mayBeOpen(ctx, c)}
	var guarded []string // topics that we see, and that others' ACLs name
	for principal, fields := range all {
		for _, acl := range resource.ACLs(fields) {
			if b := (binding{principal, acl}); b.bearsOn(a.self) {
				a.bindings[b] = true
			} else if acl.Resource == topicResource && k.Sees(acl.Name) {
				guarded = append(guarded, acl.Name)
			}
		}
	}
	rights, _ := clusterRights(ctx, c) // without them, having read the ACLs still shows one
	exempt = slices.ContainsFunc(append(rights, "describe"), func(operation string) bool {
		return !a.mayAllow(operation, resource.ClusterResource, "")
	}) || slices.ContainsFunc(guarded, func(topic string) bool { return !a.mayAllow("describe", topicResource, topic) })
	return a, exempt, nil
}

// mayBeOpen reports whether allow.everyone.if.no.acl.found may be on. Kafka shows that it is set, but not to what.
func mayBeOpen(ctx context.Context, c *wire.Cluster) bool {
	settings, err := c.DescribeBroker(ctx, c.Reachable[0], nil)
	setting, isSet := settings["allow.everyone.if.no.acl.found"]
	return err != nil || isSet && !strings.EqualFold(wire.Text(setting.Value), "false")
}

func (a access) after(change provider.Change) access {
	a.bindings = maps.Clone(a.bindings)
	for field, value := range change.Set {
		acl, ok := resource.ParseACL(field)
		if b := (binding{change.Name, acl}); ok && value.IsSet && b.bearsOn(a.self) {
			a.bindings[b] = true
		} else {
			delete(a.bindings, b)
		}
	}
	return a
}

// on returns the bindings that cover one resource.
func (a access) on(kind, name string) (covering []binding) {
	for b := range a.bindings {
		if b.Resource == kind && (b.Name == name || b.Prefixed && strings.HasPrefix(name, b.Name) || !b.Prefixed && b.Name == "*") {
			covering = append(covering, b)
		}
	}
	return covering
}

// decide is Kafka's rule, given the bindings that cover a resource.
func (a access) decide(covering []binding, operation, host string) (allowed, denied bool) {
	for _, b := range covering {
		if b.principal != a.self && b.principal != everyone || b.Host != resource.AnyHost && b.Host != host {
			continue
		}
		if b.Deny && (b.Operation == operation || b.Operation == "all") {
			return false, true
		}
		allowed = allowed || !b.Deny && implies(b.Operation, operation)
	}
	return allowed, false
}

func (a access) allows(covering []binding, operation, host string) bool {
	allowed, _ := a.decide(covering, operation, host)
	return allowed
}

func implies(granted, operation string) bool {
	return granted == operation || granted == "all" || operation == "describeConfigs" && granted == "alterConfigs" ||
		operation == "describe" && slices.Contains([]string{"read", "write", "delete", "alter"}, granted)
}

// mayAllow reports whether the ACLs allow an operation from any address at all.
func (a access) mayAllow(operation, kind, name string) bool {
	covering := a.on(kind, name)
	return a.open && kind == resource.ClusterResource && len(covering) == 0 ||
		slices.ContainsFunc(covering, func(b binding) bool { return a.allows(covering, operation, b.Host) })
}

// loss says what topicsync may do now and could not under the next ACLs, or returns "".
func (a access) loss(next access) string {
	hosts := next.hosts(a.hosts(localAddresses()))
	const byHand = "Keep that access in Git. If it is meant, make the change with Kafka's own tools."
	if operation := a.lost(next, hosts, clusterNeeds, resource.ClusterResource, ""); operation != "" {
		if len(a.on(resource.ClusterResource, "")) == 0 {
			return fmt.Sprintf("This would lock topicsync out: the first ACL on the cluster closes it to all who have none. Give %s {cluster: true, operations: [all]}, in this commit or an earlier one.", a.self)
		}
		return fmt.Sprintf("This would lock topicsync out: %s would lose %s on the cluster. %s", a.self, operation, byHand)
	}
	for _, name := range a.changedTopics(next) {
		if operation := a.lost(next, hosts, topicNeeds, topicResource, name); operation != "" {
			return fmt.Sprintf("This would lock topicsync out: %s would lose %s on %s. %s", a.self, operation, describeTopics(name), byHand)
		}
	}
	return ""
}

// lost returns a needed operation on one resource that the next ACLs take away, or "".
func (a access) lost(next access, hosts, needs []string, kind, name string) string {
	before, after, cluster := a.on(kind, name), next.on(kind, name), next.on(resource.ClusterResource, "")
	open := a.open && len(before) == 0
	for _, host := range hosts {
		if kind == topicResource && !open && !a.allows(before, "describeConfigs", host) {
			continue // it is none that we manage
		}
		for _, operation := range needs {
			allowed, denied := next.decide(after, operation, host)
			switch {
			case allowed, !open && !a.allows(before, operation, host):
			case operation == "create" && next.allows(cluster, operation, host):
			case open && kind == topicResource && !denied: // that would block a super user's first grant
			case !open || len(after) > 0:
				return operation
			}
		}
	}
	return ""
}

// changedTopics returns a name for each set of topics that the two may treat differently.
func (a access) changedTopics(next access) []string {
	var changed []binding
	names := map[string]bool{}
	for _, side := range []access{a, next} {
		for b := range side.bindings {
			if b.Resource != topicResource {
				continue
			}
			if a.bindings[b] != next.bindings[b] {
				changed = append(changed, b)
			}
			if b.Prefixed {
				names[b.Name+anySuffix] = true
			} else if b.Name == "*" {
				names[anySuffix] = true
			} else {
				names[b.Name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool {
		return !slices.ContainsFunc(changed, func(b binding) bool { return b.Name == "*" || strings.HasPrefix(name, b.Name) })
	})
}

func describeTopics(name string) string {
	switch prefix, several := strings.CutSuffix(name, anySuffix); {
	case !several:
		return "topic " + name
	case prefix != "":
		return "the topics that start with " + prefix
	}
	return "topics"
}

// hosts adds the addresses that our own ACLs name, since the brokers may see us at any of them.
func (a access) hosts(known []string) []string {
	for b := range a.bindings {
		if b.principal == a.self && !slices.Contains(known, b.Host) {
			known = append(known, b.Host)
		}
	}
	slices.Sort(known)
	return known
}

// localAddresses returns this machine's, and "" for one that no ACL names.
func localAddresses() []string {
	hosts := []string{""}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			hosts = append(hosts, network.IP.String())
		}
	}
	return hosts
}
