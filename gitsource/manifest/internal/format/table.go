package format

import (
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/document"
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
	fullName func(r *document.Reader, o document.Object, name string) string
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
	finish func(r *document.Reader, doc *document.Document, o document.Object)
}

func spec(keys ...string) yamldoc.Path { return yamldoc.Path{"spec"}.Join(keys...) }

var (
	metadataName = yamldoc.Path{"metadata", "name"}
	// envelope is what any Kubernetes document may hold, as the server returns it too.
	envelope = []yamldoc.Path{{"apiVersion"}, {"kind"}, {"status"}, {"metadata"}}
)

func (t *table) format() *document.Format {
	t.noteMetadata()
	known := document.LayoutOf(slices.Concat(envelope, t.names, t.others, slices.Collect(maps.Values(t.fields)), []yamldoc.Path{t.cluster, t.description, t.config}))
	read := func(r *document.Reader, o document.Object) *document.Document { return t.read(r, o, known) }
	return &document.Format{Tool: t.tool, Layout: known, Read: read, Place: t.place, Spell: t.spell}
}

func (t *table) read(r *document.Reader, o document.Object, known document.Layout) *document.Document {
	name, line := t.readName(r, o)
	if name == "" {
		return nil
	}
	doc := &document.Document{Key: resource.Key{Kind: t.defines.Name, Name: t.defines.Normalize(name)}}
	doc.NamedByIdentity = t.namedByMetadata(o)
	r.Kind, r.Layer, r.Nullable = t.defines, &doc.Base, true
	if err := r.Kind.CheckName(doc.Name); err != nil {
		r.Fail(line, "%v", err)
	}
	known.Check(r, o.Node, nil)
	t.readValues(r, o)
	readToolCluster(r, doc, o, t.cluster)
	if e, found := o.Given(t.description); found {
		doc.Description = e.Value.Text
	}
	readMarks(r, o, t.marks)
	if t.finish != nil {
		t.finish(r, doc, o)
	}
	readAnnotations(r, o)
	return doc
}

func (t *table) namedByMetadata(o document.Object) bool {
	first := slices.IndexFunc(t.names, func(path yamldoc.Path) bool {
		e, found := o.Given(path)
		return found && e.Value.Text != ""
	})
	return first >= 0 && slices.Equal(t.names[first], metadataName)
}

// readName returns "" after an error.
func (t *table) readName(r *document.Reader, o document.Object) (name string, line int) {
	if name, line = r.FirstName(o.Node, t.names...); name != "" && t.fullName != nil {
		name = t.fullName(r, o, name)
	}
	return name, line
}

func (t *table) readValues(r *document.Reader, o document.Object) {
	r.OnlyDigits = t.defines.Broker == resource.Kafka
	for _, name := range slices.Sorted(maps.Keys(t.fields)) {
		e, isSet := o.Given(t.fields[name])
		if isSet && t.translate != nil {
			e.Value = new(*e.Value)
			e.Value.Text, isSet = t.translate(name, e.Value.Text)
		}
		if isSet {
			r.Value(t.defines.Field(name), e)
		}
	}
	if e, found := o.Given(t.config); found {
		r.Section(resource.ConfigPrefix, e)
	}
}

// minusOneIsUnset is for the tools in which -1 leaves a count to the broker.
func minusOneIsUnset(_, text string) (string, bool) { return text, text != "-1" }

func readToolCluster(r *document.Reader, doc *document.Document, o document.Object, path yamldoc.Path) {
	if e, found := o.Given(path); found {
		doc.ToolCluster, _ = r.Text(e)
		doc.ClustersLine = e.Key.Line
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
	isNew, value := previous == nil || previous.Null, document.Scalar(field, text)
	if !isNew {
		value = document.Spell(field, text, previous)
	}
	if t.onlyStrings && t.fields[field.Name] == nil && (isNew || field.Type == resource.Text) {
		value.Typed = false
	}
	return value
}
