package convert

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// The JSON that this file reads has been validated, so it inspects no more of a token than
// it needs to find its end. The write methods receive the index of a value in r.text. They
// return the index after it or, with an error, the index of the value that caused it.

func (r *rewriter) WriteJSON(record []byte) (errorIndex int, err error) {
	start := len(r.out)
	r.text, r.presentFields = record, r.presentFields[:0]
	if errorIndex, err = r.writeObject(r.conversion.root, 0); err != nil {
		return errorIndex, err
	}
	return 0, r.endRecord(start)
}

// findNextToken skips white space, commas and colons.
func (r *rewriter) findNextToken(i int) int {
	for text := r.text; text[i] <= ' ' || text[i] == ',' || text[i] == ':'; {
		i++
	}
	return i
}

func (r *rewriter) writeObject(c *column, start int) (i int, err error) {
	r.out = append(r.out, '{')
	outer, predicted := len(r.presentFields), 0
	for i = r.findNextToken(start + 1); r.text[i] != '}'; i = r.findNextToken(i) {
		if predicted < len(c.keys) && hasPrefix(r.text[i:], c.keys[predicted].quoted) {
			i += len(c.keys[predicted].quoted)
		} else {
			end := findStringEnd(r.text, i)
			index, known := c.byKey[string(r.unquoteString(r.text[i:end]))]
			if !known {
				return i, errFileChanged
			}
			i, predicted = end, index
		}
		field := c.keys[predicted].column
		predicted++
		if i = r.findNextToken(i); field == nil || field.typeSet == value.InJSON && r.text[i] == 'n' && r.file.Format.DeclaresSchema {
			// A load job would store an explicit null in a JSON column as the JSON value null, not as SQL NULL.
			i = findValueEnd(r.text, i)
			continue
		}
		if field.isRequired && field.isMandatory() {
			r.presentFields = append(r.presentFields, field)
		}
		if i, err = r.writeField(field, i); err != nil {
			return i, err
		}
	}
	if err := c.checkMandatoryFields(r.presentFields[outer:]); err != nil {
		return start, err
	}
	r.presentFields = r.presentFields[:outer]
	r.closeContainer('}')
	return i + 1, nil
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// writeField writes a column's name, its value and a comma.
func (r *rewriter) writeField(c *column, i int) (end int, err error) {
	r.out = append(r.out, c.label...)
	switch first := r.text[i]; {
	case first == 'n' && c.isRequired && c.typeSet != value.InJSON:
		return i, c.newMissingValueError()
	case first == 'n':
		r.out, end = append(r.out, "null"...), i+len("null")
	case !c.isRepeated:
		end, err = r.writeValue(c, i)
	case first != '[':
		return i, c.newMismatchError()
	default:
		r.out = append(r.out, '[')
		end, err = r.writeElements(c, i)
		r.closeContainer(']')
	}
	r.out = append(r.out, ',')
	return end, err
}

// writeElements writes the elements of an array, without its brackets.
func (r *rewriter) writeElements(c *column, i int) (_ int, err error) {
	for i = r.findNextToken(i + 1); r.text[i] != ']'; i = r.findNextToken(i) {
		switch {
		case r.text[i] == 'n':
			return i, c.newNullElementError()
		case c.Flatten && r.text[i] == '[' && !r.isTupleArray(c, i):
			i, err = r.writeElements(c, i)
		default:
			i, err = r.writeValue(c, i)
			r.out = append(r.out, ',')
		}
		if err != nil {
			return i, err
		}
	}
	return i + 1, nil
}

// isTupleArray distinguishes the innermost arrays of a tuple column from the enclosing ones.
func (r *rewriter) isTupleArray(c *column, i int) bool {
	first := r.text[r.findNextToken(i+1)]
	return c.Reshape == format.Tuple && first != '[' && first != ']'
}

// writeValue writes one value that is not null, or one element of a REPEATED column.
func (r *rewriter) writeValue(c *column, i int) (end int, err error) {
	switch first := r.text[i]; {
	case c.typeSet == value.InJSON:
		return r.writeCompact(i, true), nil
	case c.typeSet == value.InRecord:
		return r.writeRecordValue(c, i)
	case first == '"':
		end = findStringEnd(r.text, i)
		if c.typeSet == value.InString && c.MaxLength == 0 {
			r.out = append(r.out, r.text[i:end]...)
			return end, nil
		}
		err = r.writeScalar(c, r.unquoteString(r.text[i:end]))
	case first != '{' && first != '[':
		end = findLiteralEnd(r.text, i)
		err = r.writeScalar(c, r.text[i:end])
	case c.typeSet == value.InString || c.typeSet == value.InGeography:
		start := len(r.out)
		end = r.writeCompact(i, false)
		r.scratch, r.out = append(r.scratch[:0], r.out[start:]...), r.out[:start]
		err = r.writeScalar(c, r.scratch)
	default:
		err = c.newMismatchError()
	}
	if err != nil {
		return i, err
	}
	return end, nil
}

func (r *rewriter) writeRecordValue(c *column, i int) (end int, err error) {
	switch first := r.text[i]; {
	case c.Reshape == format.Wrapper:
		r.out = append(r.out, '{')
		end, err = r.writeField(c.fields[0], i)
		r.closeContainer('}')
		return end, err
	case c.Reshape == format.Tuple && first == '[':
		return r.writeTuple(c, i)
	case first == '{':
		return r.writeObject(c, i)
	}
	return i, c.newMismatchError()
}

func (r *rewriter) writeTuple(c *column, start int) (i int, err error) {
	r.out, i = append(r.out, '{'), start+1
	for _, field := range c.fields {
		if i = r.findNextToken(i); r.text[i] == ']' {
			return start, c.newMismatchError()
		}
		if i, err = r.writeField(field, i); err != nil {
			return i, err
		}
	}
	if i = r.findNextToken(i); r.text[i] != ']' {
		return start, c.newMismatchError()
	}
	r.closeContainer('}')
	return i + 1, nil
}

// writeCompact copies any value without its white space. With exact, it puts quotes
// around the numbers that a JSON column would round or reject.
func (r *rewriter) writeCompact(i int, exact bool) int {
	for depth := 0; ; {
		end := i + 1
		switch first := r.text[i]; first {
		case ' ', '\n', '\r', '\t':
			i++
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',', ':':
		case '"':
			end = findStringEnd(r.text, i)
		default:
			if end = findLiteralEnd(r.text, i); exact && first < 'a' && needsQuotesInJSON(r.text[i:end]) {
				r.out, i = appendInQuotes(r.out, r.text[i:end]), end
			}
		}
		r.out, i = append(r.out, r.text[i:end]...), end
		if depth == 0 {
			return end
		}
	}
}

// findValueEnd returns the index after the value that starts at text[i].
func findValueEnd(text []byte, i int) int {
	for depth := 0; ; {
		switch text[i] {
		case '{', '[':
			depth++
			i++
		case '}', ']':
			depth--
			i++
		case ' ', '\n', '\r', '\t', ',', ':':
			i++
		case '"':
			i = findStringEnd(text, i)
		default:
			i = findLiteralEnd(text, i)
		}
		if depth == 0 {
			return i
		}
	}
}

// findStringEnd returns the index after the string that starts at i.
func findStringEnd(text []byte, i int) int {
	for {
		i += 1 + bytes.IndexByte(text[i+1:], '"')
		escapes := 0
		for text[i-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return i + 1
		}
	}
}

// findLiteralEnd returns the index after the number, true, false or null that starts at i.
func findLiteralEnd(text []byte, i int) int {
	// A closing bracket differs from a closing brace in one bit.
	for i < len(text) && text[i] > ' ' && text[i] != ',' && text[i]|0x20 != '}' {
		i++
	}
	return i
}

// unquoteString returns the content of a JSON string. The result is valid until the next call.
func (r *rewriter) unquoteString(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	r.scratch, _ = jsontext.AppendUnquote(r.scratch[:0], quoted)
	return r.scratch
}
