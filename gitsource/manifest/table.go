package manifest

import (
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// table describes one kind of another tool's documents, by where it keeps each thing. A nil path means nowhere.
type table struct {
	tool    string
	defines *resource.Kind
	// names lists where the resource's name may be. The first that is there wins.
	names []yamldoc.Path
	// fullName, if there is one, completes a name that the tool lets a file abbreviate.
	fullName func(r *reader, o object, name string) string
	// cluster leads to the name that the tool has for the cluster.
	cluster     yamldoc.Path
	description yamldoc.Path
	// fields says where each field is, but for those in the open map at config.
	fields map[string]yamldoc.Path
	config yamldoc.Path
	// onlyStrings says that the tool refuses numbers and booleans in that map.
	onlyStrings bool
	// translate, if there is one, respells a value of one of fields that means something else to the tool.
	translate func(field, text string) (ours string, isSet bool)
	// marks lists the tool's own annotations that stop it from writing.
	marks []mark
	// others lists what finish reads, and what says nothing about the resource.
	// Anything that the table does not list gets a warning.
	others []yamldoc.Path
	// finish reads what paths alone cannot describe.
	finish func(r *reader, doc *document, o object)
}

func spec(keys ...string) yamldoc.Path { return yamldoc.Path{"spec"}.Join(keys...) }

var (
	metadataName = yamldoc.Path{"metadata", "name"}
	// envelope is what any Kubernetes document may hold, as the server returns it too.
	envelope = []yamldoc.Path{{"apiVersion"}, {"kind"}, {"status"}, {"metadata"}}
)

func (t *table) format() *format {
	known := layoutOf(slices.Concat(envelope, t.names, t.others, slices.Collect(maps.Values(t.fields)), []yamldoc.Path{t.cluster, t.description, t.config}))
	read := func(r *reader, o object) *document { return t.read(r, o, known) }
	return &format{tool: t.tool, layout: known, read: read, place: t.place, spell: t.spell}
}

func (t *table) read(r *reader, o object, known layout) *document {
	name, line := t.readName(r, o)
	if name == "" {
		return nil
	}
	doc := &document{Key: resource.Key{Kind: t.defines.Name, Name: t.defines.Normalize(name)}}
	r.kind, r.layer, r.nullable = t.defines, &doc.base, true
	if err := r.kind.CheckName(doc.Name); err != nil {
		r.fail(line, "%v", err)
	}
	known.check(r, o.Node, nil)
	t.readValues(r, o)
	readWanted(r, doc, o, t.cluster)
	if e, found := given(o, t.description); found {
		doc.description = e.Value.Text
	}
	readMarks(r, o, t.marks)
	if t.finish != nil {
		t.finish(r, doc, o)
	}
	readAnnotations(r, o)
	return doc
}

// given finds an entry. As in Kubernetes, null is the same as leaving it out; a key with nothing after it is a mistake.
func given(o object, path yamldoc.Path) (yamldoc.Entry, bool) {
	e, found := o.Entry(path...)
	return e, found && (!e.Value.Null || e.Value.Missing())
}

// readName returns "" after an error.
func (t *table) readName(r *reader, o object) (name string, line int) {
	if name, line = firstText(r, o, t.names...); name != "" && t.fullName != nil {
		name = t.fullName(r, o, name)
	}
	return name, line
}

// firstText reads the first of the paths that is there, of which the last is required. It returns "" after an error.
func firstText(r *reader, o object, paths ...yamldoc.Path) (text string, line int) {
	for i, path := range paths {
		isLast := i == len(paths)-1
		e, found := o.Entry(path...)
		switch {
		case !found && misspeltIn(r, o.Node, path):
			// Going on to the next name would define another resource, and remove this one.
			return "", 0
		case !found, e.Value.Null && !e.Value.Missing(), !isLast && e.Value.Quoted() && e.Value.Text == "":
			continue
		}
		text, _ = r.text(e)
		return text, e.Key.Line
	}
	r.fail(o.Line, "this document has no %s. Add one", strings.Join(paths[len(paths)-1], "."))
	return "", 0
}

func (t *table) readValues(r *reader, o object) {
	for _, name := range sortedKeys(t.fields) {
		e, isSet := given(o, t.fields[name])
		if isSet && t.translate != nil {
			e.Value = new(*e.Value)
			e.Value.Text, isSet = t.translate(name, e.Value.Text)
		}
		if isSet {
			r.value(t.defines.Field(name), e)
		}
	}
	if e, found := given(o, t.config); found {
		r.section(resource.ConfigPrefix, e)
	}
}

// minusOneIsUnset is for the tools in which -1 leaves a count to the broker.
func minusOneIsUnset(_, text string) (string, bool) { return text, text != "-1" }

func readWanted(r *reader, doc *document, o object, path yamldoc.Path) {
	if e, found := given(o, path); found {
		doc.wants, _ = r.text(e)
		doc.clustersLine = e.Key.Line
	}
}

func (t *table) place(field string) (yamldoc.Path, string) {
	if path := t.fields[field]; path != nil {
		return path[:len(path)-1], path[len(path)-1]
	}
	if key, isSetting := strings.CutPrefix(field, resource.ConfigPrefix); isSetting && t.config != nil {
		return t.config, key
	}
	return nil, ""
}

// spell writes the broker's own digits, which is all that these tools read, unless the file has units there already.
func (t *table) spell(field *resource.Field, text string, previous *yamldoc.Node) yamldoc.Value {
	isNew, value := previous == nil || previous.Null, scalar(field, text)
	if !isNew {
		value = spell(field, text, previous)
	}
	if t.onlyStrings && t.fields[field.Name] == nil && (isNew || field.Type == resource.Text) {
		value.Typed = false
	}
	return value
}
