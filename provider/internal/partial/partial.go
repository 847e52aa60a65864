// Package partial says what of a change may be written when the rest cannot be.
//
// Settings protect each other: a commit may turn deletion on because it also lifts the limit
// on retention. So no part goes alone if it could discard data that the whole would keep.
package partial

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Risks holds the data guard's judgement of each field of a change.
type Risks map[string]plan.Risk

// Of judges a change. A new resource holds nothing to discard.
func Of(change provider.Change) Risks {
	if change.Creates() {
		return nil
	}
	live, kind := change.Before, resource.KindNamed(change.Kind)
	now := &resource.Definition{Key: change.Key, Fields: maps.Clone(live.Fields)}
	maps.DeleteFunc(now.Fields, func(field, _ string) bool { return live.Implied[field] })
	risks := plan.Input{Key: change.Key, Definition: now, Live: live}.Risks(change.Set)
	for field, risk := range risks {
		// A setting that the broker knows and we do not may protect anything.
		if described := kind.Field(field); described.Inherits && kind.Known(field) == nil && described.Discards == nil {
			risk.Undoing = live.InEffect(field).IsSet
			risks[field] = risk
		}
	}
	return risks
}

// Discard reports whether writing any of the fields can discard data.
func (r Risks) Discard(fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return r[field].Making })
}

// Hold says why some fields must not follow the writes that have gone wrong so far, or returns nil.
// It is a Refusal if the cause is one, so that the next pass does not send them alone.
func (r Risks) Hold(sofar provider.Result, fields ...string) error {
	i := slices.IndexFunc(fields, func(field string) bool { return r[field].Making })
	if i < 0 {
		return nil
	}
	if reason := r.missedProtection(sofar.Refused, fields[i]); reason != "" {
		return provider.Refusal(reason)
	}
	if reason := r.missedProtection(sofar.Failed, fields[i]); reason != "" {
		return errors.New(reason)
	}
	return nil
}

// missedProtection looks among the unwritten fields for one whose present value keeps less than its new one.
func (r Risks) missedProtection(unwritten map[string]string, held string) string {
	for _, field := range slices.Sorted(maps.Keys(unwritten)) {
		if field != held && r[field].Undoing {
			return fmt.Sprintf("%s. %s is held back too, since it can discard data without %s",
				strings.TrimSuffix(unwritten[field], "."), resource.ShortName(held), resource.ShortName(field))
		}
	}
	return ""
}
