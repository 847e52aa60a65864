package kafka

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// job is a change on its way through Apply or Check.
type job struct {
	*provider.Change
	result provider.Result
	// now is the latest read of the topic within this call.
	now topic
	// awaited lists the fields that the broker has acknowledged and not yet shown.
	awaited []string
	// heldBack says that min.insync.replicas waits for the replicas that it counts on.
	heldBack bool
}

// fields lists what the result reports on.
func (j *job) fields() []string {
	if j.Creates() || j.Deletes() {
		return []string{resource.Exists}
	}
	return j.Set.Names()
}

// updates reports whether the job changes this field in place, and has no outcome for it yet.
func (j *job) updates(field string) bool {
	_, set := j.Set[field]
	return set && !j.Creates() && !j.Deletes() && !j.reported(field)
}

// onlySettings reports whether the job is done once its settings are altered.
func (j *job) onlySettings() bool {
	for field := range j.Set {
		if !strings.HasPrefix(field, resource.ConfigPrefix) {
			return false
		}
	}
	return !j.heldBack
}

func (j *job) reported(field string) bool {
	return j.result.Refused[field] != "" || j.result.Failed[field] != "" || j.result.Running[field] != ""
}

// report notes a write's outcome. Without an error, the fields are to be read back.
func (j *job) report(err error, fields ...string) {
	for _, field := range fields {
		switch {
		case err == nil:
			j.awaited = append(j.awaited, field)
		case isRefusal(err):
			note(&j.result.Refused, field, err.Error())
		default:
			note(&j.result.Failed, field, err.Error())
		}
	}
}

// setback returns the first refusal among some fields, or else the first failure.
func (j *job) setback(fields []string) (failure error) {
	for _, field := range fields {
		if words := j.result.Refused[field]; words != "" {
			return provider.Refusal(words)
		} else if words := j.result.Failed[field]; words != "" && failure == nil {
			failure = errors.New(words)
		}
	}
	return failure
}

func (j *job) running(field, progress string) { note(&j.result.Running, field, progress) }

func note(reasons *map[string]string, field, reason string) {
	if *reasons == nil {
		*reasons = map[string]string{}
	}
	(*reasons)[field] = reason
}

// count returns the partitions or replicas that the change asks for, or -1 if it leaves that open.
func (j *job) count(field string, bits int) (int, error) {
	value := j.Set[field]
	if !value.IsSet && j.Creates() {
		return -1, nil
	}
	n, err := strconv.ParseInt(value.Text, 10, bits)
	if err != nil || n < 1 {
		return 0, provider.Refusal(fmt.Sprintf("%s cannot be %q. Give a whole number from 1 to %d", field, value.Text, 1<<(bits-1)-1))
	}
	return int(n), nil
}

// settings returns the settings still to be written, under the broker's names.
func (j *job) settings() resource.Values {
	settings := resource.Values{}
	for field, value := range j.Set {
		if key, isSetting := strings.CutPrefix(field, resource.ConfigPrefix); isSetting && !j.reported(field) {
			settings[key] = value
		}
	}
	return settings
}

// screen settles the fields that no request could change.
func (j *job) screen() {
	if j.Creates() {
		return
	}
	for _, field := range j.fields() {
		switch {
		case j.Before.Unreadable != "":
			j.report(fmt.Errorf("not sent, since the topic is unreadable: %s", j.Before.Unreadable), field)
		case field == resource.Exists, field == resource.ReplicationFactor && !j.Before.Found:
		case !j.Before.Found:
			j.report(errGone, field)
		case j.Before.Fixed[field] != "":
			j.report(provider.Refusal(j.Before.Fixed[field]), field)
		case !resource.Topic.Field(field).Intrinsic && !strings.HasPrefix(field, resource.ConfigPrefix):
			j.report(provider.Refusal("a topic has no field "+field), field)
		}
	}
}

func where(jobs []*job, matches func(*job) bool) []*job {
	var matching []*job
	for _, j := range jobs {
		if matches(j) {
			matching = append(matching, j)
		}
	}
	return matching
}

func namesOf(jobs []*job) []string {
	names := make([]string, len(jobs))
	for i, j := range jobs {
		names[i] = j.Name
	}
	return names
}
