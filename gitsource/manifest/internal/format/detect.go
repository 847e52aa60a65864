package format

import (
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/native"
	"topicsync/gitsource/manifest/internal/yamldoc"
)

// apis lists the tools whose documents have an apiVersion. Any other is a case in formatOf.
var apis = []*api{strimzi, eventStreams, koperator, redpanda, confluent, jikkou, jikkouCore, crossplane, crossplaneNamespaced, pulsarOperator}

// Parts lists the formats whose documents add fields to another's definition.
var Parts = []*document.PartFormat{pulsarPermissions, topicctlACLParts, jikkouQuotaParts}

// formatOf returns the format that an object is meant to be in, mistakes and all, or nil.
func formatOf(o document.Object) *document.Format {
	switch {
	case o.Kind != yamldoc.Map:
		return nil
	case o.APIVersion != "" || o.Get("apiVersion") != nil:
		return kubernetesFormat(o)
	case looksLikeTopicctlACL(o.Node):
		return topicctlACL
	case looksLikeTopicctl(o.Node):
		return topicctl
	case o.Get("spec") != nil && IsToolKind(o.KindName):
		return refusal(o.Line, "this %s has no apiVersion. Add one, which says whose format it is", o.KindName)
	case native.Claims(o.Node):
		return native.Format
	}
	return nil
}

// refusal is the format of a document that was meant as a definition and cannot
// be read. Skipping it would pass for the removal of that definition.
func refusal(line int, message string, args ...any) *document.Format {
	return &document.Format{Read: func(r *document.Reader, _ document.Object) *document.Document {
		r.Fail(line, message, args...)
		return nil
	}}
}
