package pulsar

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"topicsync/reconcile/resource"
)

// textOf spells a JSON value as a field holds it. Null and objects are "".
func textOf(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return strings.TrimSuffix(value.String(), ".0")
	case bool:
		return strconv.FormatBool(value)
	case []any:
		var members []string
		for _, item := range value {
			members = append(members, textOf(item))
		}
		return strings.Join(resource.Members(strings.Join(members, ",")), ",")
	}
	return ""
}

// dig follows keys through JSON objects, and returns nil where they lead nowhere.
func dig(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// decode adds a policy's values to fields.
func (p *policy) decode(answer any, fields resource.Fields) {
	if p == backlogPolicy {
		decodeQuotas(answer, fields)
		return
	}
	for _, member := range p.members {
		value := answer
		if member.key != "" {
			value = dig(answer, member.key)
		}
		if text := textOf(value); text != "" && text != p.blank {
			fields[member.field] = text
		}
	}
}

func decodeGrants(byRole any, fields resource.Fields) {
	roles, _ := byRole.(map[string]any)
	for role, actions := range roles {
		fields[resource.PermissionsPrefix+role] = textOf(actions)
	}
}

// encode returns a value as JSON should have it. It checks the value again,
// because Pulsar takes a word that it does not know, and unsets the policy.
func encode(field *resource.Field, text string) (any, error) {
	canonical, err := field.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", resource.ShortName(field.Name), err)
	}
	switch field.Type {
	case resource.Set:
		return append([]string{}, resource.Members(canonical)...), nil
	case resource.Enum, resource.Text:
		return canonical, nil
	case resource.Bool:
		return canonical == "true", nil
	}
	return json.Number(canonical), nil
}

// body returns the request that gives a policy those values.
func (p *policy) body(kind *resource.Kind, values resource.Fields) (any, error) {
	object := map[string]any{}
	for _, member := range p.members {
		text, set := values[member.field]
		if !set {
			continue
		}
		value, err := encode(kind.Field(member.field), text)
		if err != nil || member.key == "" {
			return value, err
		}
		object[member.key] = value
	}
	return object, nil
}
