package xlsx

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
	"regexp"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// maxTokenSize limits a tag with the text before it, and the text of a cell. Excel's limit is 32,767 characters.
const maxTokenSize = 1 << 20

var (
	errInvalidXML    = errors.New("the XML is invalid or truncated: open the workbook in a spreadsheet program and save it again")
	errTokenTooLarge = errors.New("a cell or an XML tag exceeds the limit of 1 MB")
)

// xmlScanner reads the tags of a UTF-8 document without a DTD. It is several times faster
// than encoding/xml, because it allocates nothing and parses attributes only on request.
type xmlScanner struct {
	tokens *bufio.Scanner
	// err is io.EOF after the root element has ended.
	err   error
	depth int

	// These describe the current tag until the next call. An empty element yields a start tag and an end tag.
	name, attributes []byte
	isEnd, isEmpty   bool
}

func newXMLScanner(content io.Reader) *xmlScanner {
	s := &xmlScanner{tokens: bufio.NewScanner(content)}
	s.tokens.Buffer(make([]byte, 64<<10), maxTokenSize)
	s.tokens.Split(splitMarkup)
	return s
}

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

// splitMarkup is a bufio.SplitFunc whose token is text followed by one tag, comment, CDATA section or processing instruction.
func splitMarkup(data []byte, _ bool) (advance int, token []byte, err error) {
	start := bytes.IndexByte(data, '<')
	if start < 0 || start+1 == len(data) {
		return 0, nil, nil
	}
	if data[start+1] == '!' || data[start+1] == '?' {
		terminator := "?>"
		switch markup := data[start:]; {
		case bytes.HasPrefix(markup, []byte("<!--")):
			terminator = "-->"
		case bytes.HasPrefix(markup, []byte(cdataStart)):
			terminator = cdataEnd
		case markup[1] == '!' && len(markup) >= len(cdataStart):
			return 0, nil, errInvalidXML
		}
		if length := bytes.Index(data[start+2:], []byte(terminator)); length >= 0 {
			advance = start + 2 + length + len(terminator)
			return advance, data[:advance], nil
		}
		return 0, nil, nil
	}
	var quote byte
	for i := start + 1; i < len(data); i++ {
		switch c := data[i]; {
		case c > '>':
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '>':
			return i + 1, data[:i+1], nil
		case c == '"' || c == '\'':
			quote = c
		}
	}
	return 0, nil, nil
}

// scanTag advances to the next tag, and reports whether there is one.
func (s *xmlScanner) scanTag() bool { return s.scanText(nil) }

// scanText is scanTag, and appends the decoded text before the tag to *text unless that is nil.
func (s *xmlScanner) scanText(text *[]byte) bool {
	if s.isEmpty {
		s.isEmpty, s.isEnd, s.depth = false, true, s.depth-1
		return true
	}
	for size := 0; s.err == nil && s.tokens.Scan(); {
		token := s.tokens.Bytes()
		// Comments and CDATA sections can split one text into many tokens.
		size += len(token)
		if size > maxTokenSize {
			s.err = errTokenTooLarge
			break
		}
		start := 0
		if token[0] != '<' {
			start = bytes.IndexByte(token, '<')
		}
		markup := token[start:]
		if text != nil {
			*text = appendDecodedText(*text, token[:start])
		}
		if markup[1] != '!' && markup[1] != '?' {
			s.parseTag(markup[1 : len(markup)-1])
			return true
		}
		if content, isCDATA := bytes.CutPrefix(markup, []byte(cdataStart)); isCDATA && text != nil {
			*text = append(*text, bytes.TrimSuffix(content, []byte(cdataEnd))...)
		}
	}
	switch err := s.tokens.Err(); {
	case s.err != nil:
	case errors.Is(err, bufio.ErrTooLong):
		s.err = errTokenTooLarge
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		s.err = err
	case err != nil || s.depth != 0 || !s.isEnd:
		s.err = errInvalidXML
	default:
		s.err = io.EOF
	}
	return false
}

// parseTag parses a tag without its angle brackets.
func (s *xmlScanner) parseTag(tag []byte) {
	tag, s.isEnd = bytes.CutPrefix(tag, []byte("/"))
	if s.isEnd {
		s.depth--
	} else {
		tag, s.isEmpty = bytes.CutSuffix(tag, []byte("/"))
		s.depth++
	}
	start, end := 0, 0
	for ; end < len(tag) && tag[end] > ' '; end++ {
		if tag[end] == ':' {
			start = end + 1
		}
	}
	s.name, s.attributes = tag[start:end], tag[end:]
}

// scanChild advances to the next start tag of a child of the open element at depth. It returns false at that element's end.
func (s *xmlScanner) scanChild(depth int) bool {
	for s.scanTag() && s.depth >= depth {
		if !s.isEnd && s.depth == depth+1 {
			return true
		}
	}
	return false
}

// readAttribute consumes the current tag's next attribute. The name is empty after the last.
func (s *xmlScanner) readAttribute() (name, value []byte) {
	text, start := s.attributes, 0
	for start < len(text) && text[start] <= ' ' {
		start++
	}
	end := start
	for end < len(text) && text[end] != '=' && text[end] > ' ' {
		end++
	}
	open := end
	for open < len(text) && text[open] != '"' && text[open] != '\'' {
		open++
	}
	for i := open + 1; i < len(text); i++ {
		if text[i] == text[open] {
			s.attributes = text[i+1:]
			return text[start:end], text[open+1 : i]
		}
	}
	return nil, nil
}

// appendRichText consumes the current element, a shared or inline string, and appends the text of its runs.
func (s *xmlScanner) appendRichText(out []byte) []byte {
	start := len(out)
	for depth := s.depth; s.scanChild(depth); {
		switch string(s.name) {
		case "t":
			s.scanText(&out)
		case "r":
			for s.scanChild(depth + 1) {
				if string(s.name) == "t" {
					s.scanText(&out)
				}
			}
		}
		// Other children, such as phonetic readings, are not part of the text.
		if len(out)-start > maxTokenSize {
			s.err = errTokenTooLarge
		}
	}
	return decodeEscapes(out, start)
}

// appendDecodedText resolves character references and normalizes line breaks, as XML requires.
func appendDecodedText(out, text []byte) []byte {
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	for {
		before, rest, hasReference := bytes.Cut(text, []byte("&"))
		out = append(out, before...)
		name, after, isTerminated := bytes.Cut(rest, []byte(";"))
		if !hasReference {
			return out
		}
		if !isTerminated {
			return append(append(out, '&'), rest...)
		}
		out, text = appendReference(out, name), after
	}
}

func appendReference(out, name []byte) []byte {
	digits, isNumeric := bytes.CutPrefix(name, []byte("#"))
	if !isNumeric {
		return append(out, html.UnescapeString("&"+string(name)+";")...)
	}
	base := 10
	if hexadecimal, ok := bytes.CutPrefix(digits, []byte("x")); ok {
		digits, base = hexadecimal, 16
	}
	code, err := strconv.ParseInt(string(digits), base, 32)
	if err != nil {
		code = utf8.RuneError
	}
	return utf8.AppendRune(out, rune(code))
}

// escapePattern matches the form in which workbooks store the UTF-16 code units that XML cannot represent.
var escapePattern = regexp.MustCompile(`(?:_x[0-9A-Fa-f]{4}_)+`)

// decodeEscapes decodes the escapes in text[start:].
func decodeEscapes(text []byte, start int) []byte {
	if !bytes.Contains(text[start:], []byte("_x")) {
		return text
	}
	return append(text[:start], escapePattern.ReplaceAllFunc(text[start:], func(escapes []byte) []byte {
		var units []uint16
		for ; len(escapes) > 0; escapes = escapes[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(string(escapes[2:6]), 16, 16) // The pattern has matched four hexadecimal digits.
			units = append(units, uint16(unit))
		}
		return []byte(string(utf16.Decode(units)))
	})...)
}
