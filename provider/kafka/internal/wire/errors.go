package wire

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"topicsync/provider"
)

// refusals lists the codes which mean that nothing was written, and that asking again will not help.
var refusals = []*kerr.Error{
	kerr.InvalidConfig, kerr.InvalidRequest, kerr.PolicyViolation, kerr.UnsupportedVersion,
	kerr.InvalidPartitions, kerr.InvalidReplicationFactor, kerr.InvalidReplicaAssignment,
	kerr.InvalidTopicException, kerr.TopicAlreadyExists, kerr.TopicDeletionDisabled,
	kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.UnacceptableCredential,
}

// answer is an error code with the broker's own words.
type answer struct {
	code  *kerr.Error
	words string
}

func (a *answer) Error() string { return a.words }
func (a *answer) Unwrap() error { return a.code }

// BrokerError returns the error that a code in an answer stands for, or nil.
func BrokerError(code int16, message *string) error {
	if code == 0 {
		return nil
	}
	known := kerr.TypedErrorForCode(code)
	words := strings.TrimSpace(Text(message))
	if words == "" {
		words = known.Description
	}
	return &answer{known, fmt.Sprintf("%s (%s)", words, known.Message)}
}

// WithGrant adds the permission to grant, if that is what is missing.
func WithGrant(err error, permission string) error {
	if isDenial(err) {
		return fmt.Errorf("%w. Grant %s", err, permission)
	}
	return err
}

func isDenial(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.ClusterAuthorizationFailed)
}

// Denial is a refusal that is only for lack of a right.
type Denial string

func (d Denial) Error() string   { return string(d) }
func (d Denial) Unwrap() []error { return []error{provider.Refusal(d), provider.ErrNotAllowed} }

// IsRefusal reports whether nothing was written, and asking again will not help.
func IsRefusal(err error) bool {
	if a, ok := errors.AsType[*answer](err); ok {
		return slices.Contains(refusals, a.code)
	}
	_, ok := errors.AsType[provider.Refusal](err)
	return ok
}

// tooLarge recognises KRaft's refusal of a whole request for the number of records that it would write.
func tooLarge(err error) bool {
	return errors.Is(err, kerr.PolicyViolation) && strings.Contains(strings.ToLower(err.Error()), "excessively large")
}
