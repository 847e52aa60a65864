package principal

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

const errNoQuotas = provider.Refusal("this broker has no API for quotas")

// entityPart is one part of an entity as Kafka writes it. A nil name is the default.
type entityPart = kmsg.AlterClientQuotasRequestEntryEntity

func partsOf(e *resource.Entity) map[string]*string {
	return map[string]*string{"user": &e.User, "client-id": &e.ClientID, "ip": &e.IP}
}

func entityParts(name string) (parts []entityPart) {
	entity := resource.EntityOf(name)
	byType := partsOf(&entity)
	for _, kind := range slices.Sorted(maps.Keys(byType)) {
		if name := byType[kind]; *name == resource.DefaultEntity {
			parts = append(parts, entityPart{Type: kind})
		} else if *name != "" {
			parts = append(parts, entityPart{Type: kind, Name: name})
		}
	}
	return parts
}

// entityName returns the Principal that an entity is, or "" if no definition could name it.
func entityName[P kmsg.DescribeClientQuotasResponseEntryEntity | kmsg.AlterClientQuotasResponseEntryEntity](parts []P) string {
	var entity resource.Entity
	for _, p := range parts {
		part := entityPart(p)
		switch name := partsOf(&entity)[part.Type]; {
		case name == nil, part.Name != nil && (*part.Name == "" || *part.Name == resource.DefaultEntity):
			return ""
		case part.Name == nil:
			*name = resource.DefaultEntity
		default:
			*name = *part.Name
		}
	}
	if len(parts) == 0 || resource.EntityOf(entity.Name()) != entity {
		return ""
	}
	return entity.Name()
}

// describeQuotas reads every quota in one request. It leaves out those that no definition could name.
func describeQuotas(ctx context.Context, c *wire.Cluster, address string) (fieldsByName, error) {
	if !c.Supports(kmsg.DescribeClientQuotas, 0) {
		return nil, errNoQuotas
	}
	response, err := wire.Ask[*kmsg.DescribeClientQuotasResponse](ctx, c.At(address), kmsg.NewPtrDescribeClientQuotasRequest())
	if err == nil {
		err = wire.WithGrant(wire.BrokerError(response.ErrorCode, response.ErrorMessage), "DescribeConfigs on the cluster")
	}
	if err != nil {
		return nil, err
	}
	found := fieldsByName{}
	for _, entry := range response.Entries {
		name := entityName(entry.Entity)
		for _, quota := range entry.Values {
			if field := resource.QuotaPrefix + quota.Key; name != "" && resource.Principal.Known(field) != nil {
				found.put(name, field, strconv.FormatFloat(quota.Value, 'f', -1, 64))
			}
		}
	}
	return found, nil
}

// alterQuotas touches only the given fields of each principal; an unset value removes its quota.
func alterQuotas(w *wire.Writer, quotas map[string]resource.Values) wire.Operation {
	return wire.Operation{
		Names:      slices.Sorted(maps.Keys(quotas)),
		Permission: "AlterConfigs on the cluster",
		Records:    func(name string) int { return len(quotas[name]) },
		Request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrAlterClientQuotasRequest()
			request.ValidateOnly = w.ValidateOnly
			for _, name := range names {
				entry := kmsg.AlterClientQuotasRequestEntry{Entity: entityParts(name)}
				for _, field := range quotas[name].Names() {
					value := quotas[name][field]
					number, _ := strconv.ParseFloat(value.Text, 64) // what is no number is 0, which the broker refuses
					entry.Ops = append(entry.Ops, kmsg.AlterClientQuotasRequestEntryOp{
						Key: strings.TrimPrefix(field, resource.QuotaPrefix), Value: number, Remove: !value.IsSet,
					})
				}
				request.Entries = append(request.Entries, entry)
			}
			return request
		},
		Answers: func(response kmsg.Response, _ []string, answers map[string]error) {
			for _, entry := range response.(*kmsg.AlterClientQuotasResponse).Entries {
				answers[entityName(entry.Entity)] = wire.BrokerError(entry.ErrorCode, entry.ErrorMessage)
			}
		},
	}
}
