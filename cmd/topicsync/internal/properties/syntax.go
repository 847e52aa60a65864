package properties

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

const blanks = " \t\f"

// entry is one key's value, and the line on which the key is.
type entry struct {
	value string
	line  int
}

var (
	lineBreak  = regexp.MustCompile(`\r\n|\r|\n`)
	assignment = regexp.MustCompile(`^((?:\\.|[^\\=: \t\f])*)[ \t\f]*[=:]?[ \t\f]*(.*)$`)
	escape     = regexp.MustCompile(`(?:\\u[0-9a-fA-F]{4})+|\\.`)
)

// parse reads as java.util.Properties does, and keeps the line numbers that libraries drop.
// Values are trimmed, as Kafka trims them.
func parse(text string) map[string]entry {
	entries := map[string]entry{}
	lines := lineBreak.Split(text, -1)
	for i := 0; i < len(lines); i++ {
		first, logical := i+1, strings.TrimLeft(lines[i], blanks)
		if logical == "" || logical[0] == '#' || logical[0] == '!' {
			continue
		}
		for continues(logical) {
			logical = logical[:len(logical)-1]
			if i++; i < len(lines) {
				logical += strings.TrimLeft(lines[i], blanks)
			}
		}
		parts := assignment.FindStringSubmatch(logical)
		entries[unescape(parts[1])] = entry{strings.TrimSpace(unescape(parts[2])), first}
	}
	return entries
}

func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(found string) string {
		if i := strings.IndexByte("tnrf", found[1]); i >= 0 {
			return "\t\n\r\f"[i : i+1]
		}
		if !strings.HasPrefix(found, `\u`) || found == `\u` {
			return found[1:]
		}
		var units []uint16
		for _, digits := range strings.Split(found, `\u`)[1:] {
			unit, _ := strconv.ParseUint(digits, 16, 16) // the pattern admits only hex digits
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

const jaasOption = `([\w.$-]+)\s*=\s*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s;"']+)`

var (
	jaasLogin   = regexp.MustCompile(`^[\w.$]+\s+(?i:required|requisite|sufficient|optional)((?:\s*` + jaasOption + `)*)\s*;?$`)
	jaasOptions = regexp.MustCompile(jaasOption)
)

// parseJAAS returns the options of one login module.
func parseJAAS(text string) (options map[string]string, ok bool) {
	login := jaasLogin.FindStringSubmatch(text)
	if login == nil {
		return nil, false
	}
	options = map[string]string{}
	for _, option := range jaasOptions.FindAllStringSubmatch(login[1], -1) {
		value := option[2]
		if value[0] == '"' || value[0] == '\'' {
			value = unescape(value[1 : len(value)-1])
		}
		options[option[1]] = value
	}
	return options, true
}
