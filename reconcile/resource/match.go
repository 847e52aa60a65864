package resource

import "strings"

// MatchAny reports whether the name matches one of the patterns, in which
// * stands for any run of characters and ? for any one byte.
func MatchAny(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if match(pattern, name) {
			return true
		}
	}
	return false
}

// Matches reports whether a pattern covers the resource's name. It may start with the kind and a slash.
func (k Key) Matches(pattern string) bool {
	name, hasKind := strings.CutPrefix(pattern, k.Kind+"/")
	return match(pattern, k.Name) || hasKind && match(name, k.Name)
}

// IgnoresField reports whether ignoreFields patterns cover a field, by its full or its short name.
func IgnoresField(patterns []string, field string) bool {
	return MatchAny(patterns, field) || MatchAny(patterns, ShortName(field))
}

// match is not path.Match, whose * stops at the slashes in Pulsar's names.
func match(pattern, name string) bool {
	p, n, star, resume := 0, 0, -1, 0
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, n
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == name[n]):
			p++
			n++
		case star >= 0:
			resume++
			p, n = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
