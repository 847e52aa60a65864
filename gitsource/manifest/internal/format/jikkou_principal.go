package format

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/acl"
	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var jikkouACLs = &acl.Shape{
	List: spec(acl.Key), Host: yamldoc.Path{"host"}, Permission: yamldoc.Path{"type"},
	Kind: inResource("type"), Name: inResource("pattern"), Pattern: inResource("patternType"),
	Prefixed: "PREFIXED", SpellWord: upperSnakeCase, StatesAllow: true,
}

var wordStart = regexp.MustCompile(`[A-Z]`)

func upperSnakeCase(word string) string {
	return strings.ToUpper(wordStart.ReplaceAllString(word, "_$0"))
}

var jikkouAuthorization = func() *document.Format {
	f := (&table{
		tool:    "Jikkou",
		defines: resource.Principal,
		names:   []yamldoc.Path{metadataName},
		marks:   []mark{{"jikkou.io/ignore", "true"}},
		others:  []yamldoc.Path{jikkouACLs.List, spec("roles")},
		finish:  finishJikkouAuthorization,
	}).format()
	f.ACLs, f.Parts, f.Refuses = jikkouACLs, jikkouQuotaParts, jikkouRefuses
	return f
}()

func finishJikkouAuthorization(r *document.Reader, doc *document.Document, o document.Object) {
	jikkouACLs.Read(r, o.Node)
	if e, found := o.Given(spec("roles")); found && !e.Value.Missing() {
		doc.ConfigMaps, doc.ConfigMapsLine = r.List(e), e.Key.Line
	}
	skipIfDeleted(r, doc, o)
}

func skipIfDeleted(r *document.Reader, doc *document.Document, o document.Object) {
	if line, marked := jikkouDelete.on(r, o); marked {
		r.Skipped = "it is marked jikkou.io/delete"
		r.Warn(line, "this document is marked jikkou.io/delete, so topicsync skips it. To take something from %s, remove just that from the document", advice.ShownKey(doc.Key))
	}
}

func jikkouRefuses(_ document.Draft, field, text string) string {
	if jinja.MatchString(field + text) {
		return "would take it for a template"
	}
	return ""
}

var jinja = regexp.MustCompile(`\{[{%#]`)

var jikkouRole = &document.Format{Tool: "Jikkou", Read: func(r *document.Reader, o document.Object) *document.Document {
	name, _ := r.FirstName(o.Node, metadataName)
	if name == "" {
		return nil
	}
	doc := &document.Document{Key: resource.Key{Kind: document.RoleKind, Name: name}}
	r.Kind, r.Layer = resource.Principal, &doc.Base
	document.LayoutOf(append([]yamldoc.Path{jikkouACLs.List}, envelope...)).Check(r, o.Node, nil)
	jikkouACLs.Read(r, o.Node)
	return doc
}}

// quotaEntities holds each of Jikkou's types of quota. A part that is named is read from spec.entity.
var quotaEntities = map[string]resource.Entity{
	"USER":             {User: namedPart},
	"CLIENT":           {ClientID: namedPart},
	"USER_CLIENT":      {User: namedPart, ClientID: namedPart},
	"USER_ALL_CLIENTS": {User: namedPart, ClientID: resource.DefaultEntity},
	"USERS_DEFAULT":    {User: resource.DefaultEntity},
	"CLIENTS_DEFAULT":  {ClientID: resource.DefaultEntity},
}

const namedPart = "named"

var jikkouQuotaFields = func() map[string]yamldoc.Path {
	fields := camelQuotas(spec("configs"))
	delete(fields, resource.QuotaPrefix+"controller_mutation_rate")
	return fields
}()

var jikkouQuota = func() *document.Format {
	f := (&table{
		tool:     "Jikkou",
		defines:  resource.Principal,
		names:    []yamldoc.Path{spec("type")},
		fullName: jikkouEntity,
		fields:   jikkouQuotaFields,
		marks:    []mark{{"jikkou.io/ignore", "true"}},
		others:   []yamldoc.Path{spec("entity")},
		finish:   skipIfDeleted,
	}).format()
	read := f.Read
	f.Parts, f.Read = jikkouQuotaParts, func(r *document.Reader, o document.Object) *document.Document {
		r.IsPart = true
		return read(r, o)
	}
	return f
}()

func jikkouEntity(r *document.Reader, o document.Object, _ string) string {
	e, _ := o.Entry(spec("type")...)
	entity, known := quotaEntities[r.Choice(e, slices.Sorted(maps.Keys(quotaEntities))...)]
	named := func(part *string, key string) bool {
		if *part == namedPart {
			*part, _ = r.FirstName(o.Node, spec("entity", key))
			return *part != ""
		}
		return true
	}
	if !known || !named(&entity.User, "user") || !named(&entity.ClientID, "clientId") {
		return ""
	}
	return entity.Name()
}

var jikkouQuotaParts = &document.PartFormat{
	Kinds:  []*resource.Kind{resource.Principal},
	Signs:  []string{"KafkaClientQuota", "KafkaPrincipalAuthorization", "entity", resource.Principal.Name, "KafkaUser"},
	Holds:  func(field string) bool { return jikkouQuotaFields[field] != nil },
	Revise: reviseJikkouQuota,
	Create: newJikkouQuota,
}

func reviseJikkouQuota(d document.Draft, _ *document.Document, changes resource.Values) (resource.Values, error) {
	left := maps.Clone(changes)
	for _, field := range changes.Names() {
		var err error
		switch path, value := jikkouQuotaFields[field], changes[field]; {
		case path == nil:
			continue
		case value.IsSet:
			err = d.Set(path, yamldoc.Value{Text: value.Text, Typed: true})
		default:
			err = d.Remove(path)
		}
		if err != nil {
			return nil, err
		}
		delete(left, field)
	}
	return left, nil
}

func newJikkouQuota(d document.Draft, key resource.Key, fields resource.Fields) (stem, text string) {
	version := "kafka.jikkou.io/v1"
	if written := d.Get(yamldoc.Path{"apiVersion"}); written != nil {
		version = written.Text
	}
	user := resource.EntityOf(key.Name).User
	text = fmt.Sprintf("apiVersion: %v\nkind: KafkaClientQuota\nspec:\n  type: USER\n  entity:\n    user: %v\n  configs:\n", yamldoc.Value{Text: version}, yamldoc.Value{Text: user})
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if path := jikkouQuotaFields[field]; path != nil {
			text += "    " + path[len(path)-1] + ": " + fields[field] + "\n"
		}
	}
	return user + "-quota", text
}
