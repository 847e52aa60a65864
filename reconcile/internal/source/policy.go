package source

import (
	"cmp"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// PolicyChanges says what topicsync will do differently about a resource, though it writes nothing now.
// before is nil for a new definition. onDrift and adopt are the cluster's.
func PolicyChanges(before, after *resource.Definition, onDrift resource.OnDrift, adopt bool) (sentences []string) {
	if before == nil {
		before = &resource.Definition{}
	}
	say := func(changed bool, sentence string) {
		if changed {
			sentences = append(sentences, sentence)
		}
	}
	adopts := func(def *resource.Definition) bool { return *cmp.Or(def.Adopt, &adopt) }
	noun := strings.ToLower(strings.TrimPrefix(after.Kind, "Pulsar"))
	say(after.DeleteOnRemove && !before.DeleteOnRemove, "Removing the definition will now delete the "+noun+".")
	say(!after.DeleteOnRemove && before.DeleteOnRemove, "Removing the definition will now leave the "+noun+" on the cluster.")
	say(after.Unmanaged && !before.Unmanaged, "It will only be followed (managed: false): nothing is written to it.")
	say(!after.Unmanaged && before.Unmanaged, "It will now be managed: commits are applied to it.")
	say(adopts(after) && !adopts(before), "If it exists already and differs, it will now be adopted, and given Git's values.")
	say(!adopts(after) && adopts(before), "If it exists already and differs, it will now be blocked, not adopted.")
	policy := cmp.Or(after.OnDrift, onDrift)
	say(policy != cmp.Or(before.OnDrift, onDrift), map[resource.OnDrift]string{
		resource.Propose: "Hand changes will now become pull requests (onDrift: propose).",
		resource.Revert:  "Hand changes will now be undone at once, even where that discards data (onDrift: revert).",
		resource.Ignore:  "Hand changes will now be left as they are, with no pull request (onDrift: ignore).",
	}[policy])
	added, dropped := without(after.IgnoreFields, before.IgnoreFields), without(before.IgnoreFields, after.IgnoreFields)
	say(added != "", "These will now be ignored, so neither written nor compared: "+added+".")
	say(dropped != "", "These will no longer be ignored: "+dropped+".")
	return sentences
}

func without(all, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(all), func(one string) bool { return slices.Contains(others, one) }), ", ")
}
