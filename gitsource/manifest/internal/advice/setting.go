package advice

import (
	"regexp"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

var (
	// SettingName matches what a broker could call a setting.
	SettingName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	otherUnit   = regexp.MustCompile(`\.(millis|milliseconds|s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|days?|time)$`)
	otherSize   = regexp.MustCompile(`\.([kmg]i?b|size)$`)

	// otherNames maps what brokers and other tools call a field, folded, to our name for it.
	otherNames = map[string]string{
		"numpartitions": resource.Partitions, "partitioncount": resource.Partitions,
		"replicas": resource.ReplicationFactor, "replication": resource.ReplicationFactor, "defaultreplicationfactor": resource.ReplicationFactor,
		"retention": "config.retention.ms", "rollms": "config.segment.ms", "rolljitterms": "config.segment.jitter.ms",
		"messagemaxbytes": "config.max.message.bytes", "minisr": "config.min.insync.replicas",
		"flushintervalms": "config.flush.ms", "flushintervalmessages": "config.flush.messages",
	}
)

// OurName returns the field that a key is, or is another tool's word for, or "".
func OurName(kind *resource.Kind, key string) string {
	if kind.Known(key) != nil {
		return key
	}
	return otherNames[Fold(key)]
}

// MistakenSetting returns the field that an unlisted name surely stands for, or nil.
func MistakenSetting(kind *resource.Kind, name string) *resource.Field {
	short := strings.ToLower(resource.ShortName(name))
	if kind == resource.BrokerConfig {
		return mistakenBrokerSetting(kind, short)
	}
	short = strings.TrimPrefix(strings.TrimPrefix(short, "log."), "cleaner.")
	short = inBrokerUnits(short)
	if field := kind.Known(otherNames[Fold(short)]); field != nil {
		return field
	}
	return nearestField(kind, short, typoDistance)
}

// mistakenBrokerSetting also tries the name with the prefix and the units that brokers use.
func mistakenBrokerSetting(kind *resource.Kind, short string) *resource.Field {
	inUnits := inBrokerUnits(short)
	for _, name := range []string{short, "log." + short, inUnits, "log." + inUnits} {
		if field := nearestField(kind, name, typoDistance); field != nil {
			return field
		}
	}
	return nil
}

// inBrokerUnits turns retention.hours into retention.ms, and segment.mb into segment.bytes.
func inBrokerUnits(name string) string {
	return otherSize.ReplaceAllString(otherUnit.ReplaceAllString(name, ".ms"), ".bytes")
}

// SimilarSetting ends the warning about a setting that may be a vendor's or a mistake.
func SimilarSetting(kind *resource.Kind, name string) string {
	short := resource.ShortName(name)
	if field := nearestField(kind, short, min(len(short)/4, 5)); field != nil {
		return ". Did you mean " + resource.ShortName(field.Name) + "?"
	}
	return ""
}

func nearestField(kind *resource.Kind, short string, within int) *resource.Field {
	names := make([]string, len(kind.Fields))
	for i, field := range kind.Fields {
		names[i] = resource.ShortName(field.Name)
	}
	if i := slices.Index(names, closest(short, names, within)); i >= 0 {
		return kind.Fields[i]
	}
	return nil
}
