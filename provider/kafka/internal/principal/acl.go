package principal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

const (
	// aclVersion is the first with prefixed patterns. An older request would make them literal.
	aclVersion  = 1
	clusterName = "kafka-cluster"
	// firstACLCode is Kafka's number for the first of resource.ACLResources and of resource.ACLOperations.
	firstACLCode = 2

	errNoAuthorizer = provider.Refusal("the cluster has no authorizer, so it has no ACLs and enforces none. Set authorizer.class.name on the brokers, or remove the ACLs from Git")
	errNoACLs       = provider.Refusal("this broker has no API for ACLs")
)

// fieldsByName maps each principal's name to its fields.
type fieldsByName map[string]resource.Fields

func (h fieldsByName) put(name, field, value string) {
	if h[name] == nil {
		h[name] = resource.Fields{}
	}
	h[name][field] = value
}

// describeACLs reads every ACL in one request. It leaves out those that no definition could name.
// The filter is nil, or the dialect's.
func describeACLs(ctx context.Context, c *wire.Cluster, address string, filter *string) (fieldsByName, error) {
	if !c.Supports(kmsg.DescribeACLs, aclVersion) {
		return nil, errNoACLs
	}
	request := kmsg.NewPtrDescribeACLsRequest()
	request.ResourceType, request.ResourcePatternType = kmsg.ACLResourceTypeAny, kmsg.ACLResourcePatternTypeAny
	request.Operation, request.PermissionType, request.Principal = kmsg.ACLOperationAny, kmsg.ACLPermissionTypeAny, filter
	response, err := wire.Ask[*kmsg.DescribeACLsResponse](ctx, c.At(address), request)
	if err == nil {
		err = wire.WithGrant(aclError(response.ErrorCode, response.ErrorMessage), "Describe on the cluster")
	}
	if err != nil {
		return nil, err
	}
	found := fieldsByName{}
	for _, r := range response.Resources {
		for _, entry := range r.ACLs {
			if acl, known := aclOf(r, entry); known && resource.TakesACLs(entry.Principal) {
				found.put(entry.Principal, acl.Field(), resource.ACLPresent)
			}
		}
	}
	return found, nil
}

func aclError(code int16, message *string) error {
	if code == kerr.SecurityDisabled.Code {
		return errNoAuthorizer
	}
	return wire.BrokerError(code, message)
}

func aclOf(r kmsg.DescribeACLsResponseResource, entry kmsg.DescribeACLsResponseResourceACL) (resource.ACL, bool) {
	acl := resource.ACL{
		Deny: entry.PermissionType == kmsg.ACLPermissionTypeDeny, Operation: aclWord(resource.ACLOperations, int(entry.Operation)),
		Resource: aclWord(resource.ACLResources, int(r.ResourceType)), Name: r.ResourceName,
		Prefixed: r.ResourcePatternType == kmsg.ACLResourcePatternTypePrefixed, Host: entry.Host,
	}
	named := acl.Name != ""
	if acl.Resource == resource.ClusterResource {
		named, acl.Name = acl.Name == clusterName, ""
	}
	return acl, named && acl.Operation != "" && acl.Resource != "" && acl.Host != "" &&
		(acl.Prefixed || r.ResourcePatternType == kmsg.ACLResourcePatternTypeLiteral) &&
		(acl.Deny || entry.PermissionType == kmsg.ACLPermissionTypeAllow)
}

func aclWord(words []string, code int) string {
	if i := code - firstACLCode; i >= 0 && i < len(words) {
		return words[i]
	}
	return ""
}

func operationCode(operation string) kmsg.ACLOperation {
	return kmsg.ACLOperation(firstACLCode + slices.Index(resource.ACLOperations, operation))
}

// binding is an ACL with its principal: all seven of Kafka's fields.
type binding struct {
	principal string
	resource.ACL
}

func (b binding) String() string { return b.principal + "\n" + b.ACL.String() }

func (b binding) creation() kmsg.CreateACLsRequestCreation {
	c := kmsg.CreateACLsRequestCreation{
		ResourceType: kmsg.ACLResourceType(firstACLCode + slices.Index(resource.ACLResources, b.Resource)),
		ResourceName: b.Name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: b.principal, Host: b.Host, Operation: operationCode(b.Operation), PermissionType: kmsg.ACLPermissionTypeAllow,
	}
	if b.Resource == resource.ClusterResource {
		c.ResourceName = clusterName
	}
	if b.Prefixed {
		c.ResourcePatternType = kmsg.ACLResourcePatternTypePrefixed
	}
	if b.Deny {
		c.PermissionType = kmsg.ACLPermissionTypeDeny
	}
	return c
}

// filter matches this binding and no other.
func (b binding) filter() kmsg.DeleteACLsRequestFilter {
	c := b.creation()
	return kmsg.DeleteACLsRequestFilter{
		ResourceType: c.ResourceType, ResourceName: &c.ResourceName, ResourcePatternType: c.ResourcePatternType,
		Principal: &c.Principal, Host: &c.Host, Operation: c.Operation, PermissionType: c.PermissionType,
	}
}

func createACLs(bindings []binding) wire.Operation {
	return aclOperation(bindings, func(batch []binding) kmsg.Request {
		request := kmsg.NewPtrCreateACLsRequest()
		for _, b := range batch {
			request.Creations = append(request.Creations, b.creation())
		}
		return request
	}, func(response kmsg.Response) (outcomes []error) {
		for _, r := range response.(*kmsg.CreateACLsResponse).Results {
			outcomes = append(outcomes, aclError(r.ErrorCode, r.ErrorMessage))
		}
		return outcomes
	})
}

func deleteACLs(bindings []binding) wire.Operation {
	return aclOperation(bindings, func(batch []binding) kmsg.Request {
		request := kmsg.NewPtrDeleteACLsRequest()
		for _, b := range batch {
			request.Filters = append(request.Filters, b.filter())
		}
		return request
	}, func(response kmsg.Response) (outcomes []error) {
		for _, r := range response.(*kmsg.DeleteACLsResponse).Results {
			err := aclError(r.ErrorCode, r.ErrorMessage)
			for _, matched := range r.MatchingACLs {
				err = errors.Join(err, aclError(matched.ErrorCode, matched.ErrorMessage))
			}
			outcomes = append(outcomes, err)
		}
		return outcomes
	})
}

// aclOperation sends bindings in their order. The broker's answers name nothing, so they are matched by place.
func aclOperation(bindings []binding, request func([]binding) kmsg.Request, outcomes func(kmsg.Response) []error) wire.Operation {
	byName := make(map[string]binding, len(bindings))
	op := wire.Operation{Permission: "Alter on the cluster"}
	for _, b := range bindings {
		op.Names, byName[b.String()] = append(op.Names, b.String()), b
	}
	op.Request = func(names []string) kmsg.Request {
		batch := make([]binding, len(names))
		for i, name := range names {
			batch[i] = byName[name]
		}
		return request(batch)
	}
	op.Answers = func(response kmsg.Response, sent []string, answers map[string]error) {
		if all := outcomes(response); len(all) == len(sent) {
			for i, name := range sent {
				answers[name] = all[i]
			}
		}
	}
	return op
}

// clusterRights asks which operations on the cluster are ours.
func clusterRights(ctx context.Context, c *wire.Cluster) ([]string, error) {
	if !c.Supports(kmsg.DescribeCluster, 0) {
		return nil, provider.ErrUnchecked
	}
	request := kmsg.NewPtrDescribeClusterRequest()
	request.IncludeClusterAuthorizedOperations = true
	response, err := wire.Ask[*kmsg.DescribeClusterResponse](ctx, c.At(c.Controller()), request)
	if err == nil {
		err = wire.BrokerError(response.ErrorCode, response.ErrorMessage)
	}
	if err != nil {
		return nil, fmt.Errorf("asking for topicsync's own rights: %w", err)
	}
	return slices.DeleteFunc(slices.Clone(resource.ACLOperations), func(operation string) bool {
		return response.ClusterAuthorizedOperations&(1<<operationCode(operation)) == 0
	}), nil
}
