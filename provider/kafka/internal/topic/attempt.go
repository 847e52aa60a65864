package topic

import (
	"fmt"
	"strconv"
	"strings"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// attempt is a change to a topic on its way through Apply or Check.
type attempt struct {
	wire.Attempt
	// now is the latest read of the topic within this call.
	now topic
	// heldBack says that min.insync.replicas waits for the replicas that it counts on.
	heldBack bool
}

// updates reports whether the attempt changes this field in place, and has no outcome for it yet.
func (a *attempt) updates(field string) bool {
	_, set := a.Set[field]
	return set && !a.Creates() && !a.Deletes() && !a.Reported(field)
}

// onlySettings reports whether the attempt is done once its settings are altered.
func (a *attempt) onlySettings() bool {
	for field := range a.Set {
		if !strings.HasPrefix(field, resource.ConfigPrefix) {
			return false
		}
	}
	return !a.heldBack
}

// count returns the partitions or replicas that the change asks for, or -1 if it leaves that open.
func (a *attempt) count(field string, bits int) (int, error) {
	value := a.Set[field]
	if !value.IsSet && a.Creates() {
		return -1, nil
	}
	n, err := strconv.ParseInt(value.Text, 10, bits)
	if err != nil || n < 1 {
		return 0, provider.Refusal(fmt.Sprintf("%s cannot be %q. Give a whole number from 1 to %d", field, value.Text, 1<<(bits-1)-1))
	}
	return int(n), nil
}

// settings returns the settings still to be written.
func (a *attempt) settings() resource.Values {
	settings := resource.Values{}
	for field, value := range a.Set {
		if strings.HasPrefix(field, resource.ConfigPrefix) && !a.Reported(field) {
			settings[field] = value
		}
	}
	return settings
}

// ruleOut settles the fields that no request could change.
func (a *attempt) ruleOut() {
	if a.Creates() {
		return
	}
	for _, field := range a.Fields() {
		switch {
		case a.Before.Unreadable != "":
			a.Report(fmt.Errorf("not sent, since the topic is unreadable: %s", a.Before.Unreadable), field)
		case field == resource.Exists, field == resource.ReplicationFactor && !a.Before.Found:
		case !a.Before.Found:
			a.Report(errGone, field)
		case a.Before.Fixed[field] != "":
			a.Report(provider.Refusal(a.Before.Fixed[field]), field)
		case !resource.Topic.Field(field).Intrinsic && !strings.HasPrefix(field, resource.ConfigPrefix):
			a.Report(provider.Refusal("a topic has no field "+field), field)
		}
	}
}

func where(attempts []*attempt, matches func(*attempt) bool) []*attempt {
	var matching []*attempt
	for _, a := range attempts {
		if matches(a) {
			matching = append(matching, a)
		}
	}
	return matching
}

func namesOf(attempts []*attempt) []string {
	names := make([]string, len(attempts))
	for i, a := range attempts {
		names[i] = a.Name
	}
	return names
}
