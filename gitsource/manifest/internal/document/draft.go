package document

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
)

// Draft is one document while it is being changed. Its paths start at that document, which may be an item of a list.
type Draft struct {
	editor   *yamldoc.Editor
	encoding yamldoc.Encoding
	within   yamldoc.Path
}

// Open finds the document in its file's bytes.
func (d *Document) Open(data []byte) (Draft, error) {
	text, encoding, err := decodeExactly(data)
	if err != nil {
		return Draft{}, err
	}
	editor, err := yamldoc.Edit(text, d.From, d.Next)
	return Draft{editor, encoding, d.Within}, err
}

func decodeExactly(data []byte) (string, yamldoc.Encoding, error) {
	text, encoding, err := yamldoc.Decode(data)
	if err != nil {
		return "", encoding, err
	}
	if again, err := encoding.Encode(text); err != nil || !bytes.Equal(again, data) {
		return "", encoding, errors.New("some bytes are not valid in the file's encoding, and would not survive")
	}
	return text, encoding, nil
}

// Beneath returns the same draft, with paths that start further in.
func (d Draft) Beneath(path yamldoc.Path) Draft {
	d.within = d.within.Join(path...)
	return d
}

// Get returns the node that is now at a path, or nil.
func (d Draft) Get(path yamldoc.Path) *yamldoc.Node {
	return d.editor.Root().Get(d.within.Join(path...)...)
}

// Set is as yamldoc.Editor.Set.
func (d Draft) Set(path yamldoc.Path, v yamldoc.Value) error {
	return d.editor.Set(d.within.Join(path...), v)
}

// Append is as yamldoc.Editor.Append.
func (d Draft) Append(path yamldoc.Path, item yamldoc.Item, oneLine bool) error {
	return d.editor.Append(d.within.Join(path...), item, oneLine)
}

// Remove is as yamldoc.Editor.Remove.
func (d Draft) Remove(path yamldoc.Path) error { return d.editor.Remove(d.within.Join(path...)) }

// without returns the file's text less the document, and less its list if that held nothing else.
func (d Draft) without() (string, error) {
	if len(d.within) == 0 || len(d.editor.Root().Get(d.within[:len(d.within)-1]...).Items) < 2 {
		return d.editor.Without(), nil
	}
	err := d.Remove(nil)
	return d.editor.Text(), err
}

// ErrEmptied is how a change says that nothing is left of its document.
var ErrEmptied = errors.New("the document is empty")

// Rewrite returns the file's bytes after a change to one document, or nil if nothing is left of the file.
func (c *Content) Rewrite(data []byte, doc *Document, change func(Draft) error) ([]byte, error) {
	d, err := doc.Open(data)
	if err != nil {
		return nil, err
	}
	err = change(d)
	text := d.editor.Text()
	if errors.Is(err, ErrEmptied) {
		if c.HoldsOne() {
			return nil, nil
		}
		text, err = d.without()
	}
	if err != nil {
		return nil, err
	}
	return d.encoding.Encode(text)
}

// RewriteEach is Rewrite for many documents, each by the first of its changes that can be made. It returns those that were.
// It works on one document's lines at a time, the last first, so that none moves before its turn.
func (c *Content) RewriteEach(data []byte, changes map[*Document][]func(Draft) error) ([]byte, map[*Document]bool) {
	text, encoding, err := decodeExactly(data)
	if err != nil {
		return nil, nil
	}
	lines, done, emptied := append([]string{""}, yamldoc.Lines(text)...), map[*Document]bool{}, 0
	for _, doc := range slices.Backward(c.Documents) {
		for i := 0; i < len(changes[doc]) && !done[doc]; i++ {
			own := lines[doc.From:cmp.Or(doc.Next, len(lines))]
			piece, removed, err := revise(strings.Join(own, ""), doc, changes[doc][i])
			if done[doc] = err == nil; done[doc] {
				clear(own)
				own[0], emptied = piece, emptied+removed
			}
		}
	}
	if emptied == c.Len() && !c.Broken {
		return nil, done
	} else if data, err = encoding.Encode(strings.Join(lines, "")); err != nil {
		return nil, nil
	}
	return data, done
}

func revise(piece string, doc *Document, change func(Draft) error) (_ string, removed int, _ error) {
	following, next := "", 0
	if doc.Next > 0 { // so that comments which lead up to the next document stay
		following, next = "---\n", len(yamldoc.Lines(piece))
	}
	editor, err := yamldoc.Edit(piece+following, 1, next)
	if err != nil {
		return "", 0, err
	}
	d := Draft{editor: editor, within: doc.Within}
	err = change(d)
	if piece = editor.Text(); errors.Is(err, ErrEmptied) {
		piece, err = d.without()
		removed = 1
	}
	return strings.TrimSuffix(piece, following), removed, err
}
