package resource

import (
	"errors"
	"regexp"
	"strings"
)

// The fields of a Connector that are not its configuration.
const (
	ConnectCluster = "connect"
	ConnectorClass = "class"
	ConnectorState = "state"
)

// Hidden is the value of a field whose real one is a secret. It is never written, to Git or to a cluster.
const Hidden = "(a secret)"

// Connector is a connector on Kafka Connect.
var Connector = describe(Kind{
	Name: "Connector", Broker: Kafka, Setting: "connect",
	Doc: "A connector on one of the cluster's Kafka Connect clusters.",
	Fields: []*Field{
		{Name: ConnectCluster, Intrinsic: true, CreateOnly: true, Doc: "Which of the configured Connect clusters has it. It may be omitted where there is one."},
		{Name: ConnectorClass, Intrinsic: true, Required: true, Doc: "Its connector.class."},
		{Name: ConnectorState, Type: Enum, Choices: []string{"running", "paused", "stopped"}, Intrinsic: true, Default: "running", Doc: "Whether it runs. Omitted, running."},
	},
	Maps:      []*Field{{Name: "config", Type: Verbatim, Doc: "Its other settings. A secret is given as a config provider's reference, such as ${file:/etc/db.properties:password}."}},
	CheckName: checkPlainName("connector", `/\%`), // Connect's web server refuses a path with one of those
	Needs: func(fields Fields) (keys []Key) {
		for _, topic := range Members(fields[ConfigPrefix+"topics"] + "," + fields[ConfigPrefix+"topic"] + "," + fields[ConfigPrefix+"kafka.topic"]) {
			keys = append(keys, Key{Topic.Name, topic}, Key{Schema.Name, topic + "-key"}, Key{Schema.Name, topic + "-value"})
		}
		for _, text := range fields {
			for _, user := range signsInAs.FindAllStringSubmatch(text, -1) {
				keys = append(keys, Key{Credential.Name, UserType + user[1]}, Key{Principal.Name, UserType + user[1]})
			}
		}
		return keys
	},
})

var (
	signsInAs         = regexp.MustCompile(`LoginModule .*\busername=["']?([\w.@-]+)`)
	providerReference = regexp.MustCompile(`\$\{[a-zA-Z]\w*:[^}]+\}`)
	secretWords       = `(pass(word|wd|phrase)?|pwd|secret|token|credentials?|(api|access|secret|private|account|license|sas|auth|keystore|shared)[._-]?key|user\.info|keyfile|authorization|signature)`
	secretKey         = regexp.MustCompile(`(?i)(` + `(^|[._-])` + secretWords + `|password|secret|token)([._-]?(json|value|string|base64))?$`)
	secretWithin      = regexp.MustCompile(`(?i)://[^/\s:@]*:[^/\s@\x00]+@|` + `(\b|_)` + secretWords + `["']?\s*[=:]\s*["']?(bearer |basic )?[^\s"';&,\x00]|-----BEGIN [A-Z ]*PRIVATE KEY`)
)

// IsLiteralSecret reports whether a connector's setting seems to hold a secret itself, and not a config provider's reference to one.
func IsLiteralSecret(key, value string) bool {
	rest := providerReference.ReplaceAllString(value, "\x00")
	if secretKey.MatchString(key) && !isBoolWord(value) {
		// What stands beside a reference may be a user's name, or a word such as Bearer.
		return strings.TrimSpace(value) != "" && !strings.HasSuffix(strings.TrimSpace(rest), "\x00")
	}
	return secretWithin.MatchString(strings.NewReplacer("Bearer \x00", "\x00", "Basic \x00", "\x00").Replace(rest))
}

func (f *Field) parseVerbatim(text string) (string, error) {
	switch key := ShortName(f.Name); {
	case key == "name" || key == "connector.class":
		return "", errors.New("is given outside config, as name or class. Remove it here")
	case text == Hidden || IsLiteralSecret(key, text):
		return "", errors.New("seems to hold a secret, which must not be in Git. Have a config provider give it, as in ${file:/etc/db.properties:password}, and change the secret if it was pushed")
	}
	return text, nil
}
