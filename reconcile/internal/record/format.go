package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// The formats that docs/reference/record.md describes. They differ only in who may open them.
const (
	// firstFormat holds nothing that the first release would drop.
	firstFormat = 1
	// openFormat is for readers that carry through what they do not know.
	openFormat = 2
)

const (
	headerFile     = "record.json"
	eventsFile     = "changes.jsonl"
	rememberedFile = "remembered.json"
	shardFolder    = "resources/"
	readmeFile     = "README.md"
	fileLimit      = 256 << 20
)

const readme = `# topicsync's record

This branch holds what Git and one cluster last agreed on. topicsync writes it; please do not edit or merge it.
Run ` + "`topicsync history`" + ` to see what changed and when.
`

func shardFile(n int) string { return fmt.Sprintf("%s%02x.jsonl", shardFolder, n) }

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

// otherLine is of a kind that this release does not know.
type otherLine struct {
	key  resource.Key
	text []byte
}

func (s *shard) encode() ([]byte, error) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(s.items)), maps.Keys(s.originals))
	slices.SortFunc(keys, resource.Key.Compare)
	var out bytes.Buffer
	encoder, others := json.NewEncoder(&out), s.others
	encoder.SetEscapeHTML(false)
	for _, key := range slices.Compact(keys) {
		for ; len(others) > 0 && others[0].key.Compare(key) < 0; others = others[1:] {
			out.Write(others[0].text)
		}
		item, start := s.items[key], out.Len()
		l := line{Key: key, Entry: item.Entry, Proposal: item.Proposal, Reverted: item.Reverted, Found: item.Found, Left: item.Left}
		if item.Entry != nil {
			l.Echo = differences(item.Entry.Declared, item.Entry.Echoed)
		}
		if err := encoder.Encode(&l); err != nil {
			return nil, err
		}
		if read := s.originals[key]; read != nil {
			whole := read.keptIn(out.Bytes()[start:])
			out.Truncate(start)
			out.Write(whole)
		}
	}
	for _, other := range others {
		out.Write(other.text)
	}
	return out.Bytes(), nil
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
		if sample := len(lines) / 8; i == sample { // doubling would hold up to three times as much
			out.Grow(out.Len() * 8)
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
	s := shard{items: map[resource.Key]Item{}, originals: map[resource.Key]*original{}}
	for text := range bytes.Lines(data) {
		var l line
		read, err := decode(text, &l)
		if err != nil || l.check(n) != nil {
			s.keepIfOtherKind(text)
			continue
		}
		if read != nil {
			s.originals[l.Key] = read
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

func (s *shard) keepIfOtherKind(text []byte) {
	var key resource.Key
	if json.Unmarshal(text, &key) != nil || key.Kind == "" || resource.KindNamed(key.Kind) != nil {
		s.dirty = true
		return
	}
	s.others = append(s.others, otherLine{key, ending(text)})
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
func (r *Record) decodeHeader(data []byte) error {
	var version struct{ Version int }
	_ = json.Unmarshal(data, &version) // damage shows below
	read, err := decode(data, &r.Header)
	switch {
	case version.Version > openFormat, version.Version == openFormat && err != nil:
		return fmt.Errorf("it is in a form of format %d that this topicsync does not know. Upgrade topicsync; the record is left as it is", version.Version)
	case err != nil || r.Version < firstFormat:
		r.Header, r.Damage = Header{Version: firstFormat}, append(r.Damage, headerFile)
	default:
		r.saved, r.originals[headerFile] = r.Header, read
	}
	return nil
}

// format returns the oldest in which no reader drops any of the record.
func (r *Record) format() int {
	if len(r.Endpoints)+len(r.Pauses)+len(r.TeamDiscoveries) > 0 || r.originals[headerFile] != nil || slices.ContainsFunc(r.shards[:], func(s shard) bool { return len(s.originals)+len(s.others) > 0 }) {
		return openFormat
	}
	for key, item := range r.All() {
		if resource.KindNamed(key.Kind).Setting != "" || item.Proposal != nil && item.Proposal.Shared != "" || item.Entry != nil && len(item.Entry.Granted) > 0 || item.Found != nil && item.Found.Team != "" {
			return openFormat
		}
	}
	return firstFormat
}

// encodeFile returns a file that holds one object.
func (r *Record) encodeFile(path string, value any) ([]byte, error) {
	text, err := encode(value)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = json.Indent(&out, r.originals[path].keptIn(text), "", "  ")
	return out.Bytes(), err
}
