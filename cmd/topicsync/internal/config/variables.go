package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

// Braces are YAML syntax inside [ ] and { }, so [${BROKER}] would not parse.
// A variable's braces are swapped for these private-use characters while it does.
const (
	shieldOpen  = "\uE000"
	shieldClose = "\uE001"
)

var (
	variable    = regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`)
	reference   = regexp.MustCompile(`\$\$\{|\$\{(?:[A-Za-z_]\w*\})?`)
	unshielding = strings.NewReplacer(shieldOpen, "{", shieldClose, "}")
)

func shieldVariables(text string) string {
	return variable.ReplaceAllString(text, "$$"+shieldOpen+"${1}"+shieldClose)
}

// expand replaces each ${VAR} in one value. What a variable holds is never read
// as YAML or expanded again. An error reads on from the key's name.
func expand(value string, secret bool) (string, error) {
	var faults []string
	expanded := reference.ReplaceAllStringFunc(unshielding.Replace(value), func(found string) string {
		switch found {
		case "$${":
			return "${"
		case "${":
			faults = append(faults, "has a ${ that is not of the form ${NAME}. Write $${ if you mean those characters")
			return ""
		}
		name := found[2 : len(found)-1]
		text, set := os.LookupEnv(name)
		if !set {
			faults = append(faults, fmt.Sprintf("uses %s, which is not set. Set that environment variable", found))
		} else if strings.TrimSpace(text) == "" && (secret || found == unshielding.Replace(value)) {
			// An empty path or pattern would quietly widen what is managed.
			faults = append(faults, fmt.Sprintf("uses %s, which is empty. Give that environment variable a value", found))
		}
		return text
	})
	if len(faults) > 0 {
		return "", fmt.Errorf("%s", strings.Join(faults, ". It also "))
	}
	return expanded, nil
}
