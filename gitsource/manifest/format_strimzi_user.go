package manifest

import (
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var (
	strimziAuthentication = spec("authentication", "type")
	strimziAuthorization  = spec("authorization", "type")
	strimziACLs           = &aclShape{
		list: spec("authorization", aclsKey), host: yamldoc.Path{"host"}, permission: yamldoc.Path{"type"},
		kind: inResource("type"), name: inResource("name"), pattern: inResource("patternType"),
		prefixed: "prefix", spell: capitalised, bareCluster: true, authorizer: strimziAuthorization,
	}
)

func inResource(key string) yamldoc.Path { return yamldoc.Path{"resource", key} }

func capitalised(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func strimziUser(tool, domain string) *format {
	user := &table{
		tool:     tool,
		defines:  resource.Principal,
		names:    []yamldoc.Path{metadataName},
		fullName: strimziPrincipal,
		cluster:  yamldoc.Path{"metadata", "labels", domain + "/cluster"},
		fields:   camelQuotas(spec("quotas")),
		marks:    []mark{{domain + "/pause-reconciliation", "true"}},
		others:   []yamldoc.Path{strimziAuthentication, spec("authentication", "password"), strimziAuthorization, strimziACLs.list},
		finish:   finishStrimziUser,
	}
	f := user.format()
	f.acls = strimziACLs
	return f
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
func strimziPrincipal(r *reader, o object, name string) string {
	if _, found := given(o, spec("authentication")); !found && !misspeltIn(r, o.Node, spec("authentication")) {
		return resource.UserType + name
	} else if !found {
		return ""
	}
	if written, _ := firstText(r, o, strimziAuthentication); written == "" {
		return ""
	}
	e, _ := o.Entry(strimziAuthentication...)
	switch r.choice(e, "tls", "tls-external", "scram-sha-512") {
	case "":
		return ""
	case "scram-sha-512":
		return resource.UserType + name
	}
	return resource.UserType + "CN=" + name
}

func finishStrimziUser(r *reader, doc *document, o object) {
	if e, found := given(o, strimziAuthentication); found && e.Value.Text != "tls-external" {
		r.warn(e.Key.Line, "credentials are out of scope: topicsync manages the ACLs and quotas of %s, and makes no certificate or password for it", shown(doc.Name))
	}
	if e, found := given(o, strimziAuthorization); found {
		r.choice(e, "simple")
	}
	strimziACLs.read(r, o.Node)
}
