// Package blocked finds the entry of the manual that explains why a resource is blocked.
package blocked

import "strings"

const page = "docs/blocked.md#"

// Invalid is the entry for a definition with an error, whatever that says.
const Invalid = page + "a-file-has-an-error"

// phrases lists, for each entry, the words that only its messages have.
var phrases = map[string][]string{
	"it-exists-already":                    {"It exists already and differs"},
	"it-belongs-to-other-software":         {"By its name, "},
	"it-can-discard-data":                  {"so it waits to be confirmed", "is held back too"},
	"messages-are-unread":                  {"so onUnread: block holds it"},
	"partitions-cannot-be-reduced":         {"they cannot be reduced to"},
	"it-cannot-be-changed-in-place":        {"cannot be changed in place", "can only be set at creation", "Pulsar cannot change that"},
	"a-file-has-an-error":                  {"It is left as it is until the error in"},
	"it-breaks-a-rule":                     {" breaks ", "cannot be checked until"},
	"the-team-is-over-its-budget":          {"and its budget is"},
	"it-may-be-an-old-proposal":            {"topicsync once proposed", "when the tracked branch was force-pushed"},
	"the-definition-may-still-be-there":    {"It is not deleted while", "its last version cannot be read"},
	"too-many-deletions":                   {"deletions are more than the limit", "holds no definitions for this cluster"},
	"the-commit-is-not-trusted":            {"onRemove: delete is not trusted"},
	"something-keeps-changing-it":          {"three times within an hour"},
	"it-would-lock-topicsync-out":          {"would lock topicsync out"},
	"it-cannot-be-compared":                {"cannot be compared, so", "Part of it is left as it is", "not all of it can be deleted"},
	"the-brokers-disagree":                 {"is not the same everywhere"},
	"the-name-is-taken":                    {"and cannot hold "},
	"the-topic-of-a-grant-is-out-of-reach": {"which may give it access to", "names it among its readers or writers"},
	"the-cluster-has-halted":               {" has halted.", "but the record is of", "vanished at once"},
	"the-password-is-missing-or-wrong":     {"Its password cannot be set", "It exists already, and "},
	"the-registry-has-a-newer-version":     {"and the registry has gone on to version"},
	"only-a-reference-changed":             {"This registry overlooks references"},
	"another-schema-refers-to-it":          {"Another subject refers to it"},
}

// Entry goes by the first phrase in the message, since a rule's own words or a broker's may follow. With none, a provider has worded it.
func Entry(message string) string {
	entry, first := "the-cluster-must-not-be-given-it", len(message)
	for name, all := range phrases {
		for _, phrase := range all {
			if at := strings.Index(message, phrase); at >= 0 && at < first {
				entry, first = name, at
			}
		}
	}
	return page + entry
}
