package review

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file is what a review is told once it is open.

const (
	obsoleteComment     = "Git has since taken these values, or no longer defines the resource, so there is nothing left to review."
	nothingFoundComment = "Everything that this offered is now defined, gone, or offered to its team, so there is nothing left to review."
	orphanComment       = "topicsync's record no longer knows this proposal, so its values may be stale. `topicsync status` shows where things stand."
)

// endedComment says what has become of the values that a proposal showed.
func endedComment(s Planned, r *record.Review) string {
	if s.Definition == nil {
		return "Git no longer defines this for the cluster, so there is nothing left to review."
	}
	var fates []string
	for _, name := range r.Shown.Names() {
		fates = append(fates, fateOf(s, name, r.Shown[name]))
	}
	if slices.Sort(fates); len(fates) == 0 {
		return "There is nothing left to review."
	}
	return strings.Join(slices.Compact(fates), " ")
}

func fateOf(s Planned, name string, shown resource.Value) string {
	field, git := resource.KindNamed(s.Kind).Field(name), s.Definition.Fields.Get(name)
	live := s.Live.Fields.Get(name)
	if name == resource.Exists {
		git, live = resource.Present, map[bool]resource.Value{true: resource.Present, false: resource.Absent}[s.Live.Found]
	}
	var cause plan.Cause
	for _, event := range s.Step.Events {
		if event.Cause != "" && slices.ContainsFunc(event.Changes, func(c plan.Change) bool { return c.Field == name }) {
			cause = event.Cause
		}
	}
	switch stillLive := s.Entry != nil && field.Equal(live, shown); {
	case cause.Restores():
		return "Git's values are back on the cluster."
	case cause != "":
		return "A commit has since set other values, and those have been applied in place of the ones shown here."
	case git.IsSet && field.Equal(git, shown):
		return "A commit has since put the values shown here into Git, so they stay."
	case !stillLive:
		return "The values shown here are no longer live, so there is nothing left to do."
	case slices.ContainsFunc(s.Step.Diffs, func(d plan.Diff) bool { return d.Field == name && d.Outcome != plan.Drift }):
		return "The values shown here are still live, but Git now asks for others, which have not been applied yet. `topicsync status` says why."
	}
	return "The values shown here are still live, and Git now leaves them as they are."
}

var account = regexp.MustCompile(`^\w[\w.-]*$`)

func mention(name string) string {
	if account.MatchString(name) {
		return "@" + name + " "
	}
	return ""
}

// heldComment explains to whoever closed a proposal why that has not restored everything.
func heldComment(s Planned, closedBy string) string {
	all := rows(s, s.Step.Entry.Rejected)
	impossible := row.irreversible
	text := mention(closedBy) + "Closing this has not restored these values.\n\n" + table(all, "Live")
	explained := map[string]bool{}
	guarded := named(all, func(r row) bool {
		explained[r.field.Name] = impossible(r) || r.Undoing && !s.Step.Entry.Confirmed
		return explained[r.field.Name] && !impossible(r)
	})
	if guarded != "" {
		text += fmt.Sprintf("\nRestoring %s **can discard data**. To go ahead, add the label `%s` here, or run %s.\n",
			guarded, RestoreLabel, inert.Code("topicsync sync --restore "+inert.Word(s.Name)))
	}
	if names := named(all, impossible); names != "" {
		text += "\nThe change to " + names + " cannot be undone.\n"
	}
	for _, r := range all {
		if r.fixed != "" {
			text += "\n" + inert.Code(r.fixed) + "\n"
		}
	}
	for _, note := range s.Step.Notes {
		if !explained[note.Field] {
			text += "\n" + inert.Code(note.Text) + "\n"
		}
	}
	return text + "\nTo keep the live values, reopen this and merge it."
}

func waitingComment(held string) string {
	return "Closing this has restored nothing yet, since writes are held: " + inert.Code(held) + ".\n\n" +
		"Git's values are restored once the hold ends, if the values shown here are still live. To keep those, reopen this and merge it."
}

func dismissedComment(argument string, edited bool) string {
	why := "It was not closed by a person's own decision"
	if edited {
		why = "Someone had pushed to this branch, so closing it may have meant only their edit"
	}
	return why + ", and so it has restored nothing: the drift is still there.\n\n" +
		"To restore Git's values, run " + inert.Code("topicsync sync --restore "+argument) + ". To keep the live ones, put them in the definition."
}

func editedFacts(s Planned, drift resource.Values) string {
	text := "- **Close** restores nothing.\n"
	if len(drift) > 0 && s.Definition != nil {
		text += "\nThe drift, as it is now:\n\n" + table(rows(s, drift), "Live")
	}
	return text
}

func handsOffComment(s Planned, drift resource.Values) string {
	text := "Someone has pushed to this branch, so topicsync no longer updates or closes it. "
	if len(drift) == 0 || s.Definition == nil {
		return text + "The drift is gone, so it can be closed."
	}
	return text + "The cluster has changed since:\n\n" + table(rows(s, drift), "Live")
}
