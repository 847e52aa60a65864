package config

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"topicsync/cmd/topicsync/internal/textfile"
	"topicsync/reconcile/resource"
)

// parse returns the file's one document, or nil after reporting why not.
func (r *reader) parse() *yaml.Node {
	text, err := readText(r.file)
	if err != nil {
		r.report(resource.Error, 0, "cannot read the configuration: %v. Check --config, or write one with: topicsync init", textfile.WithoutPath(err))
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(shieldVariables(text))); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			if root == nil {
				r.report(resource.Error, 0, "the configuration is empty. It needs repo.url and one cluster")
			}
			return root
		case err != nil:
			r.reportSyntax(err, text)
			return nil
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			r.report(resource.Error, document.Content[0].Line, "the configuration has a second YAML document. Remove the --- between them")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

func (r *reader) reportSyntax(err error, text string) {
	line, message := 0, err.Error()
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		line, message = syntax.Mark.Line, syntax.Message
	}
	if at, cause := syntaxCause(text, line); cause != "" {
		r.report(resource.Error, at, "%s", cause)
		return
	}
	// The parser quotes the anchor's name, which may be a secret that starts with a star.
	if strings.Contains(message, "unknown anchor") {
		message = "a value starts with * but names no anchor"
	}
	r.report(resource.Error, line, "this is not valid YAML: %s. Indent with spaces, and put quotes around values that start with @, * or another sign", message)
}

// syntaxCauses lists what editors and web pages put in a line, and YAML's own errors do not name.
var syntaxCauses = []struct {
	line    *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`^ *\t\s*[^\s#]`), "this line is indented with a tab, which YAML does not allow. Indent with spaces"},
	{regexp.MustCompile(`^ *\x{a0}|^[^#]*:\x{a0}`), "this line has a no-break space, as text copied from a web page may. Replace it with an ordinary space"},
	{regexp.MustCompile("^```"), "this line is a Markdown code fence. Remove it, and its twin"},
}

// syntaxCause looks beside the line at which the parser failed for one that explains it.
func syntaxCause(text string, failedAt int) (line int, message string) {
	lines := strings.Split(text, "\n")
	for line := max(failedAt-1, 1); line <= min(failedAt+1, len(lines)); line++ {
		for _, cause := range syntaxCauses {
			if cause.line.MatchString(lines[line-1]) {
				return line, cause.message
			}
		}
	}
	return 0, ""
}
