package yamldoc

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// TemplateMessage is what to say about text that a template engine has yet to fill in.
const TemplateMessage = "this is a Helm or Jinja template, and topicsync does not render templates. Commit the rendered file, or move this one out of the definitions' path"

// explain turns the parser's error into one that names the likely cause.
func explain(err error, text string) *Error {
	var cause *yaml.LoadError
	if !errors.As(err, &cause) {
		return &Error{Message: fmt.Sprintf("this is not valid YAML or JSON: %v", err)}
	}
	at := cause.Mark.Line
	if strings.Contains(cause.Message, errTooDeep.Error()) {
		return &Error{Line: at, Message: errTooDeep.Error()}
	}
	if known := knownCause(text, at); known != nil {
		return known
	}
	message := "this is not valid YAML or JSON: " + cause.Message
	if from := cause.ContextMark.Line; from > 0 && from != at {
		message += fmt.Sprintf(", in what starts on line %d", from)
	}
	return &Error{Line: at, Message: message + ". Check the indentation, quotes and brackets", Cause: Unexplained}
}

// knownCause looks for a line that explains a failure at the given one.
func knownCause(text string, failedAt int) *Error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		content := strings.TrimLeft(line, " \t")
		indent := line[:len(line)-len(content)]
		near := number >= failedAt-1 && number <= failedAt+1
		switch {
		case strings.HasPrefix(content, "#"):
		case strings.HasPrefix(line, "<<<<<<< "):
			return &Error{Line: number, Message: "this is the marker of a merge conflict. Resolve the conflict"}
		case near && strings.HasPrefix(content, "```"):
			return &Error{Line: number, Message: "this is a Markdown code fence, as text copied from a page may have. Remove the lines of backticks", Cause: CodeFence}
		case (near || number == 1) && (strings.HasPrefix(content, "//") || strings.HasPrefix(content, "/*")):
			return &Error{Line: number, Message: "this is a comment of a kind that neither JSON nor YAML has. Remove it, or start it with #"}
		case near && strings.Contains(indent, "\t") && !startsWithBracket(text):
			return &Error{Line: number, Message: "this line is indented with a tab, which YAML does not allow. Indent with spaces"}
		case strings.HasPrefix(content, "{{") || strings.HasPrefix(content, "{%") || number == failedAt && strings.Contains(content, "{{"):
			return &Error{Line: number, Message: TemplateMessage, Cause: Template}
		case near && (strings.HasPrefix(content, "\u00a0") || strings.Contains(content, ":\u00a0")):
			return &Error{Line: number, Message: "this line has a no-break space, as text copied from a web page may. Replace it with an ordinary space"}
		}
	}
	return nil
}

func startsWithBracket(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}
