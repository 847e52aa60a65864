// Package permission asks the brokers whether topicsync has the rights that a pass needs. It only reads.
package permission

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// rights has a bit for each operation that a broker says we may do.
type rights int32

const unreported rights = math.MinInt32

var rightNames = map[kmsg.ACLOperation]string{
	kmsg.ACLOperationCreate: "Create", kmsg.ACLOperationDelete: "Delete", kmsg.ACLOperationAlter: "Alter", kmsg.ACLOperationDescribe: "Describe",
	kmsg.ACLOperationDescribeConfigs: "DescribeConfigs", kmsg.ACLOperationAlterConfigs: "AlterConfigs",
}

const (
	toCreate          rights = 1 << kmsg.ACLOperationCreate
	toDelete          rights = 1 << kmsg.ACLOperationDelete
	toAlter           rights = 1 << kmsg.ACLOperationAlter
	toDescribe        rights = 1 << kmsg.ACLOperationDescribe
	toDescribeConfigs rights = 1 << kmsg.ACLOperationDescribeConfigs
	toAlterConfigs    rights = 1 << kmsg.ACLOperationAlterConfigs
	toRead                   = toDescribe | toDescribeConfigs
	toChange                 = toAlter | toAlterConfigs
)

func (r rights) String() string {
	var names []string
	for _, operation := range slices.Sorted(maps.Keys(rightNames)) {
		if r&(1<<operation) != 0 {
			names = append(names, rightNames[operation])
		}
	}
	return strings.Join(names, ", ")
}

// Diagnose says what to grant self, if anything.
func Diagnose(ctx context.Context, c *wire.Cluster, self string, needs []provider.Need) []provider.Finding {
	onCluster, onTopics := rightsFor(needs)
	held, err := rightsOnCluster(ctx, c)
	if err != nil {
		return []provider.Finding{provider.Found("permissions", "", err)}
	}
	return []provider.Finding{judgeCluster(self, onCluster, held), judgeTopics(ctx, c, self, onTopics, held&toCreate)}
}

func rightsFor(needs []provider.Need) (onCluster rights, onTopics map[string]rights) {
	onCluster, onTopics = toDescribe, map[string]rights{}
	for _, need := range needs {
		wanted := toRead
		switch {
		case need.Kind == resource.Topic.Name && need.Delete:
			wanted |= toDelete
		case need.Kind == resource.Topic.Name && need.Write:
			wanted |= toCreate | toChange
		case need.Kind == resource.BrokerConfig.Name && need.Write:
			wanted |= toAlterConfigs
		case need.Kind == resource.Credential.Name && need.Write:
			wanted = toAlter
		case need.Kind == resource.Credential.Name:
			wanted = toDescribe
		case need.Write:
			wanted |= toChange
		}
		if need.Kind == resource.Topic.Name {
			onTopics[need.Name] = wanted
		} else {
			onCluster |= wanted
		}
	}
	return onCluster, onTopics
}

func rightsOnCluster(ctx context.Context, c *wire.Cluster) (rights, error) {
	if !c.Supports(kmsg.DescribeCluster, 0) {
		return unreported, nil
	}
	request := kmsg.NewPtrDescribeClusterRequest()
	request.IncludeClusterAuthorizedOperations = true
	response, err := wire.Ask[*kmsg.DescribeClusterResponse](ctx, c.At(c.Entry), request)
	if err != nil || response.ErrorCode != 0 {
		return unreported, err
	}
	return rights(response.ClusterAuthorizedOperations), nil
}

// MayDescribeCluster reports whether we have that right, and whether the broker tells.
func MayDescribeCluster(ctx context.Context, c *wire.Cluster) (may, told bool) {
	held, _ := rightsOnCluster(ctx, c)
	return held&toDescribe != 0, held != unreported
}

// MayAlterCluster is the same for Alter.
func MayAlterCluster(ctx context.Context, c *wire.Cluster) (may, told bool) {
	held, _ := rightsOnCluster(ctx, c)
	return held&toAlter != 0, held != unreported
}

func judgeCluster(self string, wanted, held rights) provider.Finding {
	const check = "cluster permissions"
	switch {
	case held == unreported:
		return cannotTell(check, wanted.String()+" on the cluster")
	case wanted&^held != 0:
		return provider.Found(check, "", fmt.Errorf("grant %s: %s on the cluster", self, wanted&^held))
	case toChange&^held != 0:
		return provider.Found(check, fmt.Sprintf("%s has %s. A change of replication factor would also need %s", self, wanted, (toChange|toRead)&^held), nil)
	}
	return provider.Found(check, self+" has all that is needed", nil)
}

func cannotTell(check, needed string) provider.Finding {
	return provider.Finding{Check: check, Status: provider.Warning, Message: "the broker does not report permissions. topicsync needs " + needed}
}

// judgeTopics counts the rights that are inherited from the cluster as held.
func judgeTopics(ctx context.Context, c *wire.Cluster, self string, wanted map[string]rights, inherited rights) provider.Finding {
	const check = "topic permissions"
	if len(wanted) == 0 {
		return provider.Finding{Check: check, Status: provider.Skipped, Message: "no topic is defined"}
	}
	request := wire.MetadataRequest(slices.Sorted(maps.Keys(wanted)))
	request.IncludeTopicAuthorizedOperations = true
	response, err := wire.Ask[*kmsg.MetadataResponse](ctx, c.At(c.Entry), request)
	if err != nil {
		return provider.Found(check, "", err)
	}
	lacking, silent := map[rights][]string{}, false
	for _, t := range response.Topics {
		held := rights(t.AuthorizedOperations)
		if t.ErrorCode == kerr.TopicAuthorizationFailed.Code {
			held = 0
		}
		if missing := wanted[wire.Text(t.Topic)] &^ (held | inherited); held == unreported {
			silent = true
		} else if missing != 0 {
			lacking[missing] = append(lacking[missing], wire.Text(t.Topic))
		}
	}
	switch {
	case len(lacking) > 0:
		return provider.Found(check, "", fmt.Errorf("grant %s: %s", self, grants(lacking)))
	case silent:
		return cannotTell(check, (toCreate|toRead|toChange).String()+" on its topics")
	}
	return provider.Found(check, fmt.Sprintf("%s has all that is needed on each topic (%d)", self, len(wanted)), nil)
}

func grants(lacking map[rights][]string) string {
	const shown = 3
	var all []string
	for _, missing := range slices.Sorted(maps.Keys(lacking)) {
		names := slices.Sorted(slices.Values(lacking[missing]))
		grant := fmt.Sprintf("%s on topic %s", missing, strings.Join(names[:min(len(names), shown)], ", "))
		if len(names) > shown {
			grant += fmt.Sprintf(" and %d more", len(names)-shown)
		}
		all = append(all, grant)
	}
	return strings.Join(all, "; ")
}
