package document

import (
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

func ReadSettingAs(r *Reader, key string, e yamldoc.Entry) bool {
	if RefuseForSingleton(r, key, e) {
		return true
	}
	switch s := &r.Layer.Settings; key {
	case "profile":
		s.profile, _ = r.Text(e)
		s.profileLine = e.Key.Line
	case "onDrift":
		s.onDrift = resource.OnDrift(r.Choice(e, string(resource.Propose), string(resource.Revert), string(resource.Ignore)))
	case "onRemove":
		s.DeleteOnRemove = new(r.Choice(e, "keep", "delete") == "delete")
	case "adopt":
		s.Adopt = r.Flag(e)
	case "managed":
		s.Managed = r.Flag(e)
	case "ignoreFields":
		s.ignoreFields = r.List(e)
		checkIgnoreFields(r, e.Key.Line)
	default:
		return false
	}
	return true
}

// checkIgnoreFields refuses a misspelt field, since the one meant would be written to.
func checkIgnoreFields(r *Reader, line int) {
	for _, pattern := range r.Layer.ignoreFields {
		covers := func(f *resource.Field) bool { return resource.IgnoresField([]string{pattern}, f.Name) }
		if r.GivesUp(line) || strings.ContainsAny(pattern, "*?") || slices.ContainsFunc(r.Kind.Fields, covers) {
			continue
		}
		if meant := advice.MistakenSetting(r.Kind, pattern); meant != nil {
			r.Fail(line, "ignoreFields has %s, which is not a field. Did you mean %s?", advice.Shown(pattern), meant.Name)
		}
	}
}

// RefuseForSingleton reports an entry that only other kinds can have, and whether this is one.
func RefuseForSingleton(r *Reader, key string, e yamldoc.Entry) bool {
	switch {
	case r.Kind == nil || !r.Kind.Singleton:
		return false
	case key == "name":
		r.Fail(e.Key.Line, "a %s has no name, since each cluster has one. Remove it; clusters: says which it is for", r.Kind.Name)
	case key == "profile":
		r.Fail(e.Key.Line, "a %s takes no profile. Write the values here, and use overrides where clusters differ", r.Kind.Name)
	case key == "onRemove" && strings.EqualFold(strings.TrimSpace(e.Value.Text), "delete"):
		r.Fail(e.Key.Line, "a %s cannot be deleted. Remove this line; to reset a setting, remove its key", r.Kind.Name)
	default:
		return false
	}
	return true
}
