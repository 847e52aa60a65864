package format

import (
	"slices"
	"strconv"
	"strings"

	"topicsync/gitsource/manifest/internal/acl"
	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var (
	strimziAuthentication = spec("authentication", "type")
	strimziAuthorization  = spec("authorization", "type")
	strimziACLs           = &acl.Shape{
		List: spec("authorization", acl.Key), Host: yamldoc.Path{"host"}, Permission: yamldoc.Path{"type"},
		Kind: inResource("type"), Name: inResource("name"), Pattern: inResource("patternType"),
		Prefixed: "prefix", SpellWord: capitalised, BareCluster: true, Authorizer: strimziAuthorization,
	}
)

func inResource(key string) yamldoc.Path { return yamldoc.Path{"resource", key} }

func capitalised(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func strimziUser(tool, domain string) *document.Format {
	user := &table{
		tool:     tool,
		defines:  resource.Principal,
		names:    []yamldoc.Path{metadataName},
		fullName: strimziPrincipal,
		cluster:  yamldoc.Path{"metadata", "labels", domain + "/cluster"},
		fields:   camelQuotas(spec("quotas")),
		marks:    []mark{{domain + "/pause-reconciliation", "true"}},
		others:   []yamldoc.Path{strimziAuthentication, spec("authentication", "password"), strimziAuthorization, strimziACLs.List},
		finish:   finishStrimziUser,
	}
	f := user.format()
	f.ACLs, f.Refuses = strimziACLs, strimziUserRefuses
	return f
}

// laterOperations came to Kafka after Strimzi and topicctl had made their lists.
var laterOperations = []string{"createTokens", "describeTokens", "twoPhaseCommit"}

// strimziUserRefuses follows the schema of a KafkaUser, which has fewer words and smaller numbers than Kafka.
func strimziUserRefuses(_ document.Draft, field, text string) string {
	entry, isACL := resource.ParseACL(field)
	_, notWhole := strconv.ParseInt(text, 10, 32)
	switch {
	case slices.Contains([]string{"delegationToken", "user"}, entry.Resource):
		return "has no ACLs on a " + entry.Resource
	case slices.Contains(laterOperations, entry.Operation):
		return "has no operation " + entry.Operation
	case !isACL && notWhole != nil && field != resource.QuotaPrefix+"controller_mutation_rate":
		return "takes only a whole number there, up to 2147483647"
	}
	return ""
}

// camelQuotas places the quotas as Strimzi and Jikkou name them.
func camelQuotas(in yamldoc.Path) map[string]yamldoc.Path {
	return map[string]yamldoc.Path{
		resource.QuotaPrefix + "producer_byte_rate":       in.Join("producerByteRate"),
		resource.QuotaPrefix + "consumer_byte_rate":       in.Join("consumerByteRate"),
		resource.QuotaPrefix + "request_percentage":       in.Join("requestPercentage"),
		resource.QuotaPrefix + "controller_mutation_rate": in.Join("controllerMutationRate"),
	}
}

// strimziPrincipal returns "" if it is not known how the user signs in, since that decides its name.
func strimziPrincipal(r *document.Reader, o document.Object, name string) string {
	if _, found := o.Given(spec("authentication")); !found && !r.Misspelt(o.Node, spec("authentication")) {
		return resource.UserType + name
	} else if !found {
		return ""
	}
	if written, _ := r.FirstName(o.Node, strimziAuthentication); written == "" {
		return ""
	}
	e, _ := o.Entry(strimziAuthentication...)
	switch r.Choice(e, "tls", "tls-external", "scram-sha-512") {
	case "":
		return ""
	case "scram-sha-512":
		return resource.UserType + name
	}
	return resource.UserType + "CN=" + name
}

func finishStrimziUser(r *document.Reader, doc *document.Document, o document.Object) {
	if e, found := o.Given(strimziAuthentication); found && e.Value.Text != "tls-external" {
		r.Warn(e.Key.Line, "credentials are out of scope: topicsync manages the ACLs and quotas of %s, and makes no certificate or password for it", advice.Shown(doc.Name))
	}
	if e, found := o.Given(strimziAuthorization); found {
		r.Choice(e, "simple")
	}
	strimziACLs.Read(r, o.Node)
}
