package manifest

import (
	"bytes"
	"errors"

	"topicsync/gitsource/manifest/internal/yamldoc"
)

// draft is one document while it is being changed. Its paths start at that document, which may be an item of a list.
type draft struct {
	editor *yamldoc.Editor
	within yamldoc.Path
}

func openDraft(data []byte, p placed) (draft, yamldoc.Encoding, error) {
	text, encoding, err := yamldoc.Decode(data)
	if err != nil {
		return draft{}, encoding, err
	}
	if again, err := encoding.Encode(text); err != nil || !bytes.Equal(again, data) {
		return draft{}, encoding, errors.New("some bytes are not valid in the file's encoding, and would not survive")
	}
	editor, err := yamldoc.Edit(text, p.from, p.next)
	return draft{editor, p.within}, encoding, err
}

func (d draft) get(path yamldoc.Path) *yamldoc.Node {
	return d.editor.Root().Get(d.within.Join(path...)...)
}

func (d draft) set(path yamldoc.Path, v yamldoc.Value) error {
	return d.editor.Set(d.within.Join(path...), v)
}

func (d draft) remove(path yamldoc.Path) error { return d.editor.Remove(d.within.Join(path...)) }

// without returns the file's text less the document, and less its list if that held nothing else.
func (d draft) without() (string, error) {
	if len(d.within) == 0 || len(d.editor.Root().Get(d.within[:len(d.within)-1]...).Items) < 2 {
		return d.editor.Without(), nil
	}
	err := d.remove(nil)
	return d.editor.Text(), err
}

// errEmptied is how a change says that nothing is left of its document.
var errEmptied = errors.New("the document is empty")

// rewrite returns a file's content after a change to one document, or nil if nothing is left of the file.
func rewrite(data []byte, p placed, change func(draft) error) ([]byte, error) {
	d, encoding, err := openDraft(data, p)
	if err != nil {
		return nil, err
	}
	err = change(d)
	text := d.editor.Text()
	if errors.Is(err, errEmptied) {
		if p.isAlone() {
			return nil, nil
		}
		text, err = d.without()
	}
	if err != nil {
		return nil, err
	}
	return encoding.Encode(text)
}
