package review

import (
	"regexp"
	"slices"
	"strconv"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file keeps track of the values that a merge of one of our branches could bring into Git.

// A proposal's commit names each value that it offers, so that it is known for one whenever it is merged.
const offerTrailer = "Topicsync-Offer: "

var offerPattern = regexp.MustCompile(offerTrailer + `([0-9a-f]+)`)

// offerID stands for a value offered for one field on one cluster.
func offerID(cluster string, key resource.Key, field string, v resource.Value) string {
	if canonical, err := resource.KindNamed(key.Kind).Field(field).Parse(v.Text); err == nil && v.IsSet {
		v.Text = canonical
	}
	return digest(cluster, key.Kind, key.Name, field, strconv.FormatBool(v.IsSet), v.Text)
}

// offersIn returns the IDs that a commit message holds, also as a squash quotes them.
func offersIn(message string) (ids []string) {
	for _, match := range offerPattern.FindAllStringSubmatch(message, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

// retired returns an entry that offers no more than its proposal shows.
func retired(item record.Item) *plan.Entry {
	e, r := item.Entry.Clone(), item.Proposal
	e.Merged = nil
	for name, offered := range e.Offered {
		e.Offered[name] = slices.DeleteFunc(slices.Clone(offered), func(v resource.Value) bool { return r == nil || !shows(r, name, v) })
		if len(e.Offered[name]) == 0 {
			delete(e.Offered, name)
		}
	}
	return e.Tidy()
}

// rememberWithdrawn keeps for good the offers that an entry has lost and that could discard data.
func (rs *Reviews) rememberWithdrawn(key resource.Key, before, after *plan.Entry) {
	for name, values := range before.Offered {
		for _, v := range values {
			risky := name == resource.Exists || resource.KindNamed(key.Kind).Field(name).Discards != nil
			id := offerID(rs.Cluster, key, name, v)
			if i, known := slices.BinarySearch(rs.Record.Withdrawn, id); risky && !known && !slices.Contains(after.Offered[name], v) {
				rs.Record.Withdrawn = slices.Insert(slices.Clone(rs.Record.Withdrawn), i, id)
			}
		}
	}
}

// OnceOffered reports whether a proposal that was never taken offered the value.
func (rs *Reviews) OnceOffered(key resource.Key, field string, v resource.Value) bool {
	if r := rs.Record.Get(key).Reverted; len(rs.Record.Withdrawn) == 0 || r != nil && shows(r, field, v) {
		return false // merging a review of what was undone is meant to write
	}
	_, known := slices.BinarySearch(rs.Record.Withdrawn, offerID(rs.Cluster, key, field, v))
	return known
}

// ForgetApplied lets go of the withdrawn offers that a commit has now put on the cluster after all.
func (rs *Reviews) ForgetApplied(key resource.Key, events []plan.Event) {
	for _, event := range events {
		for _, change := range event.Changes {
			if event.Cause == plan.ByCommit && rs.OnceOffered(key, change.Field, change.To) {
				id := offerID(rs.Cluster, key, change.Field, change.To)
				rs.Record.Withdrawn = slices.DeleteFunc(slices.Clone(rs.Record.Withdrawn), func(other string) bool { return other == id })
			}
		}
	}
}
