package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// roleKind is the kind of Jikkou's shared ACLs. They are held and used as its ConfigMaps are.
const roleKind = "KafkaPrincipalRole"

var jikkouACLs = &aclShape{
	list: spec(aclsKey), host: yamldoc.Path{"host"}, permission: yamldoc.Path{"type"},
	kind: inResource("type"), name: inResource("pattern"), pattern: inResource("patternType"),
	prefixed: "PREFIXED", spell: shouted,
}

var wordStart = regexp.MustCompile(`[A-Z]`)

func shouted(word string) string { return strings.ToUpper(wordStart.ReplaceAllString(word, "_$0")) }

var jikkouAuthorization = func() *format {
	f := (&table{
		tool:    "Jikkou",
		defines: resource.Principal,
		names:   []yamldoc.Path{metadataName},
		marks:   []mark{{"jikkou.io/ignore", "true"}},
		others:  []yamldoc.Path{jikkouACLs.list, spec("roles")},
		finish:  finishJikkouAuthorization,
	}).format()
	f.acls, f.parts = jikkouACLs, jikkouQuotaParts
	return f
}()

func finishJikkouAuthorization(r *reader, doc *document, o object) {
	jikkouACLs.read(r, o.Node)
	if e, found := given(o, spec("roles")); found && !e.Value.Missing() {
		doc.configMaps, doc.configMapsLine = r.list(e), e.Key.Line
	}
	skipIfDeleted(r, doc, o)
}

func skipIfDeleted(r *reader, doc *document, o object) {
	if e, found := o.annotation("jikkou.io/delete"); found && strings.EqualFold(e.Value.Text, "true") {
		r.skipped = "it is marked jikkou.io/delete"
		r.warn(e.Key.Line, "this document is marked jikkou.io/delete, so topicsync skips it. To take something from %s, remove just that from the document", shownKey(doc.Key))
	}
}

var jikkouRole = &format{tool: "Jikkou", read: func(r *reader, o object) *document {
	name, _ := firstText(r, o, metadataName)
	if name == "" {
		return nil
	}
	doc := &document{Key: resource.Key{Kind: roleKind, Name: name}}
	r.kind, r.layer = resource.Principal, &doc.base
	layoutOf(append([]yamldoc.Path{jikkouACLs.list}, envelope...)).check(r, o.Node, nil)
	jikkouACLs.read(r, o.Node)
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

var jikkouQuota = func() *format {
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
	read := f.read
	f.parts, f.read = jikkouQuotaParts, func(r *reader, o object) *document {
		r.isPart = true
		return read(r, o)
	}
	return f
}()

func jikkouEntity(r *reader, o object, _ string) string {
	e, _ := o.Entry(spec("type")...)
	entity, known := quotaEntities[r.choice(e, sortedKeys(quotaEntities)...)]
	named := func(part *string, key string) bool {
		if *part == namedPart {
			*part, _ = firstText(r, o, spec("entity", key))
			return *part != ""
		}
		return true
	}
	if !known || !named(&entity.User, "user") || !named(&entity.ClientID, "clientId") {
		return ""
	}
	return entity.Name()
}

var jikkouQuotaParts = &partFormat{
	kinds:  []*resource.Kind{resource.Principal},
	signs:  []string{"KafkaClientQuota", "KafkaPrincipalAuthorization", "entity", resource.Principal.Name, "KafkaUser"},
	holds:  func(field string) bool { return jikkouQuotaFields[field] != nil },
	revise: reviseJikkouQuota,
	create: newJikkouQuota,
}

func reviseJikkouQuota(d draft, _ *document, changes resource.Values) (resource.Values, error) {
	left := maps.Clone(changes)
	for _, field := range changes.Names() {
		var err error
		switch path, value := jikkouQuotaFields[field], changes[field]; {
		case path == nil:
			continue
		case value.IsSet:
			err = d.set(path, yamldoc.Value{Text: value.Text, Typed: true})
		default:
			err = d.remove(path)
		}
		if err != nil {
			return nil, err
		}
		delete(left, field)
	}
	return left, nil
}

func newJikkouQuota(d draft, key resource.Key, fields resource.Fields) (stem, text string) {
	version := "kafka.jikkou.io/v1"
	if written := d.get(yamldoc.Path{"apiVersion"}); written != nil {
		version = written.Text
	}
	user := resource.EntityOf(key.Name).User
	text = fmt.Sprintf("apiVersion: %v\nkind: KafkaClientQuota\nspec:\n  type: USER\n  entity:\n    user: %v\n  configs:\n", yamldoc.Value{Text: version}, yamldoc.Value{Text: user})
	for _, field := range sortedKeys(fields) {
		if path := jikkouQuotaFields[field]; path != nil {
			text += "    " + path[len(path)-1] + ": " + fields[field] + "\n"
		}
	}
	return user + "-quota", text
}
