package resource

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	// PersistentScheme starts the full name of a PulsarTopic.
	PersistentScheme = "persistent://"
	// OwnerPulsar is the Kind.Owner of what Pulsar makes for itself.
	OwnerPulsar = "Pulsar"
)

var (
	pulsarName      = regexp.MustCompile(`^[-=:.\w]+$`)
	partitionSuffix = regexp.MustCompile(`-partition-\d+$`)
	systemTenants   = []string{"pulsar", "sla-monitor"}
)

// PulsarParent returns the namespace of a topic, or the tenant of a namespace.
func PulsarParent(name string) string {
	name = strings.TrimPrefix(name, PersistentScheme)
	return name[:max(0, strings.LastIndex(name, "/"))]
}

// IsPartition reports whether a name is that of one partition of a Pulsar topic.
func IsPartition(name string) bool { return partitionSuffix.MatchString(name) }

func isDots(name string) bool { return name == "." || name == ".." }

func checkPulsarName(noun, name string) error {
	if !pulsarName.MatchString(name) || isDots(name) {
		return fmt.Errorf("%q cannot be a %s's name. Use ASCII letters, digits, dots, colons, underscores, hyphens and =", name, noun)
	}
	return nil
}

func checkTenantName(name string) error { return checkPulsarName("tenant", name) }

func checkNamespaceName(name string) error {
	tenant, namespace, _ := strings.Cut(name, "/")
	if strings.Count(name, "/") != 1 {
		return fmt.Errorf("%q is not a namespace's full name. Write tenant/namespace", name)
	}
	if err := checkTenantName(tenant); err != nil {
		return err
	}
	return checkPulsarName("namespace", namespace)
}

// fullTopicName completes the short forms that Pulsar's own clients take.
func fullTopicName(name string) string {
	switch strings.Count(name, "/") {
	case 0:
		return PersistentScheme + "public/default/" + name
	case 2:
		if !strings.Contains(name, "://") {
			return PersistentScheme + name
		}
	}
	return name
}

func checkPulsarTopicName(name string) error {
	path, persistent := strings.CutPrefix(name, PersistentScheme)
	local := path[strings.LastIndex(path, "/")+1:]
	switch {
	case strings.HasPrefix(name, "non-"+PersistentScheme):
		return errors.New("non-persistent topics are not supported, since Pulsar keeps them only while they are in use. Define their namespace instead")
	case !persistent || strings.Count(path, "/") != 2 || local == "" || isDots(local):
		return fmt.Errorf("%q is not a topic's full name. Write persistent://tenant/namespace/topic", name)
	case strings.ContainsFunc(local, unicode.IsControl) || local != strings.TrimSpace(local):
		return fmt.Errorf("%q has a control character, or a space at one end of its last part. Remove it", name)
	case IsPartition(local):
		return fmt.Errorf("%q is the name of a partition. Define %s, with partitions", name, partitionSuffix.ReplaceAllString(name, ""))
	}
	return checkNamespaceName(PulsarParent(name))
}

func ownedByPulsar(owned bool) string {
	if owned {
		return OwnerPulsar
	}
	return ""
}

func isSystemTenant(name string) bool {
	tenant, _, _ := strings.Cut(name, "/")
	return slices.Contains(systemTenants, tenant)
}

func tenantOwner(name string) string { return ownedByPulsar(name == "public" || isSystemTenant(name)) }

func namespaceOwner(name string) string {
	return ownedByPulsar(name == "public/default" || name == "public/functions" || isSystemTenant(name))
}

func pulsarTopicOwner(name string) string {
	namespace, local := PulsarParent(name), name[strings.LastIndex(name, "/")+1:]
	if MatchAny([]string{"*-RETRY", "*-DLQ"}, local) {
		return "a Pulsar consumer"
	}
	return ownedByPulsar(isSystemTenant(namespace) || namespace == "public/functions" ||
		MatchAny([]string{"__change_events", "__transaction_*", "*__transaction_pending_ack"}, local))
}
