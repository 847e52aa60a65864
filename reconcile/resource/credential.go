package resource

import (
	"fmt"
	"regexp"
)

// The fields of a Credential.
const (
	Mechanism = "mechanism"
	// PasswordVersion is a number in Git. On the cluster it is a mark that changes whenever the password is set.
	PasswordVersion = "version"
)

// Credential is a SCRAM user's password.
var Credential = describe(Kind{
	Name: "Credential", Broker: Kafka, Setting: "secretsDir",
	Doc: "The password of a SCRAM user, such as User:billing. It is in the file of that name, billing, in the cluster's secretsDir.",
	Fields: []*Field{
		{Name: Mechanism, Type: Enum, Choices: []string{"SCRAM-SHA-512", "SCRAM-SHA-256"}, Intrinsic: true, Default: "SCRAM-SHA-512", Doc: "Omitted, SCRAM-SHA-512."},
		{Name: PasswordVersion, Type: Integer, Range: atLeast(0), Opaque: true, Intrinsic: true, Default: "1", Doc: "Change it to have the password set again. Omitted, 1."},
	},
	CheckName: func(name string) error {
		if !credentialName.MatchString(name) {
			return fmt.Errorf("%q cannot be a credential's name, which also names its file. Write User: and then letters, digits, dots, hyphens, underscores or @, as in User:billing", name)
		}
		return nil
	},
})

var credentialName = regexp.MustCompile(`^User:\w[\w.@+-]{0,199}$`)
