package rows

import (
	"context"
	"io"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// writeBufferSize is the number of bytes that WriteRows buffers before it writes.
const writeBufferSize = 64 << 10

// An Encoder writes rows in one file format.
type Encoder interface {
	// AppendHeader appends what comes before the first row.
	AppendHeader(out []byte, columns []Column) []byte
	// AppendRow appends one row of the batch and its line end.
	AppendRow(out []byte, batch *Batch, row int) []byte
}

// WriteRows downloads the rows and writes them to out, in complete lines. After each
// page it calls progress with the number of rows in that page.
func (r *Reader) WriteRows(ctx context.Context, out io.Writer, encoder Encoder, progress func(rowCount int64)) error {
	lines := encoder.AppendHeader(nil, r.Columns)
	if _, err := out.Write(lines); err != nil {
		return err
	}
	return r.ForEachBatch(ctx, func(batch *Batch) error {
		for row := 0; row < batch.RowCount(); {
			for lines = lines[:0]; row < batch.RowCount() && len(lines) < writeBufferSize; row++ {
				lines = encoder.AppendRow(lines, batch, row)
			}
			if _, err := out.Write(lines); err != nil {
				return err
			}
		}
		progress(int64(batch.RowCount()))
		return nil
	})
}

// JSONLinesEncoder encodes each row as one JSON object, with STRUCT, ARRAY and JSON values nested in it.
type JSONLinesEncoder struct {
	members []jsonMember
}

// jsonMember has what the encoder needs of one column for each row.
type jsonMember struct {
	key               []byte // `"name":`
	columnType        schema.Type
	isJSON, omitsNull bool
}

// AppendHeader prepares the keys and appends nothing.
func (e *JSONLinesEncoder) AppendHeader(out []byte, columns []Column) []byte {
	e.members = make([]jsonMember, len(columns))
	for i, column := range columns {
		field := &column.field
		isJSON := isNested(field) || isTextJSON(field.Type)
		e.members[i] = jsonMember{append(appendQuoted(nil, field.Name), ':'), field.Type, isJSON, omitsNull(field)}
	}
	return out
}

// AppendRow appends one object.
func (e *JSONLinesEncoder) AppendRow(out []byte, batch *Batch, row int) []byte {
	out = append(out, '{')
	for i := range e.members {
		member := &e.members[i]
		text, ok := batch.Value(row, i)
		if !ok && member.omitsNull {
			continue
		}
		out = append(appendComma(out), member.key...)
		switch {
		case !ok:
			out = append(out, "null"...)
		case member.isJSON:
			out = append(out, text...)
		default:
			out = appendScalarJSON(out, member.columnType, text)
		}
	}
	return append(out, '}', '\n')
}
