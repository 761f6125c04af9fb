package json

import (
	"math/bits"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/asm/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// scanString finishes the string value whose content starts at start and is plain
// ASCII up to i, and returns the index after it.
func (s *Scanner) scanString(m *member, start, i int) int {
	length, escaped := i-start, false
	if s.text.byteAt(i) != '"' {
		if i, length, escaped = s.findStringEnd(start, i); i == failed {
			return failed
		}
		if length > int(m.maxPlainLength) {
			length -= s.text.countContinuations(start, i, length-int(m.maxPlainLength))
		}
		if length <= int(m.maxPlainLength) {
			m.textCount++
			return i + 1
		}
	}
	content := s.chunk.Data[start:i]
	if m.stringFastPath == nil {
		m.stringFastPath = new(stringFastPath)
	}
	switch isPlain := m.node.IsPlainText(); {
	case isPlain:
	case escaped:
		content = s.unescapeString(start, i)
	case length <= m.node.Length.Value && m.stringFastPath.countString(s.text, start, content):
		return i + 1
	}
	class, size := m.node.AddString(content, length, s.chunk.LocateLazily(start))
	if m.node.IsPlainText() {
		m.maxPlainLength = int32(m.node.Length.Value)
	} else {
		m.stringFastPath.learnFrom(m.node, content, class, size)
	}
	return i + 1
}

// unescapeString decodes valid string content. The result is valid until the next call.
func (s *Scanner) unescapeString(start, end int) []byte {
	s.unescaped, _ = jsontext.AppendUnquote(s.unescaped[:0], s.chunk.Data[start-1:end+1])
	return s.unescaped
}

// findStringEnd validates string content from i, and returns the index of the
// closing quote, or failed, and the bytes since start, an escape being one.
func (s *Scanner) findStringEnd(start, i int) (end, length int, escaped bool) {
	t, from, isASCII := s.text, i, true
	for {
		switch c := t.byteAt(i); {
		case c == '\\':
			size := t.measureEscape(i)
			if size == 0 {
				return s.failString(from, i, errEscape), 0, false
			}
			i, start, escaped = i+size, start+size-1, true
		case c == '"':
			if !isASCII && !utf8.Valid(s.chunk.Data[from:i]) {
				return s.failAt(i, chunk.ErrEncoding), 0, false
			}
			return i, i - start, escaped
		case c < ' ':
			return s.failString(from, i, errControl), 0, false
		case c > unicode.MaxASCII || !isASCII:
			i, isASCII = t.findContentEnd(i), false
		default:
			stops := markStringStops(t.uint64At(i))
			for ; stops == 0; stops = markStringStops(t.uint64At(i)) {
				i += 8
			}
			i += value.FirstMarkedByte(stops)
		}
	}
}

// failString fails at i. A wrong encoding since from is the likelier cause: in
// Shift JIS, half of a character can be a backslash.
func (s *Scanner) failString(from, i int, cause error) int {
	if !utf8.Valid(s.chunk.Data[from:i]) {
		cause = chunk.ErrEncoding
	}
	return s.failAt(i, cause)
}

// countContinuations counts the bytes from i to end that continue a character.
// It may stop once it has counted enough.
func (t text) countContinuations(i, end, enough int) (count int) {
	for ; i+8 < end && count < enough; i += 8 {
		count += bits.OnesCount64(value.MarkContinuationBytes(t.uint64At(i)))
	}
	return count + bits.OnesCount64(value.MarkContinuationBytes(t.uint64At(i))&maskLowBytes(end-i))
}

// measureEscape is the length of the escape at i, a surrogate pair being one, or
// 0 if it is not valid.
func (t text) measureEscape(i int) int {
	switch t.byteAt(i + 1) {
	case 'u':
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 2
	default:
		return 0
	}
	switch unit := t.parseHex(i + 2); {
	case unit < 0:
		return 0
	case !utf16.IsSurrogate(unit):
		return len(`\u0000`)
	case unit < 0xDC00 && t.byteAt(i+6) == '\\' && t.byteAt(i+7) == 'u' && t.parseHex(i+8)>>10 == 0xDC00>>10:
		return len(`\uD800\uDC00`)
	}
	return 0
}

var hexValues = func() (values [256]int8) {
	for c := range values {
		switch lower := c | 0x20; {
		case '0' <= c && c <= '9':
			values[c] = int8(c - '0')
		case 'a' <= lower && lower <= 'f':
			values[c] = int8(lower - 'a' + 10)
		default:
			values[c] = -1
		}
	}
	return values
}()

// parseHex reads four hexadecimal digits. Anything else gives a negative number.
func (t text) parseHex(i int) rune {
	return rune(hexValues[t.byteAt(i)])<<12 | rune(hexValues[t.byteAt(i+1)])<<8 |
		rune(hexValues[t.byteAt(i+2)])<<4 | rune(hexValues[t.byteAt(i+3)])
}
