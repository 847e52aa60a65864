package rule

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// This file is what a rule can see.

// valueKeys maps each top-level key of any kind's definition to whether it holds a map.
var valueKeys = sync.OnceValue(func() map[string]bool {
	keys := map[string]bool{}
	for _, kind := range resource.Kinds() {
		for _, open := range kind.Maps {
			keys[open.Name] = true
		}
		for _, field := range kind.Fields {
			key, _, nested := strings.Cut(ruleName(field.Name), ".")
			keys[key] = nested
		}
	}
	return keys
})

// ruleName keeps a field clear of CEL's own words.
func ruleName(field string) string {
	if field == resource.SchemaType {
		return "schemaType"
	}
	return field
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		ext.Strings(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ParserExpressionSizeLimit(10_000),
		quantity("millis", resource.Duration), quantity("byteCount", resource.Size),
		cel.Variable("before", cel.DynType), cel.Variable("after", cel.DynType), cel.Variable("impact", cel.DynType),
		cel.Variable("readers", cel.DynType), cel.Variable("writers", cel.DynType),
	}
	for _, name := range []string{"kind", "name", "cluster", "file", "onRemove", "action", "team"} {
		options = append(options, cel.Variable(name, cel.StringType))
	}
	for _, key := range slices.Sorted(maps.Keys(shape(resource.Topic, nil))) {
		options = append(options, cel.Variable(key, cel.DynType))
	}
	return cel.NewEnv(options...)
})

// quantity declares a function that reads a value as a definition would, such as millis("7d").
func quantity(name string, t resource.Type) cel.EnvOption {
	field := &resource.Field{Type: t}
	return cel.Function(name, cel.Overload(name+"_string", []*cel.Type{cel.StringType}, cel.IntType,
		cel.UnaryBinding(func(arg ref.Val) ref.Val {
			text, err := field.Parse(string(arg.(types.String)))
			if err != nil {
				return types.WrapErr(err)
			}
			return types.DefaultTypeAdapter.NativeToValue(typed(field, text))
		})))
}

// change is some writes and what they are made to.
type change struct {
	live    resource.Live
	set     resource.Values
	deletes bool
	impact  *impact.Impact
}

func variables(cluster string, def *resource.Definition, c *change) map[string]any {
	kind := resource.KindNamed(def.Kind)
	vars := shape(kind, def.Fields)
	vars["kind"], vars["name"], vars["cluster"], vars["file"] = def.Kind, def.Name, cluster, def.File
	vars["onRemove"] = map[bool]string{true: "delete", false: "keep"}[def.DeleteOnRemove]
	vars["team"], vars["readers"], vars["writers"] = def.Team, append([]string{}, def.Readers...), append([]string{}, def.Writers...)
	vars["before"], vars["after"] = nil, nil
	if c == nil {
		return vars
	}
	vars["impact"] = impactShape(c.impact)
	inEffect := resource.Fields{}
	maps.Copy(inEffect, c.live.Inherited)
	maps.Copy(inEffect, c.live.Fields)
	if vars["action"] = "create"; c.live.Found {
		vars["action"], vars["before"] = "update", shape(kind, inEffect)
	}
	if c.deletes {
		vars["action"] = "delete"
		return vars
	}
	for name, v := range c.set {
		if !v.IsSet {
			v = c.live.Inherited.Get(name)
		}
		inEffect.Put(name, v)
	}
	vars["after"] = shape(kind, inEffect)
	return vars
}

// impactShape leaves out a figure that could not be read, so that no rule takes it for zero.
func impactShape(i *impact.Impact) map[string]any {
	i = cmp.Or(i, &impact.Impact{})
	shaped := map[string]any{"keysMoved": i.KeysMoved, "partitionsStopped": i.PartitionsStopped, "unknown": i.Unknown}
	for name, figure := range map[string]*int64{"messages": i.Messages, "bytes": i.Bytes, "bytesToCopy": i.BytesToCopy} {
		if figure != nil {
			shaped[name] = *figure
		} else if i.Unknown == "" && (name != "messages" || i.Bytes == nil) {
			shaped[name] = 0
		}
	}
	groups, unread := []map[string]any{}, int64(0)
	for _, g := range i.Groups {
		groups, unread = append(groups, map[string]any{"name": g.Name, "unread": g.Unread, "active": g.Active}), max(unread, g.Unread)
	}
	if !i.Uncertain || i.Verdict() == impact.Harmless {
		shaped["groups"], shaped["unread"] = groups, unread
	}
	return shaped
}

// shape arranges fields as a file has them. A map that it lacks is empty, and any other value null.
func shape(kind *resource.Kind, fields resource.Fields) map[string]any {
	shaped := map[string]any{}
	for key, isMap := range valueKeys() {
		if shaped[key] = nil; isMap {
			shaped[key] = map[string]any{}
		}
	}
	acls := []map[string]any{}
	for _, a := range resource.ACLs(fields) {
		acls = append(acls, map[string]any{"deny": a.Deny, "operation": a.Operation, "resource": a.Resource, "name": a.Name, "prefixed": a.Prefixed, "host": a.Host})
	}
	shaped["acls"] = acls
	for name, text := range fields {
		key, rest, _ := strings.Cut(name, ".")
		if section, ok := shaped[key].(map[string]any); ok {
			section[rest] = typed(kind.Field(name), text)
		} else if key == name {
			shaped[ruleName(key)] = typed(kind.Field(name), text)
		}
	}
	return shaped
}

func typed(field *resource.Field, text string) any {
	switch field.Type {
	case resource.Integer, resource.Duration, resource.Size:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
	case resource.Decimal:
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			return n
		}
	case resource.Bool:
		return strings.EqualFold(text, "true")
	case resource.Set:
		return resource.Members(text)
	case resource.ReferenceList:
		var subjects []string
		for _, r := range resource.ParseReferences(text) {
			subjects = append(subjects, r.Subject)
		}
		return subjects
	}
	return text
}
