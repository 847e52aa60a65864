package manifest

import (
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

const (
	pulsarTool       = "the Pulsar resources operator"
	pulsarAPIVersion = "resource.streamnative.io/v1alpha1"

	cleanUp = "CleanUpAfterDeletion"
	keep    = "KeepAfterDeletion"

	retentionSize = resource.ConfigPrefix + "retentionSize"
)

var pulsarOperator = &api{
	current: pulsarAPIVersion,
	kinds: map[string]*format{
		"PulsarTenant":     pulsarFormat(resource.PulsarTenant),
		"PulsarNamespace":  pulsarFormat(resource.PulsarNamespace, quotaType),
		"PulsarTopic":      pulsarFormat(resource.PulsarTopic, quotaType, spec("persistent")),
		"PulsarPermission": {tool: pulsarTool, layout: permissionLayout, read: readPermission, oneCluster: true, parts: pulsarPermissions},
	},
	skipped: map[string]string{
		"PulsarConnection": "it is a PulsarConnection. Addresses and credentials come from topicsync's own configuration",
	},
}

var (
	connectionName  = spec("connectionRef", "name")
	lifecyclePolicy = spec("lifecyclePolicy")
	quotaType       = spec("backlogQuotaType")
)

// pulsarFormat derives a table from the kind, whose fields have the operator's names.
func pulsarFormat(kind *resource.Kind, others ...yamldoc.Path) *format {
	t := &table{
		tool:      pulsarTool,
		defines:   kind,
		names:     []yamldoc.Path{spec("name")},
		cluster:   connectionName,
		fields:    map[string]yamldoc.Path{},
		translate: fromPulsarOperator,
		marks:     []mark{{"cloud.streamnative.io/managed", "false"}},
		others:    append(others, lifecyclePolicy),
		finish:    finishPulsar,
	}
	for _, field := range kind.Fields {
		t.fields[field.Name] = spec(strings.Split(resource.ShortName(field.Name), ".")...)
	}
	// The operator has one policy for both limits of a quota.
	delete(t.fields, resource.ConfigPrefix+"backlogQuotaTimeRetentionPolicy")
	if kind == resource.PulsarTopic {
		t.fullName = withPersistence
	}
	f := t.format()
	f.oneCluster, f.parts, f.spell = true, pulsarPermissions, spellForPulsarOperator
	return f
}

// withPersistence follows the operator, for which a scheme in the name wins.
func withPersistence(r *reader, o object, name string) string {
	if e, found := given(o, spec("persistent")); found && !strings.Contains(name, "://") {
		if persistent := r.option(e, resource.Field{Type: resource.Bool}); persistent == "" {
			return ""
		} else if persistent == "false" {
			return "non-" + resource.PulsarTopic.Normalize(name)
		}
	}
	return name
}

func finishPulsar(r *reader, _ *document, o object) {
	if e, found := given(o, lifecyclePolicy); found {
		r.layer.deleteOnRemove = new(r.choice(e, cleanUp, keep) == cleanUp)
	}
	// Each limit that is given is written, whichever the type names.
	if e, found := given(o, quotaType); found {
		r.choice(e, "destination_storage", "message_age")
	}
}

// fromPulsarOperator respells the values to which the operator gives a meaning of its own.
func fromPulsarOperator(field, text string) (ours string, isSet bool) {
	switch resource.ShortName(field) + "=" + text {
	case "messageTTL=-1":
		return "0", true
	case "subscriptionExpirationTime=-1", "topicAutoCreationConfig.partitions=0", "schemaCompatibilityStrategy=UNDEFINED":
		return "", false
	}
	if field == retentionSize {
		// Digits are bytes in a Kubernetes quantity, and mebibytes to the broker.
		if bytes, err := (&resource.Field{Type: resource.Integer}).Parse(text); err == nil && number(bytes) > 0 {
			return bytes + "B", true
		}
	}
	return text, true
}

// spellForPulsarOperator keeps to the types of the operator's schema.
func spellForPulsarOperator(field *resource.Field, text string, previous *yamldoc.Node) yamldoc.Value {
	isQuantity := field.Name == retentionSize || field.Name == resource.ConfigPrefix+"backlogQuotaLimitSize"
	if previous != nil && (previous.Null || field.Unit > 0 && !endsInUnit(previous.Text)) {
		previous = nil
	}
	value := spell(field, text, previous)
	switch {
	case isQuantity:
		value.Text = strings.TrimSuffix(value.Text, "B")
	case field.Type == resource.Size && previous == nil:
		value.Text = text
	case field.Type == resource.Duration:
		value.Typed = endsInUnit(value.Text) // it is a string, even when it is 0 or -1
	case field.Type == resource.Decimal:
		value.Typed = false
	}
	return value
}

func endsInUnit(text string) bool { return strings.TrimRight(text, "0123456789") == text }
