package kafka

import (
	"context"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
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
	for _, kind := range sortedNames(byType) {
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
func (c *cluster) describeQuotas(ctx context.Context, l line) (holdings, error) {
	if !c.supports(kmsg.DescribeClientQuotas, 0) {
		return nil, errNoQuotas
	}
	response, err := ask[*kmsg.DescribeClientQuotasResponse](ctx, c.pool, l, kmsg.NewPtrDescribeClientQuotasRequest())
	if err == nil {
		err = explain(brokerError(response.ErrorCode, response.ErrorMessage), "DescribeConfigs on the cluster")
	}
	if err != nil {
		return nil, err
	}
	found := holdings{}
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
func (w *writer) alterQuotas(quotas map[string]resource.Values) operation {
	return operation{
		names:      sortedNames(quotas),
		permission: "AlterConfigs on the cluster",
		records:    func(name string) int { return len(quotas[name]) },
		request: func(names []string) kmsg.Request {
			request := kmsg.NewPtrAlterClientQuotasRequest()
			request.ValidateOnly = w.validateOnly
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
		answers: func(response kmsg.Response) map[string]error {
			answers := map[string]error{}
			for _, entry := range response.(*kmsg.AlterClientQuotasResponse).Entries {
				answers[entityName(entry.Entity)] = brokerError(entry.ErrorCode, entry.ErrorMessage)
			}
			return answers
		},
	}
}
