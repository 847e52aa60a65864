package kafkatest

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/reconcile/resource"
)

// ChangePrincipal adds or removes one ACL or quota of a user, as another tool would.
func ChangePrincipal(ctx context.Context, admin *kadm.Client, name, field string, value resource.Value) error {
	acl, isACL := resource.ParseACL(field)
	if !isACL {
		number, _ := strconv.ParseFloat(value.Text, 64)
		results, err := admin.AlterClientQuotas(ctx, []kadm.AlterClientQuotaEntry{{
			Entity: kadm.ClientQuotaEntity{{Type: "user", Name: new(strings.TrimPrefix(name, resource.UserType))}},
			Ops:    []kadm.AlterClientQuotaOp{{Key: strings.TrimPrefix(field, resource.QuotaPrefix), Value: number, Remove: !value.IsSet}},
		}})
		if err != nil {
			return err
		}
		return results[0].Err
	}
	builder, err := exactly(name, acl)
	if err != nil {
		return err
	}
	if value.IsSet {
		results, err := admin.CreateACLs(ctx, builder)
		for _, result := range results {
			err = cmp.Or(err, result.Err)
		}
		return err
	}
	results, err := admin.DeleteACLs(ctx, builder)
	for _, result := range results {
		err = cmp.Or(err, result.Err)
	}
	return err
}

func exactly(principal string, acl resource.ACL) (*kadm.ACLBuilder, error) {
	operation, err := kmsg.ParseACLOperation(acl.Operation)
	b := kadm.NewACLs().Operations(operation).ResourcePatternType(kadm.ACLPatternLiteral)
	if acl.Prefixed {
		b.ResourcePatternType(kadm.ACLPatternPrefixed)
	}
	if acl.Deny {
		b.Deny(principal).DenyHosts(acl.Host)
	} else {
		b.Allow(principal).AllowHosts(acl.Host)
	}
	switch acl.Resource {
	case "topic":
		b.Topics(acl.Name)
	case "group":
		b.Groups(acl.Name)
	case "transactionalId":
		b.TransactionalIDs(acl.Name)
	case resource.ClusterResource:
		b.Clusters()
	}
	return b, err
}
