package yamldoc

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

var version12 = regexp.MustCompile(`(?m)^(%YAML +1\.)2`)

// forParser respells what ordinary files hold and the parser refuses. Every token keeps its line and column.
func forParser(text string) string {
	// Joining files leaves their marks at the start of lines, where they take up no column.
	text = strings.ReplaceAll(text, "\n"+byteOrderMark, "\n")
	if strings.Contains(text, "%YAML") {
		// The versions differ in how they type scalars, which are read as text here.
		text = version12.ReplaceAllString(text, "${1}1")
	}
	return jsonAsYAML(text)
}

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\.`)
)

// jsonAsYAML respells the few things that JSON allows and YAML does not, moving
// no token: tabs around the value, and characters escaped as surrogate pairs.
func jsonAsYAML(text string) string {
	value := strings.TrimLeft(text, " \t\r\n")
	if value == "" || value[0] != '{' && value[0] != '[' || !json.Valid([]byte(text)) {
		return text
	}
	text = strings.ReplaceAll(text, "\t", " ")
	if !strings.Contains(text, `\ud`) && !strings.Contains(text, `\uD`) {
		return text
	}
	return jsonString.ReplaceAllStringFunc(text, func(quoted string) string {
		respelt := jsonEscape.ReplaceAllStringFunc(quoted, func(escape string) string {
			var char string
			if len(escape) != len(`\ud83d\ude00`) || json.Unmarshal([]byte(`"`+escape+`"`), &char) != nil {
				return escape
			}
			r, _ := utf8.DecodeRuneInString(char)
			return fmt.Sprintf(`\U%08x`, r)
		})
		return respelt + strings.Repeat(" ", len(quoted)-len(respelt))
	})
}
