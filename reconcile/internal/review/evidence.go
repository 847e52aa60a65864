package review

import (
	"context"
	"fmt"
	"strings"
	"time"

	"topicsync/provider"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/resource"
)

// This file is what a review tells its reader about the cluster. It is asked for only
// when a pull request is about to be written anyway, so an idle pass asks nothing.

// Evidence is what only the cluster can say.
type Evidence struct {
	Assess func(context.Context, []provider.Stake) []*impact.Impact
	// WhoMayChange returns those that are allowed to change the fields of any of the resources, super users aside.
	WhoMayChange func(ctx context.Context, keys []resource.Key, fields []string) ([]string, error)
}

// Stake returns the question of what some writes would cost.
func (s *Planned) Stake(set resource.Values, discarding []string) provider.Stake {
	stake := provider.Stake{Change: provider.Change{Key: s.Key, Set: set, Before: s.Live}, Discarding: discarding}
	if s.Definition != nil {
		stake.Declared = s.Definition.Fields
	}
	return stake
}

// stakeIn is the question of what writing one side of the rows would cost, and whether that can be anything.
func stakeIn(s Planned, all []row, side func(row) (v resource.Value, discards bool)) (provider.Stake, bool) {
	set, discarding := resource.Values{}, []string(nil)
	for _, r := range all {
		v, discards := side(r)
		if set[r.field.Name] = v; discards {
			discarding = append(discarding, r.field.Name)
		}
	}
	return s.Stake(set, discarding), len(discarding) > 0 && s.Live.Found
}

// impactOf returns the rounded answer, or nil.
func (rs *Reviews) impactOf(ctx context.Context, s Planned, all []row, side func(row) (resource.Value, bool)) *impact.Impact {
	if stake, discards := stakeIn(s, all, side); !discards {
		return nil
	} else if found := rs.Assess(ctx, []provider.Stake{stake})[0]; found != nil {
		return found.Rounded()
	}
	return nil
}

func restoring(r row) (resource.Value, bool)  { return r.git, r.Undoing }
func reapplying(r row) (resource.Value, bool) { return r.live, r.Making }

// lossLine continues a list item with what its choice would discard.
func lossLine(i *impact.Impact) string {
	if i == nil || i.Loss(inert.Code) == "" {
		return ""
	}
	return fmt.Sprintf("\n  As of %s, that %s.", i.AsOf.UTC().Format(timeLayout), i.Loss(inert.Code))
}

// keptLine continues a list item with what the hand change saves from Git's values.
func keptLine(i *impact.Impact) string {
	if i == nil || i.Messages == nil && i.Bytes == nil || i.Verdict() == impact.Harmless {
		return ""
	}
	return "\n  The hand change is keeping " + i.Amount() + " that Git's values would discard."
}

// whoAndWhen says what is known of who made a change. A broker keeps no author, so it names nobody as that.
func (rs *Reviews) whoAndWhen(ctx context.Context, all []Planned, drift resource.Values) string {
	const mostNamed, toTheSecond = 20, "2006-01-02 15:04:05 UTC"
	var keys []resource.Key
	var seen time.Time
	unchanged := rs.Now
	for _, s := range all {
		if at := rs.Record.Unchanged[s.Key.String()]; at.Before(unchanged) { // zero, if it is not known
			unchanged = at
		}
		for name := range drift {
			if since := s.Step.Entry.Drift[name].Since; since.After(seen) {
				seen = since
			}
		}
		keys = append(keys, s.Key)
	}
	seen = seen.Add(time.Second) // the record rounds down
	text := "It was first seen changed by " + seen.UTC().Format(toTheSecond) + ", and when it was last unchanged is not known."
	if !unchanged.IsZero() && !unchanged.After(seen) {
		text = fmt.Sprintf("It was last seen unchanged at %s, and first seen changed by %s.", unchanged.UTC().Format(toTheSecond), seen.UTC().Format(toTheSecond))
	}
	if kind := keys[0].Kind; kind == resource.Schema.Name || kind == resource.Connector.Name {
		return text // the brokers' ACLs say nothing of those
	}
	names, err := rs.WhoMayChange(ctx, keys, drift.Names())
	for i, name := range names {
		names[i] = inert.Code(name)
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed], fmt.Sprint(len(names)-mostNamed, " others"))
	}
	switch text += " The broker does not say who changed it. "; {
	case err != nil:
		why, _, _ := strings.Cut(err.Error(), ". ") // the advice that follows is for whoever runs topicsync
		return text + "Nor can topicsync see who is allowed to: " + inert.Code(why)
	case len(names) == 0:
		return text + "Nobody is granted the right, which leaves any super user, or anyone if the cluster allows what no entry forbids."
	}
	return text + "Allowed to, as things are now: " + strings.Join(names, ", ") + ", and any super user."
}
