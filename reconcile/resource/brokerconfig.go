package resource

import (
	"cmp"
	"slices"
	"strings"
)

// BrokerConfig is a Kafka cluster's own settings.
var BrokerConfig = describe(Kind{
	Name:      "BrokerConfig",
	Doc:       "The settings of a whole Kafka cluster. Each cluster has one, which has no name.",
	Broker:    Kafka,
	Singleton: true,
	Fields: slices.SortedFunc(slices.Values(settings(slices.Concat(defaultsOfTopics(), dynamicSettings, restartSettings))),
		func(a, b *Field) int { return cmp.Compare(a.Name, b.Name) }),
	Other:     vendorSetting,
	Refuses:   refuseBrokerSetting,
	Fold:      func(string) string { return "" },
	CheckName: func(string) error { return nil },
})

// defaultsOfTopics gives each default the type and the data guard of its topic setting.
func defaultsOfTopics() (fields []*Field) {
	for ofTopic, ofBroker := range topicDefaults {
		field := *Topic.Known(ConfigPrefix + ofTopic)
		field.Name, field.Doc = ofBroker, "Default for a topic's "+ofTopic+"."
		// Kafka's controller sets this default itself, and refuses its removal.
		field.Intrinsic = ofBroker == "min.insync.replicas"
		fields = append(fields, &field)
	}
	return fields
}

func unitInName(name string) Type {
	switch {
	case strings.HasSuffix(name, ".ms"):
		return Duration
	case strings.HasSuffix(name, ".bytes"):
		return Size
	}
	return Text
}

var (
	// secretSettings covers Kafka's password-typed keys under any listener's prefix, and plugins' usual names.
	secretSettings = []string{
		"*password", "*passphrase", "*secret", "*secret.key", "*secret.access.key", "*master.key", "*api.key", "*account.key",
		"*jaas.config", "*.token", "*.user.info", "*credentials.json", "*.license",
		"*ssl.keystore.key", "*ssl.keystore.certificate.chain", "*ssl.truststore.certificates",
	}
	throttleSettings = []string{"*.replication.throttled.rate", "replica.alter.log.dirs.io.max.bytes.per.second"}
	identitySettings = []string{"advertised.listeners", "broker.id", "broker.rack", "cordoned.log.dirs", "listeners", "node.id", "process.roles"}
)

func refuseBrokerSetting(field string) string {
	key := strings.ToLower(ShortName(field))
	switch ofBroker := topicDefaults[key]; {
	case MatchAny(secretSettings, key):
		return "is a secret, and secrets do not belong in Git. Remove it, change it if it was pushed, and set it on the brokers"
	case MatchAny(throttleSettings, key):
		return "is a throttle, which tools set on single brokers while replicas move. Remove it"
	case slices.Contains(identitySettings, key):
		return "belongs to one broker, not to the cluster. Remove it, and set it in each broker's own file"
	case ofBroker != "" && ofBroker != key:
		return "is a topic's setting, which a broker would accept and ignore. Did you mean " + ofBroker + "?"
	}
	return ""
}
