// Package schemafile reads and writes the file that holds a Schema's text.
package schemafile

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"regexp"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// types gives the type that each ending stands for. No other file is read, so a definition cannot have one shown or sent.
var types = map[string]string{".avsc": resource.Avro, ".avro": resource.Avro, ".proto": resource.Protobuf, ".json": resource.JSONSchema}

// Ending returns the usual one for a type.
func Ending(schemaType string) string {
	return cmp.Or(map[string]string{resource.Protobuf: ".proto", resource.JSONSchema: ".schema.json"}[schemaType], ".avsc")
}

// Has reports whether a path could be a schema's file.
func Has(file string) bool { return types[strings.ToLower(path.Ext(file))] != "" }

// Text is a file's, with its digest or what is wrong with it.
type Text struct {
	Text, Digest string
	Err          error
}

// Parse reads a file's bytes as a schema of some type.
func Parse(data []byte, schemaType string) (t Text) {
	if t.Text, _, t.Err = yamldoc.Decode(data); t.Err == nil {
		t.Text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(t.Text, "\ufeff"))
		t.Digest, t.Err = resource.SchemaDigest(schemaType, t.Text)
	}
	return t
}

// Attach gives a Schema's definition its text. read returns false for a path that is no file of the repository.
func Attach(p resolve.Placed, r resolve.Result, read func(file, schemaType string) (Text, bool)) resolve.Result {
	def := r.Definition
	if def == nil || def.Kind != resource.Schema.Name {
		return r
	}
	fail := func(problem resource.Problem) resolve.Result {
		return resolve.Result{Failure: &problem, Problems: append(r.Problems, problem)}
	}
	file := def.SourcePath()
	if !Has(file) {
		return fail(p.Problem(resource.Error, p.Line, "%s needs a file that ends in .avsc, .proto or .json. Name it from this one's folder, as in file: orders.avsc", advice.ShownKey(p.Key)))
	}
	schemaType := cmp.Or(def.Fields[resource.SchemaType], types[strings.ToLower(path.Ext(file))])
	text, found := read(file, schemaType)
	if !found || path.IsAbs(def.Source) {
		return fail(p.Problem(resource.Error, p.Line, "%s is no file in the repository. Name one from this file's folder; a symbolic link is never followed", advice.Shown(file)))
	} else if text.Err != nil {
		problem := advice.Problem(resource.Error, 1, "this is the %s schema of %s, and cannot be read: %v. Fix it, or give the definition another type", schemaType, advice.Shown(p.Name), text.Err)
		if syntax, is := errors.AsType[*json.SyntaxError](text.Err); is {
			problem.Line += strings.Count(text.Text[:max(0, min(int(syntax.Offset), len(text.Text))-1)], "\n")
		}
		problem.File = file
		return fail(problem)
	}
	fields := resource.Fields{resource.SchemaText: text.Digest, resource.SchemaType: schemaType}
	maps.Copy(fields, def.Fields)
	def.Fields, def.Texts = fields, resource.Texts{text.Digest: text.Text}
	return r
}

var indent = regexp.MustCompile(`\n([ \t]+)\S`)

// Like returns a text laid out, indented and saved as an earlier version of its file was.
func Like(earlier []byte, text string) ([]byte, error) {
	old, encoding, err := yamldoc.Decode(earlier)
	if err != nil {
		return nil, err
	}
	step := "  "
	if match := indent.FindStringSubmatch(old); match != nil {
		step = match[1]
	}
	if text = resource.LaidOut(text, step); strings.Contains(old, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return encoding.Encode(text)
}
