package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file is what people read: titles, bodies and notes.

const (
	editedNotice = "Someone has pushed to this branch, so topicsync no longer updates or closes it.\n\n" +
		"- **Merge** counts as any other commit for what was edited, and **may write to the cluster**. Read the plan before you merge.\n"
	editedDiscoveryFacts = "- **Close** leaves what it offered unmanaged. That, or what was removed from the branch, is not offered again.\n"

	timeLayout = "2006-01-02 15:04 UTC"
)

func (rs *Reviews) title(prefix string, s Planned, all []row) string {
	var what string
	switch r := all[0]; {
	case r.field.Name == resource.Exists:
		what = " was deleted"
	case hasNewVersion(all):
		what = " has a new version"
	case r.field.Opaque:
		what = ": its password was set by hand"
	case len(all) == 1:
		what = fmt.Sprintf(": %s %s → %s", r.name(), r.field.Human(r.git), r.field.Human(r.live))
	default:
		what = fmt.Sprintf(": %d fields changed", len(all))
	}
	return inert.Line(fmt.Sprintf("%s on %s: %s%s", prefix, rs.Cluster, s.Key, what))
}

func (rs *Reviews) plainTitle(prefix string, s Planned) string {
	return inert.Line(fmt.Sprintf("%s on %s: %s", prefix, rs.Cluster, s.Key))
}

func (rs *Reviews) heading(s Planned) string {
	return fmt.Sprintf("%s %s on %s", s.Kind, inert.Code(s.Name), inert.Code(rs.Cluster))
}

func (rs *Reviews) proposalContent(s Planned, drift resource.Values) (content, error) {
	all := rows(s, drift)
	var since time.Time
	for name := range drift {
		if seen := s.Step.Entry.Drift[name].Since; since.IsZero() || seen.Before(since) {
			since = seen
		}
	}
	_, deleted := drift[resource.Exists]
	how := map[bool]string{true: "was deleted outside Git", false: "was changed outside Git"}[deleted]
	stale := slices.ContainsFunc(s.Step.Events, func(e plan.Event) bool { return e.What == plan.Accepted })
	if stale {
		how = "differs from Git, since an earlier proposal was merged after the cluster had moved on"
	}
	facts := fmt.Sprintf("%s %s. First seen %s.\n\n%s", rs.heading(s), how, since.UTC().Format(timeLayout), table(all, "Live"))

	c := content{title: rs.title("Drift", s, all), shown: drift, about: []resource.Key{s.Key}}
	manual, err := rs.edit(&c, s, facts)
	merge := "accepts the live values into Git. Nothing is written to the cluster."
	switch {
	case manual != "":
		merge = "only adds a note; nothing is written to the cluster. " + manual
	case deleted:
		merge = "removes the definition for this cluster. Nothing is written to the cluster."
	}
	if names := named(all, func(r row) bool { return r.Making }); names != "" {
		merge += "\n  ⚠️ The live " + names + " **can discard data** that Git's would keep, and may be doing so now."
	}
	merge += rs.ruleWarnings(s, c)
	c.body = func(ctx context.Context) string {
		closing := rs.impactOf(ctx, s, all, restoring)
		text := facts + "\n- **Merge** " + merge + keptLine(closing) + "\n- **Close** " + closeEffect(s, all, deleted, closing) + "\n"
		if !stale {
			text += "\n" + rs.whoAndWhen(ctx, []Planned{s}, drift) + "\n"
		}
		return text
	}
	return c, err
}

func (rs *Reviews) ruleWarnings(s Planned, c content) (text string) {
	for _, message := range rs.WouldBreak(s.Definition, c.shown) {
		text += "\n  ⚠️ Merging it would **break a rule**: " + inert.Code(message)
	}
	return text
}

func closeEffect(s Planned, all []row, deleted bool, closing *impact.Impact) string {
	switch {
	case s.Definition.Unmanaged:
		return "changes nothing, since the definition says `managed: false`."
	case s.Kind == resource.Credential.Name:
		return "sets the password that is in `secretsDir`."
	case deleted && s.Kind == resource.Schema.Name:
		return "registers Git's schema again. Its earlier versions are not brought back."
	case deleted && s.Kind == resource.Connector.Name:
		return "recreates it. It carries on from its offsets, unless those were reset."
	case deleted:
		return "recreates it, **empty**. What it held cannot be brought back."
	case hasNewVersion(all):
		return versionStays
	}
	text := "restores Git's values on the cluster."
	if names := named(all, func(r row) bool { return r.Undoing }); names != "" {
		text += "\n  ⚠️ Restoring " + names + " **can discard data**, so that waits for the label `" + RestoreLabel + "` as well." + lossLine(closing)
	}
	if names := named(all, row.irreversible); names != "" {
		text += "\n  ⚠️ The change to " + names + " **cannot be undone**, so only merging settles it."
	}
	return text
}

func (rs *Reviews) revertedContent(s Planned, undone resource.Values, since time.Time) (content, error) {
	all := rows(s, undone)
	_, deleted := undone[resource.Exists]
	what := "changed outside Git, and topicsync put Git's values back"
	if deleted && s.Kind == resource.Credential.Name {
		what = "deleted outside Git, and topicsync set its password again"
	} else if deleted && s.Kind == resource.Connector.Name {
		what = "deleted outside Git, and topicsync recreated it"
	} else if deleted {
		what = "deleted outside Git, and topicsync recreated it, **empty**"
	}
	facts := fmt.Sprintf("%s was %s. Recorded %s.\n\n%s", rs.heading(s), what, since.UTC().Format(timeLayout), table(all, "Undone"))

	c := content{title: rs.title("Reverted", s, all), shown: undone, about: []resource.Key{s.Key}}
	manual, err := "", error(nil)
	if deleted || named(all, func(r row) bool { return r.field.Opaque || r.field.Shrinks(r.git, r.live) }) != "" { // none can be done again
		rs.addNote(&c, s, facts)
	} else {
		manual, err = rs.edit(&c, s, facts)
	}
	merge := "applies the undone values again, through Git."
	if c.note {
		merge = strings.TrimSpace("only adds a note; nothing is written to the cluster. " + manual)
	} else if names := named(all, func(r row) bool { return r.Making }); names != "" {
		merge += "\n  ⚠️ Applying " + names + " again **can discard data**."
	}
	warnings := rs.ruleWarnings(s, c)
	c.body = func(ctx context.Context) string {
		loss := ""
		if !c.note {
			loss = lossLine(rs.impactOf(ctx, s, all, reapplying))
		}
		return facts + "\n- **Merge** " + merge + loss + warnings + "\n- **Close** changes nothing.\n"
	}
	return c, err
}

// edit fills in the files that give the definition the shown values. Where no
// safe edit exists it adds a note instead, and returns what to do by hand.
func (rs *Reviews) edit(c *content, s Planned, facts string) (manual string, err error) {
	edits, kind := resource.Values{}, resource.KindNamed(s.Kind)
	for name, v := range c.shown {
		if kind.Field(name).Opaque || v.Text == resource.Hidden {
			rs.addNote(c, s, facts)
			return "A secret was set by hand, and never goes into Git. The merge leaves it as it is on the cluster; put it where the others are kept, or a later restore undoes it.", nil
		} else if name == resource.Exists || !kind.Field(name).Equal(v, s.Definition.Fields.Get(name)) {
			edits[name] = v
		}
	}
	if len(edits) == 0 {
		rs.addNote(c, s, facts)
		return "The definition does not name these fields, so there is nothing to edit.", nil
	}
	if c.files, err = rs.Catalog.EditTexts(rs.Cluster, s.Key, edits, s.Live.Texts); !errors.Is(err, manifest.ErrNoSafeEdit) {
		return "", err
	}
	manual = fmt.Sprintf("Please edit %s by hand, since topicsync cannot: %s", inert.Code(s.Definition.File), inert.Code(err.Error()))
	rs.addNote(c, s, facts+"\n"+manual+"\n")
	return manual, nil
}

func (rs *Reviews) addNote(c *content, s Planned, text string) {
	path := fmt.Sprintf(".topicsync/notes/%s/%s-%s.md", rs.Cluster, slug(s.Key), digest(text)[:8])
	c.note, c.files = true, map[string][]byte{path: []byte(text)}
}

const discoveriesListed = 100

func (rs *Reviews) discoveryContent(team string, defs []resource.Definition, internal int) (content, error) {
	count := fmt.Sprintf("%d resources", len(defs))
	if len(defs) == 1 {
		count = "1 resource"
	}
	var body strings.Builder
	fmt.Fprintf(&body, "Found on %s and not in Git: %s.\n\n", inert.Code(rs.Cluster), count)
	body.WriteString("- **Merge** adopts them as they are. Nothing is written to the cluster.\n" +
		"- **Close** leaves them unmanaged, and they are not offered again.\n" +
		"- To leave some out, delete their files, or undo their edits, on this branch before you merge.\n\n| Kind | Name | Definition |\n|---|---|---|\n")
	for _, def := range defs[:min(len(defs), discoveriesListed)] {
		fmt.Fprintf(&body, "| %s | %s | %s |\n", def.Kind, inert.Cell(def.Name), summary(def))
	}
	if more := len(defs) - discoveriesListed; more > 0 {
		fmt.Fprintf(&body, "\nThe other %d are in the diff.\n", more)
	}
	if internal > 0 && team == "" {
		fmt.Fprintf(&body, "\nLeft out since their names look internal: %d. To have them offered, set `discover: all` on the cluster.\n", internal)
	}
	files, err := rs.Catalog.Add(rs.Cluster, defs)
	return content{title: rs.discoveryTitle(count, team), about: []resource.Key{defs[0].Key}, body: func(context.Context) string { return body.String() }, files: files}, err
}

func (rs *Reviews) discoveryTitle(count, team string) string {
	if team != "" {
		count += " of team " + team
	}
	return inert.Line("Adopt " + count + " found on " + rs.Cluster)
}

func summary(def resource.Definition) string {
	var parts []string
	for _, field := range resource.KindNamed(def.Kind).Fields {
		if v := def.Fields.Get(field.Name); v.IsSet && field.Intrinsic && !field.IsEchoed() {
			parts = append(parts, inert.Cell(field.Name+": "+v.Text))
		}
	}
	if others := len(def.Fields) - len(parts); others > 0 {
		parts = append(parts, fmt.Sprintf("%d more in the diff", others))
	}
	if def.Unmanaged {
		parts = append(parts, "`managed: false`")
	}
	return strings.Join(parts, ", ")
}
