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

// remember keeps an offer for good, or until it is taken.
func (rs *Reviews) remember(id string) {
	if i, known := slices.BinarySearch(rs.Record.Withdrawn, id); !known {
		rs.Record.Withdrawn = slices.Insert(slices.Clone(rs.Record.Withdrawn), i, id)
	}
}

func (rs *Reviews) forget(id string) {
	if i, known := slices.BinarySearch(rs.Record.Withdrawn, id); known {
		rs.Record.Withdrawn = slices.Delete(slices.Clone(rs.Record.Withdrawn), i, i+1)
	}
}

// rememberOffers keeps those of an entry's offers that could discard data.
func (rs *Reviews) rememberOffers(key resource.Key, e *plan.Entry) {
	for name, values := range e.Offered {
		for _, v := range values {
			if name == resource.Exists || resource.KindNamed(key.Kind).Field(name).Discards != nil {
				rs.remember(offerID(rs.Cluster, key, name, v))
			}
		}
	}
}

// ForgetTaken lets go of the offers that a step has accepted, or applied after all.
func (rs *Reviews) ForgetTaken(s *Planned) {
	if len(rs.Record.Withdrawn) == 0 {
		return
	}
	for _, event := range s.Step.Events {
		for _, change := range event.Changes {
			// A stale merge is accepted too, though the cluster has never gone back to its value.
			if event.Cause == plan.ByCommit || event.What == plan.Accepted && !slices.ContainsFunc(s.Step.Diffs, func(d plan.Diff) bool { return d.Field == change.Field }) {
				rs.forget(offerID(rs.Cluster, s.Key, change.Field, change.To))
			}
		}
	}
	if s.Step.Action == plan.Release && !s.Live.Found && s.Live.Unreadable == "" {
		rs.forget(offerID(rs.Cluster, s.Key, resource.Exists, resource.Absent))
	}
	if s.Definition != nil || s.Step.Entry == nil {
		rs.forget(vanishedID(s.Key))
	}
}

// OnceOffered reports whether a proposal that was never taken offered the value: on this
// cluster, or on another that gets it from the same file.
func (rs *Reviews) OnceOffered(s *Planned, field string, v resource.Value) bool {
	if r := rs.Record.Get(s.Key).Reverted; r != nil && shows(r, field, v) {
		return false // merging a review of what was undone is meant to write
	}
	if _, known := slices.BinarySearch(rs.Record.Withdrawn, offerID(rs.Cluster, s.Key, field, v)); known {
		return true
	}
	return slices.ContainsFunc(rs.sharing(s.Key, field, v), func(other string) bool {
		if rs.elsewhere == nil {
			rs.elsewhere = map[string]*record.Remembered{}
		}
		if rs.elsewhere[other] == nil {
			store := record.Store{Git: rs.Git, Branch: rs.Prefix + "/state/" + other}
			rs.elsewhere[other] = store.Remembered(rs.Refs.Tips[store.Branch])
		}
		return slices.Contains(rs.elsewhere[other].Withdrawn, offerID(other, s.Key, field, v))
	})
}

// sharing returns the other clusters to which the same file gives the same value, or on which the definition is gone too.
func (rs *Reviews) sharing(key resource.Key, field string, v resource.Value) []string {
	here := rs.Catalog.For(rs.Cluster).Definitions[key]
	return slices.DeleteFunc(slices.Clone(rs.Clusters), func(other string) bool {
		there := rs.Catalog.For(other).Definitions[key]
		if other == rs.Cluster || here == nil || there == nil {
			return other == rs.Cluster || here != there
		}
		return there.File != here.File || there.Fields.Get(field) != v
	})
}

func vanishedID(key resource.Key) string { return digest("vanished", key.Kind, key.Name) }

// VanishedInForcePush reports whether a definition went with history that was rewritten. Its last
// version in what is left may be from before it said onRemove: keep, or of an earlier resource of that name.
func (rs *Reviews) VanishedInForcePush(key resource.Key) bool {
	_, known := slices.BinarySearch(rs.Record.Withdrawn, vanishedID(key))
	return known
}
