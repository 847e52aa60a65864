package registrytest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// This file is the little that the emulation knows of the schemas' languages.

var wrappedPrimitive = regexp.MustCompile(`\{"type":("(?:null|boolean|int|long|float|double|bytes|string)")\}`)

// parse returns a request's schema as the registry spells it.
func (c *Confluent) parse(r *http.Request) (s schema, _ *failure) {
	var compact bytes.Buffer
	if err := json.NewDecoder(r.Body).Decode(&s); err != nil {
		return s, &failure{400, err.Error()}
	} else if s.Type == "PROTOBUF" {
		s.Schema = strings.Join(strings.Fields(s.Schema), " ") + "\n"
	} else if err := json.Compact(&compact, []byte(s.Schema)); err != nil {
		return s, &failure{42201, "Invalid schema: " + err.Error()}
	} else if s.Schema = compact.String(); s.Type != "JSON" {
		s.Type, s.Schema = "", wrappedPrimitive.ReplaceAllString(s.Schema, "$1")
	}
	for _, to := range s.References {
		if !slices.ContainsFunc(c.live(to.Subject), func(v version) bool { return v.Version == to.Version }) {
			return s, &failure{42201, fmt.Sprintf("Invalid schema: no schema reference found for subject %q and version %d", to.Subject, to.Version)}
		}
	}
	return s, nil
}

func (s schema) is(other schema) bool {
	return s.Schema == other.Schema && s.Type == other.Type && slices.Equal(s.References, other.References)
}

// incompatibilities knows one rule: an Avro field that only the reader has needs a default.
func (c *Confluent) incompatibilities(subject string, s schema) (reasons []string) {
	earlier := c.live(subject)
	way, transitive := strings.CutSuffix(cmp.Or(c.levels[subject], "BACKWARD"), "_TRANSITIVE")
	if !transitive {
		earlier = earlier[max(0, len(earlier)-1):]
	}
	for _, old := range earlier {
		if way == "BACKWARD" || way == "FULL" {
			reasons = append(reasons, unreadable(s, old.schema)...)
		}
		if way == "FORWARD" || way == "FULL" {
			reasons = append(reasons, unreadable(old.schema, s)...)
		}
		if len(reasons) > 0 {
			return append(reasons, fmt.Sprintf("{oldSchemaVersion: %d}", old.Version), "{oldSchema: '"+old.Schema+"'}")
		}
	}
	return nil
}

func unreadable(reader, writer schema) (reasons []string) {
	type field struct {
		Name    string
		Default json.RawMessage
	}
	var read, written struct{ Fields []field }
	if json.Unmarshal([]byte(reader.Schema), &read) != nil || json.Unmarshal([]byte(writer.Schema), &written) != nil {
		return nil
	}
	for _, f := range read.Fields {
		if f.Default == nil && !slices.ContainsFunc(written.Fields, func(w field) bool { return w.Name == f.Name }) {
			reasons = append(reasons, fmt.Sprintf("{errorType:'READER_FIELD_MISSING_DEFAULT_VALUE', additionalInfo:'%s'}", f.Name))
		}
	}
	return reasons
}
