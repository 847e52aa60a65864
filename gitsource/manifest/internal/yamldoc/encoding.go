package yamldoc

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Encoding is the way in which a file's text was saved. The zero value is plain UTF-8.
type Encoding struct {
	mark    string
	charset encoding.Encoding
}

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)

	// UTF-32 comes first because its mark starts with that of UTF-16.
	marked = []Encoding{
		{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
		{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
		{"\xff\xfe", utf16LE},
		{"\xfe\xff", utf16BE},
		{"\xef\xbb\xbf", nil},
	}

	errNotText = errors.New("this file is not text in an encoding that topicsync knows. Save it as UTF-8")
)

// Decode returns a file's text as UTF-8 without a byte order mark. Line endings stay as they are.
func Decode(data []byte) (string, Encoding, error) {
	saved := detect(data)
	data = data[len(saved.mark):]
	if saved.charset != nil {
		var err error
		if data, err = saved.charset.NewDecoder().Bytes(data); err != nil {
			return "", saved, errNotText
		}
	}
	text := string(data)
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return "", saved, errNotText
	}
	return text, saved, nil
}

func detect(data []byte) Encoding {
	for _, e := range marked {
		if bytes.HasPrefix(data, []byte(e.mark)) {
			return e
		}
	}
	switch {
	case len(data) >= 2 && data[0] != 0 && data[1] == 0:
		return Encoding{charset: utf16LE}
	case len(data) >= 2 && data[0] == 0 && data[1] != 0:
		return Encoding{charset: utf16BE}
	case !utf8.Valid(data):
		return Encoding{charset: charmap.Windows1252}
	}
	return Encoding{}
}

// Encode saves text in this encoding. It fails if the encoding lacks one of the characters.
func (e Encoding) Encode(text string) ([]byte, error) {
	if e.charset != nil {
		var err error
		if text, err = e.charset.NewEncoder().String(text); err != nil {
			return nil, errors.New("the file's encoding cannot hold the new text")
		}
	}
	return append([]byte(e.mark), text...), nil
}
