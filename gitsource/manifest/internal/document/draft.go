package document

import (
	"bytes"
	"errors"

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
	text, encoding, err := yamldoc.Decode(data)
	if err != nil {
		return Draft{}, err
	}
	if again, err := encoding.Encode(text); err != nil || !bytes.Equal(again, data) {
		return Draft{}, errors.New("some bytes are not valid in the file's encoding, and would not survive")
	}
	editor, err := yamldoc.Edit(text, d.From, d.Next)
	return Draft{editor, encoding, d.Within}, err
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
