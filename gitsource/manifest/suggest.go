package manifest

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"topicsync/reconcile/resource"
)

// typo is the most letters by which a slip of the hand differs from what was meant.
const typo = 2

var (
	settingName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	otherUnit   = regexp.MustCompile(`\.(millis|milliseconds|s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|days?|time)$`)
	otherSize   = regexp.MustCompile(`\.([kmg]i?b|size)$`)

	// otherNames maps what brokers and other tools call a field, squashed, to our name for it.
	otherNames = map[string]string{
		"numpartitions": resource.Partitions, "partitioncount": resource.Partitions,
		"replicas": resource.ReplicationFactor, "replication": resource.ReplicationFactor, "defaultreplicationfactor": resource.ReplicationFactor,
		"retention": "config.retention.ms", "rollms": "config.segment.ms", "rolljitterms": "config.segment.jitter.ms",
		"messagemaxbytes": "config.max.message.bytes", "minisr": "config.min.insync.replicas",
		"flushintervalms": "config.flush.ms", "flushintervalmessages": "config.flush.messages",
	}
)

// squash drops case and punctuation, so that retentionMs and RETENTION_MS both match retention.ms.
func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// closest returns the first of the candidates nearest to a word, or "" if none is within that many letters.
func closest(word string, candidates []string, within int) string {
	best, word := "", squash(word)
	for _, candidate := range candidates {
		squashed := squash(candidate)
		if gap := len(word) - len(squashed); gap > within || -gap > within {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, squashed); distance <= within {
			best, within = candidate, distance-1
		}
	}
	return best
}

// slip returns the key that a word is surely a mistake for, or "".
func slip(word string, keys []string) string { return closest(word, keys, min(typo, len(word)/2)) }

// advise ends a message with a guess at what was meant, or else with the fallback.
func advise(word string, candidates []string, fallback string) string {
	if meant := slip(word, candidates); meant != "" {
		return "Did you mean " + shown(meant) + "?"
	}
	return fallback
}

// adviseAmong ends a message with a guess at what was meant, or else with all the choices.
func adviseAmong(word string, choices []string) string {
	return advise(word, choices, "Use one of: "+strings.Join(choices, ", "))
}

// mistakenSetting returns the field that an unlisted name surely stands for, or nil.
func mistakenSetting(kind *resource.Kind, name string) *resource.Field {
	short := strings.ToLower(resource.ShortName(name))
	if kind == resource.BrokerConfig {
		return mistakenBrokerSetting(kind, short)
	}
	short = strings.TrimPrefix(strings.TrimPrefix(short, "log."), "cleaner.")
	short = inBrokerUnits(short)
	if field := kind.Known(otherNames[squash(short)]); field != nil {
		return field
	}
	return nearestField(kind, short, typo)
}

// mistakenBrokerSetting also tries the name with the prefix and the units that brokers use.
func mistakenBrokerSetting(kind *resource.Kind, short string) *resource.Field {
	inUnits := inBrokerUnits(short)
	for _, name := range []string{short, "log." + short, inUnits, "log." + inUnits} {
		if field := nearestField(kind, name, typo); field != nil {
			return field
		}
	}
	return nil
}

// inBrokerUnits turns retention.hours into retention.ms, and segment.mb into segment.bytes.
func inBrokerUnits(name string) string {
	return otherSize.ReplaceAllString(otherUnit.ReplaceAllString(name, ".ms"), ".bytes")
}

// similarSetting ends the warning about a setting that may be a vendor's or a mistake.
func similarSetting(kind *resource.Kind, name string) string {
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
