package advice

import (
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// typoDistance is the most letters by which a slip of the hand differs from what was meant.
const typoDistance = 2

// Fold drops case and punctuation, so that retentionMs and RETENTION_MS both match retention.ms.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// closest returns the first of the candidates nearest to a word, or "" if none is within that many letters.
func closest(word string, candidates []string, within int) string {
	best, word := "", Fold(word)
	for _, candidate := range candidates {
		folded := Fold(candidate)
		if gap := len(word) - len(folded); gap > within || -gap > within {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, folded); distance <= within {
			best, within = candidate, distance-1
		}
	}
	return best
}

// IsTypo reports whether a word is one of the candidates, or a few letters from one.
func IsTypo(word string, candidates ...string) bool {
	return closest(word, candidates, typoDistance) != ""
}

// Meant returns the key that a word is surely a mistake for, or "".
func Meant(word string, keys []string) string {
	return closest(word, keys, min(typoDistance, len(word)/2))
}

// Or ends a message with a guess at what was meant, or else with the fallback.
func Or(word string, candidates []string, fallback string) string {
	if meant := Meant(word, candidates); meant != "" {
		return "Did you mean " + Shown(meant) + "?"
	}
	return fallback
}

// Among ends a message with a guess at what was meant, or else with all the choices.
func Among(word string, choices []string) string {
	return Or(word, choices, "Use one of: "+strings.Join(choices, ", "))
}
