package rows

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// errSchemaMismatch has no details because the errors of a JSON decoder quote values.
var errSchemaMismatch = errors.New("the rows that BigQuery sent do not match their schema")

// pageDecoder decodes pages of BigQuery's REST rows into a Batch. On the wire a row or
// STRUCT is {"f": [cell...]}, an ARRAY is [cell...], a cell is {"v": value},
// and every scalar is a string. A page is known to be valid JSON, so the
// decoder skips commas and colons without checking them.
type pageDecoder struct {
	batch     Batch
	remaining []byte // the unread part of the page
	unquoted  []byte // the latest string that had escapes
	scalar    []byte // the latest nested scalar, in the output format
	err       error
}

// decodePage reads a JSON array of rows. The Batch is valid until the next call.
func (d *pageDecoder) decodePage(page []byte) (*Batch, error) {
	b := &d.batch
	b.text, b.cells = b.text[:0], b.cells[:0]
	d.remaining = page
	d.expectToken('[')
	for d.hasNextElement() {
		d.openObject()
		d.expectToken('[')
		for i := range b.columns {
			d.decodeCell(&b.columns[i].field)
		}
		d.expectToken(']')
		d.expectToken('}')
	}
	d.expectToken(']')
	return b, d.err
}

func (d *pageDecoder) decodeCell(field *schema.Field) {
	b := &d.batch
	c := cell{start: len(b.text)}
	switch {
	case !d.openObject() && !field.IsRepeated():
		c.isNull = true
	case isNested(field):
		b.text = d.appendJSON(b.text, field, field.IsRepeated())
	default:
		b.text = d.appendScalar(b.text, field)
	}
	d.closeCell()
	c.end = len(b.text)
	b.cells = append(b.cells, c)
}

// appendJSON reads the value of an open cell: an ARRAY of field, or one element.
func (d *pageDecoder) appendJSON(out []byte, field *schema.Field, isArray bool) []byte {
	switch {
	case isArray && d.isNull():
		return append(out, "[]"...)
	case d.isNull():
		return append(out, "null"...)
	case isArray:
		d.expectToken('[')
		out = append(out, '[')
		for d.hasNextElement() {
			d.openObject()
			out = d.appendJSON(appendComma(out), field, false)
			d.closeCell()
		}
		d.expectToken(']')
		return append(out, ']')
	case field.Type == schema.Record:
		d.openObject()
		d.expectToken('[')
		out = append(out, '{')
		for i := range field.Fields {
			member := &field.Fields[i]
			if d.openObject() || !omitsNull(member) {
				out = append(appendQuoted(appendComma(out), member.Name), ':')
				out = d.appendJSON(out, member, member.IsRepeated())
			}
			d.closeCell()
		}
		d.expectToken(']')
		d.expectToken('}')
		return append(out, '}')
	}
	d.scalar = d.appendScalar(d.scalar[:0], field)
	return appendScalarJSON(out, field.Type, d.scalar)
}

// appendComma appends a comma unless out ends at the start of an array or object.
func appendComma(out []byte) []byte {
	if last := out[len(out)-1]; last == '[' || last == '{' {
		return out
	}
	return append(out, ',')
}

func (d *pageDecoder) appendScalar(out []byte, field *schema.Field) []byte {
	out, err := appendScalarText(out, field, d.readString())
	if err != nil && d.err == nil {
		d.err = fmt.Errorf("%w, at column %q", errSchemaMismatch, field.Name)
	}
	return out
}

// openObject enters an object of one member and reports whether its value is not null.
func (d *pageDecoder) openObject() bool {
	d.expectToken('{')
	if d.peekToken() == '"' {
		d.remaining = d.remaining[min(len(`"v"`), len(d.remaining)):]
	}
	return !d.isNull()
}

func (d *pageDecoder) isNull() bool {
	next := d.peekToken()
	return next == 'n' || next == '}'
}

// closeCell reads the end of a cell, and skips a null value.
func (d *pageDecoder) closeCell() {
	if d.peekToken() == 'n' {
		d.remaining = bytes.TrimPrefix(d.remaining, []byte("null"))
	}
	d.expectToken('}')
}

// readString reads a string. The result is valid until the next call.
func (d *pageDecoder) readString() []byte {
	d.peekToken()
	quoted := d.remaining
	d.expectToken('"')
	end := bytes.IndexByte(d.remaining, '"')
	if end >= 0 && bytes.IndexByte(d.remaining[:end], '\\') < 0 {
		text := d.remaining[:end]
		d.remaining = d.remaining[end+1:]
		return text
	}
	for end = 1; end < len(quoted) && quoted[end] != '"'; end++ {
		if quoted[end] == '\\' {
			end++
		}
	}
	end = min(end+1, len(quoted))
	var err error
	if d.unquoted, err = jsontext.AppendUnquote(d.unquoted[:0], quoted[:end]); err != nil {
		d.setMismatchError()
	}
	d.remaining = quoted[end:]
	return d.unquoted
}

func (d *pageDecoder) hasNextElement() bool { return d.err == nil && d.peekToken() != ']' }

// peekToken moves to the next token and returns its first byte, or 0 at the end.
func (d *pageDecoder) peekToken() byte {
	for i, c := range d.remaining {
		if c > ' ' && c != ',' && c != ':' {
			d.remaining = d.remaining[i:]
			return c
		}
	}
	return 0
}

func (d *pageDecoder) expectToken(token byte) {
	if d.peekToken() == token {
		d.remaining = d.remaining[1:]
	} else {
		d.setMismatchError()
	}
}

func (d *pageDecoder) setMismatchError() { d.err = cmp.Or(d.err, errSchemaMismatch) }
