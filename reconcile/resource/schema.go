package resource

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The fields of a Schema.
const (
	SchemaText    = "schema"
	SchemaType    = "type"
	Compatibility = "compatibility"
	References    = "references"
)

// The types of a schema.
const (
	Avro       = "avro"
	Protobuf   = "protobuf"
	JSONSchema = "json"
)

// Schema is a subject in a Confluent-compatible schema registry.
var Schema = describe(Kind{
	Name: "Schema", Broker: Kafka, Setting: "schemaRegistry",
	Doc: "The latest version of a subject in the cluster's schema registry.",
	Fields: []*Field{
		{Name: SchemaType, Type: Enum, Choices: []string{Avro, Protobuf, JSONSchema}, Intrinsic: true, Doc: "Its language. Omitted, by the ending of file: .avsc, .proto or .json."},
		{Name: Compatibility, Type: Enum, Choices: []string{"backward", "backward_transitive", "forward", "forward_transitive", "full", "full_transitive", "none"},
			Doc: "What a new version must be compatible with. Omitted, the registry's own level."},
		{Name: References, Type: ReferenceList, Doc: "The subjects that it uses, each as {name, subject}, with a version unless the latest is meant."},
		{Name: SchemaText, Type: Long, Intrinsic: true},
	},
	CheckName: checkPlainName("subject", ""),
	Owner: func(name string) string {
		if topic, is := TopicOfSubject(name); is {
			return topicOwner(topic)
		}
		return ""
	},
	Needs: func(fields Fields) (keys []Key) {
		for _, r := range ParseReferences(fields[References]) {
			keys = append(keys, Key{Kind: "Schema", Name: r.Subject})
		}
		return keys
	},
})

// TopicOfSubject returns the topic that serializers use a subject for, by its name.
func TopicOfSubject(subject string) (string, bool) {
	if topic, is := strings.CutSuffix(subject, "-key"); is {
		return topic, true
	}
	return strings.CutSuffix(subject, "-value")
}

func checkPlainName(noun, forbidden string) func(string) error {
	var others string
	for _, r := range forbidden {
		others += "no " + string(r) + ", "
	}
	return func(name string) error {
		if name == "" || isDots(name) || name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl) || strings.ContainsAny(name, forbidden) {
			return fmt.Errorf("%q cannot be a %s's name. Use no control character, %sand no space at either end", name, noun, others)
		}
		return nil
	}
}

// Reference is one schema's use of another. Version is zero for the latest.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version,omitempty"`
}

// ReferencesText returns the canonical value of a ReferenceList, which is "" for none. It is valid YAML.
func ReferencesText(all []Reference) string {
	var items []string
	for _, r := range slices.SortedFunc(slices.Values(all), func(a, b Reference) int { return cmp.Compare(a.Name, b.Name) }) {
		item, _ := json.Marshal(r) // it has only text and a number
		items = append(items, string(item))
	}
	if len(items) == 0 {
		return ""
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// ParseReferences reads what ReferencesText returns.
func ParseReferences(text string) (all []Reference) {
	_ = json.Unmarshal([]byte(text), &all) // anything else has none
	return all
}

var protobufToken = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w.]+|\S`)

// SchemaDigest returns the value that stands for a schema's text. It is the same however the text is laid
// out: only the registry can say whether two that differ in more are the same. An error is a *json.SyntaxError, or says what is wrong.
func SchemaDigest(schemaType, text string) (string, error) {
	var meaning any
	if schemaType == Protobuf {
		meaning = slices.DeleteFunc(protobufToken.FindAllString(text, -1), func(token string) bool { return strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*") })
	} else if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return "", err
	} else {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&meaning) // it has just been found valid
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	canonical, err := json.Marshal(meaning)
	return fmt.Sprintf("sha256:%.12x", sha256.Sum256(canonical)), err
}

// LaidOut returns a text for people to read: JSON gets a line for each value, indented so.
func LaidOut(text, indent string) string {
	var out bytes.Buffer
	if json.Indent(&out, []byte(text), "", indent) == nil {
		text = out.String()
	}
	return strings.TrimSpace(text) + "\n"
}
