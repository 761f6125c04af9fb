package source

import (
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// UTF8 is the name of the default encoding.
const UTF8 = "UTF-8"

// Encoding is a character encoding. Its zero value is UTF-8.
type Encoding struct {
	name    string
	charset encoding.Encoding
}

// LookupEncoding finds an encoding by its IANA name. An empty name is UTF-8.
func LookupEncoding(name string) (Encoding, error) {
	if name == "" {
		return Encoding{}, nil
	}
	charset, err := ianaindex.IANA.Encoding(name)
	if err != nil || charset == nil {
		return Encoding{}, fmt.Errorf("unknown encoding %q: use an IANA name such as UTF-8, windows-1252, ISO-8859-1 or UTF-16LE", name)
	}
	if charset == unicode.UTF8 {
		return Encoding{}, nil
	}
	name, err = ianaindex.MIME.Name(charset)
	return Encoding{name: name, charset: charset}, err
}

// String is the encoding's usual name.
func (e Encoding) String() string {
	if e.charset == nil {
		return UTF8
	}
	return e.name
}

var byteOrderMarks = []struct {
	mark     string
	encoding Encoding
}{
	{"\xEF\xBB\xBF", Encoding{}},
	{"\xFF\xFE\x00\x00", Encoding{"UTF-32LE", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}},
	{"\x00\x00\xFE\xFF", Encoding{"UTF-32BE", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}},
	{"\xFF\xFE", Encoding{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}},
	{"\xFE\xFF", Encoding{"UTF-16BE", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}},
}
