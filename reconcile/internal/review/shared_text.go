package review

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file is what people read in a shared review.

const membersListed = 50

// sharedContent also returns the resources that it shows. One that needs a note for any of its values has to have its own review.
func (rs *Reviews) sharedContent(alike []Planned, drift resource.Values) (c content, shown []Planned, err error) {
	kind := resource.KindNamed(alike[0].Kind)
	var keys []resource.Key
	for _, s := range alike {
		if !slices.ContainsFunc(drift.Names(), func(name string) bool {
			return name != resource.Exists && kind.Field(name).Equal(drift[name], s.Definition.Fields.Get(name))
		}) {
			keys, shown = append(keys, s.Key), append(shown, s)
		}
	}
	files, left, err := rs.Catalog.EditAll(rs.Cluster, keys, drift)
	shown = slices.DeleteFunc(shown, func(s Planned) bool { _, is := slices.BinarySearchFunc(left, s.Key, resource.Key.Compare); return is })
	if err != nil || len(shown) == 0 {
		return c, nil, err
	}
	what := fmt.Sprintf("%d fields changed", len(drift))
	if name := drift.Names()[0]; name == resource.Exists {
		what = "deleted"
	} else if len(drift) == 1 {
		what = resource.ShortName(name) + " → " + kind.Field(name).Human(drift[name])
	}
	c = content{title: inert.Line(fmt.Sprintf("Drift on %s: %s: %s", rs.Cluster, counted(len(shown), kind.Name), what)), files: files, shown: drift}
	for _, s := range shown {
		c.about = append(c.about, s.Key)
	}
	c.body = func(ctx context.Context) string { return rs.sharedBody(ctx, shown, drift) }
	return c, shown, nil
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (rs *Reviews) sharedBody(ctx context.Context, shown []Planned, drift resource.Values) string {
	var list strings.Builder
	var making, undoing, stuck, followed, breaking []string
	var stakes []provider.Stake
	list.WriteString("| Name | Field | Git | Live |\n|---|---|---|---|\n")
	for i, s := range shown {
		all := rows(s, drift)
		for n := 0; n < len(all) && i < membersListed/len(all); n++ {
			r := all[n]
			fmt.Fprintf(&list, "| %s | %s | %s | %s |\n", inert.Cell(s.Name), inert.Cell(r.name()), r.cell(r.git), r.cell(r.live))
		}
		note := func(names *[]string, applies bool) {
			if applies {
				*names = append(*names, inert.Code(s.Name))
			}
		}
		note(&making, named(all, func(r row) bool { return r.Making }) != "")
		note(&undoing, !s.Definition.Unmanaged && named(all, func(r row) bool { return r.Undoing }) != "")
		note(&stuck, named(all, row.irreversible) != "")
		note(&followed, s.Definition.Unmanaged)
		note(&breaking, len(rs.WouldBreak(s.Definition, drift)) > 0)
		if stake, discards := stakeIn(s, all, restoring); discards && !s.Definition.Unmanaged {
			stakes = append(stakes, stake)
		}
	}
	if more := len(shown) - membersListed/len(drift); more > 0 {
		fmt.Fprintf(&list, "\nThe other %d have the same live values, and are in the diff.\n", more)
	}
	warn := func(names []string, format string) string {
		if len(names) == 0 {
			return ""
		}
		return "\n  ⚠️ " + fmt.Sprintf(format, inert.Some(names))
	}
	closing := rs.totalImpact(ctx, stakes)
	merge, restore := "accepts the live values of all into Git.", "restores Git's values on all."
	if _, deleted := drift[resource.Exists]; deleted {
		merge, restore = "removes their definitions for this cluster.", "recreates them all, **empty**. What they held cannot be brought back."
	}
	return fmt.Sprintf("%s on %s had the same change made outside Git.\n\n", counted(len(shown), shown[0].Kind), inert.Code(rs.Cluster)) +
		"- **Merge** " + merge + " Nothing is written to the cluster." + warn(making, "On %s, the live values **can discard data** that Git's would keep, and may be doing so now.") +
		keptLine(closing) + warn(breaking, "For %s, merging would **break a rule**.") +
		"\n- **Close** " + restore + warn(undoing, "Restoring %s **can discard data**, so that waits for the label `"+RestoreLabel+"` as well.") + lossLine(closing) +
		warn(stuck, "The change to %s **cannot be undone**, so only merging settles it.") + warn(followed, "Nothing is restored on %s, which say `managed: false`.") +
		"\n- To accept only some, undo the others' edits on this branch before you merge. Those are proposed again.\n\n" +
		list.String() + "\n" + rs.whoAndWhen(ctx, shown, drift) + "\n"
}

func (rs *Reviews) totalImpact(ctx context.Context, stakes []provider.Stake) *impact.Impact {
	byTopic, asOf := map[string]*impact.Impact{}, rs.Now
	for i, found := range rs.Assess(ctx, stakes) {
		if found != nil {
			byTopic[stakes[i].Name], asOf = found, found.AsOf
		}
	}
	if len(byTopic) == 0 {
		return nil
	}
	total := impact.Sum(byTopic).Rounded()
	total.AsOf = asOf
	return total
}

func editedSharedFacts(unchanged, members int) string {
	text := "- An edit that was undone on this branch is not accepted, and is proposed again once this is merged.\n- **Close** restores nothing.\n"
	if unchanged < members {
		text += fmt.Sprintf("\nFor %d of its %d resources, the values shown here are no longer the drift.\n", members-unchanged, members)
	}
	return text
}

// sharedEndedComment counts what has become of the values that a review showed.
func sharedEndedComment(members []Planned, r *record.Review) string {
	names := map[string][]string{}
	for _, s := range members {
		fate := endedComment(s, r)
		names[fate] = append(names[fate], inert.Code(s.Name))
	}
	var lines []string
	for _, fate := range slices.Sorted(maps.Keys(names)) {
		lines = append(lines, "- "+inert.Some(names[fate])+": "+fate)
	}
	return strings.Join(lines, "\n")
}

// unrestoredComment explains to whoever closed a shared review which of its resources that has not restored, or returns "".
func unrestoredComment(members []Planned, closedBy string) string {
	names := map[string][]string{}
	for _, s := range members {
		why := ""
		switch all := rows(s, s.Step.Entry.Rejected); {
		case s.Held != "":
			why = "Writes are held: " + inert.Code(s.Held) + ". Git's values are restored once that ends, if these are still live."
		case named(all, row.irreversible) != "":
			why = "The change cannot be undone."
		case named(all, func(r row) bool { return r.Undoing }) != "" && !s.Step.Entry.Confirmed:
			why = "Restoring **can discard data**. To go ahead, add the label `" + RestoreLabel + "` here, or run `topicsync sync --restore` with a name or a pattern."
		case s.Step.Status == plan.Blocked || s.Step.Entry.Refusal != nil:
			why = "`topicsync status` says why."
		default:
			continue
		}
		names[why] = append(names[why], inert.Code(s.Name))
	}
	if len(names) == 0 {
		return ""
	}
	text := mention(closedBy) + "Closing this has not restored everything.\n\n"
	for _, why := range slices.Sorted(maps.Keys(names)) {
		text += "- " + inert.Some(names[why]) + ": " + why + "\n"
	}
	return text + "\nTo keep their live values, reopen this and merge it."
}
