package review

import (
	"context"
	"slices"
	"strings"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
)

// This file decides which of the reviews that wait are opened.

// severity orders hand changes, the gravest first.
type severity int

const (
	newAccessOrDeletion severity = iota
	discarding
	ordinary
)

func severityOf(s Planned, values resource.Values) severity {
	if s.Definition == nil {
		return ordinary
	}
	gravest := ordinary
	for _, r := range rows(s, values) {
		if r.field.Name == resource.Exists || grants(r) {
			return newAccessOrDeletion
		} else if r.Making {
			gravest = discarding
		}
	}
	return gravest
}

func grants(r row) bool {
	if acl, isACL := resource.ParseACL(r.field.Name); isACL {
		return acl.Deny != r.live.IsSet
	}
	isNew := func(member string) bool { return !slices.Contains(resource.Members(r.git.Text), member) }
	return (strings.HasPrefix(r.field.Name, resource.PermissionsPrefix) || r.field.Name == resource.AdminRoles) && slices.ContainsFunc(resource.Members(r.live.Text), isNew)
}

// turn is a review that waits.
type turn struct {
	severity severity
	subjects []Planned
	// open reports whether it has taken a place, and returns any turns that follow from it.
	open func() (bool, []turn)
}

// openInTurn opens as many as there is room for. The grave ones have places of their own, so that they never wait behind the others.
func (rs *Reviews) openInTurn(ctx context.Context, drifted, reverted []Planned) {
	queue := rs.proposalTurns(ctx, drifted)
	for _, s := range reverted {
		queue = append(queue, turn{severityOf(s, rs.undone(s.Key)), []Planned{s}, func() (bool, []turn) { return rs.openReverted(ctx, s), nil }})
	}
	if len(queue) == 0 {
		return
	}
	slices.SortStableFunc(queue, func(a, b turn) int { return int(a.severity - b.severity) })
	open, grave := len(rs.openReviews()), rs.countGrave()
	for len(queue) > 0 {
		t := queue[0]
		if queue = queue[1:]; t.severity == ordinary && open >= rs.MaxOpen || t.severity != ordinary && grave >= rs.MaxOpen {
			for _, s := range t.subjects {
				rs.Notes[s.Key] = "Its review waits its turn, since drift.maxOpen are open."
			}
			continue
		}
		opened, more := t.open()
		if queue = append(more, queue...); opened {
			if open++; t.severity != ordinary {
				grave++
			}
		}
	}
}

func (rs *Reviews) countGrave() int {
	branches := map[string]bool{}
	for key, item := range rs.Record.InReview() {
		for _, r := range []*record.Review{item.Proposal, item.Reverted} {
			if r == nil || r.State != record.Open || branches[r.Branch] {
				continue
			}
			if s, _ := rs.planned(key); severityOf(s, r.Shown) != ordinary {
				branches[r.Branch] = true
			}
		}
	}
	return len(branches)
}

// proposalTurns gives resources with the same hand change one turn, if there are enough. Those that have a review of their own count.
func (rs *Reviews) proposalTurns(ctx context.Context, drifted []Planned) (queue []turn) {
	if len(drifted) == 0 {
		return nil
	}
	alike, underReview := map[string][]Planned{}, map[string]int{}
	for key, item := range rs.Record.InReview() {
		if r := item.Proposal; r != nil && r.State == record.Open {
			underReview[changeID(key.Kind, r.Shown)]++
		}
	}
	ids := make([]string, len(drifted))
	for i, s := range drifted {
		ids[i] = changeID(s.Kind, rs.drift(s))
		alike[ids[i]] = append(alike[ids[i]], s)
	}
	alone := func(s Planned) turn {
		return turn{severityOf(s, rs.drift(s)), []Planned{s}, func() (bool, []turn) { return rs.openProposal(ctx, s), nil }}
	}
	for i, s := range drifted {
		all := alike[ids[i]]
		if len(all) < 2 || len(all)+underReview[ids[i]] < rs.GroupFrom {
			queue = append(queue, alone(s))
		} else if all[0].Key == s.Key {
			together := turn{ordinary, all, func() (opened bool, rest []turn) {
				shown := rs.openShared(ctx, slices.Clone(all))
				for _, s := range all {
					if !shown[s.Key] {
						rest = append(rest, alone(s))
					}
				}
				return len(shown) > 0, rest
			}}
			for _, s := range all {
				together.severity = min(together.severity, severityOf(s, rs.drift(s)))
			}
			queue = append(queue, together)
		}
	}
	return queue
}

// startFor starts a resource's own review, and otherwise notes why not.
func (rs *Reviews) startFor(ctx context.Context, s slot, key resource.Key, folder string) bool {
	branch := rs.folder(folder) + "/" + slug(key)
	started := rs.start(ctx, s, branch)
	if !started {
		rs.Notes[key] = "A person has pushed to " + branch + ", so it is left alone. End that review to get a new one."
	}
	return started
}
