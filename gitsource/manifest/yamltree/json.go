package yamltree

import (
	"encoding/json"
	"fmt"
	"strings"
)

// readJSON takes valid JSON past the YAML parser, which refuses some characters that a
// Terraform state may hold, and is too slow for one of hundreds of megabytes.
func readJSON(text string) *Node {
	r := &jsonReader{decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	r.decoder.UseNumber()
	return r.node()
}

type jsonReader struct {
	decoder      *json.Decoder
	text         string
	offset, line int
}

func (r *jsonReader) token() json.Token {
	token, _ := r.decoder.Token() // the text is known to be valid
	end := int(r.decoder.InputOffset())
	r.line, r.offset = r.line+strings.Count(r.text[r.offset:end], "\n"), end
	return token
}

func (r *jsonReader) node() *Node {
	token := r.token()
	n := &Node{Line: r.line}
	switch token {
	case json.Delim('{'):
		for n.Kind = Map; r.decoder.More(); {
			n.Entries = append(n.Entries, Entry{r.node(), r.node()})
		}
		r.token()
	case json.Delim('['):
		for n.Kind = List; r.decoder.More(); {
			n.Items = append(n.Items, r.node())
		}
		r.token()
	case nil:
		n.Kind = Null
	default:
		n.Text = fmt.Sprint(token)
	}
	return n
}
