package format

import (
	"strings"

	"topicsync/gitsource/manifest/internal/document"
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
	kinds: map[string]*document.Format{
		"PulsarTenant":     pulsarFormat(resource.PulsarTenant),
		"PulsarNamespace":  pulsarFormat(resource.PulsarNamespace, quotaType),
		"PulsarTopic":      pulsarFormat(resource.PulsarTopic, quotaType, spec("persistent")),
		"PulsarPermission": {Tool: pulsarTool, Layout: permissionLayout, Read: readPermission, OneCluster: true, Parts: pulsarPermissions},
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
func pulsarFormat(kind *resource.Kind, others ...yamldoc.Path) *document.Format {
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
	f.OneCluster, f.Parts, f.Spell = true, pulsarPermissions, spellForPulsarOperator
	return f
}

// withPersistence follows the operator, for which a scheme in the name wins.
func withPersistence(r *document.Reader, o document.Object, name string) string {
	if e, found := o.Given(spec("persistent")); found && !strings.Contains(name, "://") {
		if persistent := r.Option(e, resource.Field{Type: resource.Bool}); persistent == "" {
			return ""
		} else if persistent == "false" {
			return "non-" + resource.PulsarTopic.Normalize(name)
		}
	}
	return name
}

func finishPulsar(r *document.Reader, _ *document.Document, o document.Object) {
	if e, found := o.Given(lifecyclePolicy); found {
		r.Layer.Manage(document.OnRemove, map[string]string{cleanUp: "delete", keep: "keep"}[r.Choice(e, cleanUp, keep)])
	}
	// Each limit that is given is written, whichever the type names.
	if e, found := o.Given(quotaType); found {
		r.Choice(e, "destination_storage", "message_age")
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
		if bytes, err := (&resource.Field{Type: resource.Integer}).Parse(text); err == nil && document.Number(bytes) > 0 {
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
	value := document.Spell(field, text, previous)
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
