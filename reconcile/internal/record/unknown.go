package record

import (
	"bytes"
	"encoding/json"
)

// This file carries through a save the keys that a later release has added.

// original is a JSON object that has keys which this release does not know.
type original struct {
	// text is the object as it was read, and known what this release would have written for it.
	text, known []byte
}

// decode is json.Unmarshal, and returns the original if the value cannot hold all of it.
func decode[T any](text []byte, value *T) (*original, error) {
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	if strict.Decode(value) == nil && len(bytes.TrimSpace(text[strict.InputOffset():])) == 0 {
		return nil, nil
	}
	*value = *new(T)
	if err := json.Unmarshal(text, value); err != nil {
		return nil, err
	}
	known, err := encode(value)
	return &original{text: ending(text), known: known}, err
}

// encode returns one line.
func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return out.Bytes(), err
}

func ending(text []byte) []byte { return append(bytes.Clone(bytes.TrimSpace(text)), '\n') }

// keptIn returns an object's new text with the original's unknown keys in it.
func (o *original) keptIn(now []byte) []byte {
	if o == nil {
		return now
	}
	return ending(graft(o.text, o.known, now))
}

// graft adds to now what text has and known lacks, at any depth. A key goes only with the object that held it.
func graft(text, known, now []byte) []byte {
	if bytes.Equal(known, now) {
		return text
	}
	var all, ours, grafted map[string]json.RawMessage
	if json.Unmarshal(text, &all) != nil || json.Unmarshal(known, &ours) != nil || json.Unmarshal(now, &grafted) != nil || grafted == nil {
		return now
	}
	for key, value := range all {
		if ours[key] == nil && grafted[key] == nil {
			grafted[key] = value
		} else if ours[key] != nil && grafted[key] != nil {
			grafted[key] = graft(value, ours[key], grafted[key])
		}
	}
	out, _ := encode(grafted) // every part has been read as JSON
	return out
}
