package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Version is the format that this release writes. docs/record.md describes it.
const Version = 1

const (
	headerFile = "record.json"
	eventsFile = "changes.jsonl"
	readmeFile = "README.md"
	fileLimit  = 256 << 20
)

const readme = `# topicsync's record

This branch holds what Git and one cluster last agreed on. topicsync writes it; please do not edit or merge it.
Run ` + "`topicsync history`" + ` to see what changed and when.
`

func shardFile(n int) string { return fmt.Sprintf("resources/%02x.jsonl", n) }

// line is an Item as it is stored.
type line struct {
	resource.Key
	*plan.Entry
	// Echo hides Entry.Echoed, and holds only the values that differ from the declared ones.
	Echo     resource.Values `json:"echoed,omitempty"`
	Proposal *Review         `json:"proposal,omitempty"`
	Reverted *Review         `json:"reverted,omitempty"`
	Found    *Found          `json:"found,omitempty"`
	Left     bool            `json:"left,omitempty"`
}

func encodeShard(items map[resource.Key]Item) ([]byte, error) {
	lines := make([]line, 0, len(items))
	for _, key := range resource.SortedKeys(items) {
		item := items[key]
		l := line{Key: key, Entry: item.Entry, Proposal: item.Proposal, Reverted: item.Reverted, Found: item.Found, Left: item.Left}
		if item.Entry != nil {
			l.Echo = differences(item.Entry.Declared, item.Entry.Echoed)
		}
		lines = append(lines, l)
	}
	return encodeLines(lines)
}

// encodeLines returns nil for no lines, which removes the file.
func encodeLines[T any](lines []T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for i := range lines {
		if err := encoder.Encode(&lines[i]); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

func differences(declared, echoed resource.Fields) resource.Values {
	if declared.Equal(echoed) {
		return nil
	}
	var echo resource.Values
	for _, fields := range []resource.Fields{declared, echoed} {
		for name := range fields {
			if declared.Get(name) == echoed.Get(name) {
				continue
			}
			if echo == nil {
				echo = resource.Values{}
			}
			echo[name] = echoed.Get(name)
		}
	}
	return echo
}

// decodeShard returns the items that it can read. The shard is dirty if that was not all of them.
func decodeShard(n int, data []byte) shard {
	s := shard{items: map[resource.Key]Item{}}
	for text := range bytes.Lines(data) {
		var l line
		if err := errors.Join(json.Unmarshal(text, &l), l.check(n)); err != nil {
			s.dirty = true
			continue
		}
		if l.Entry != nil {
			l.Echoed = l.Declared
			if len(l.Echo) > 0 {
				l.Entry = l.Clone()
				for name, v := range l.Echo {
					l.Echoed.Put(name, v)
				}
			}
			if l.Tidy().Equal(&plan.Entry{}) {
				l.Entry = nil // as it would be once saved, and no claim to own anything
			}
		}
		s.put(l.Key, Item{Entry: l.Entry, Proposal: l.Proposal, Reverted: l.Reverted, Found: l.Found, Left: l.Left})
	}
	return s
}

func (l *line) check(shard int) error {
	if resource.KindNamed(l.Kind) == nil || l.Name == "" || shardOf(l.Key) != shard {
		return errors.New("not a resource of this file")
	}
	if l.Entry != nil {
		for _, w := range l.Intent {
			if len(w.To) == 0 {
				return errors.New("an intent with no value")
			}
		}
	}
	return nil
}

// decodeHeader reads the version first, since a newer format may differ in everything else.
func decodeHeader(data []byte) (header Header, readable bool, err error) {
	var version struct{ Version int }
	if json.Unmarshal(data, &version) == nil && version.Version > Version {
		return header, false, fmt.Errorf("it is in format %d, and this topicsync knows formats up to %d. Upgrade topicsync; the record is left as it is", version.Version, Version)
	}
	if readable = json.Unmarshal(data, &header) == nil && header.Version >= 1; !readable {
		header = Header{Version: Version}
	}
	return header, readable, nil
}
