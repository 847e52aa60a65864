package credential

import (
	"context"
	"fmt"
	"strings"

	"topicsync/provider"
)

// Own is how topicsync itself signs in, if that is with a password. Redpanda checks a PLAIN one against its SCRAM users too.
type Own struct {
	User, Mechanism string
	Password        func() (string, error)
}

// Veto says why a user cannot be given the password in its file, or must not be changed, or returns "".
func (k *Kind) Veto(ctx context.Context, change provider.Change) string {
	if change.Deletes() || provider.Unmerged(ctx) {
		return k.Own.lockout(change, "")
	}
	password, err := k.Password(userOf(change.Name))
	if err != nil {
		return "Its password cannot be set: " + err.Error() + "."
	}
	return k.Own.lockout(change, password)
}

// lockout takes the password as "" where it is not known.
func (o Own) lockout(change provider.Change, password string) string {
	const locks = "This would lock topicsync out: it signs in as this user"
	switch {
	case userOf(change.Name) != o.User:
	case change.Deletes():
		return locks + ". Have it sign in as another first, or define the credential again."
	case !strings.EqualFold(o.Mechanism, "plain") && mechanismAfter(change) != mechanismNamed(o.Mechanism):
		return fmt.Sprintf("%s, by %s. Keep that mechanism, or have it sign in as another user first.", locks, mechanismNamed(o.Mechanism))
	case password != "":
		if own, err := o.Password(); err != nil || own != password {
			return locks + ", with another password than the one in secretsDir. Change its password with Kafka's own tools, and then in both places."
		}
	}
	return ""
}
