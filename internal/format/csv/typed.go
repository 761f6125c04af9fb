package csv

import (
	"bytes"
	"context"
	"io"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// TypedTerminator ends each row of typed CSV. Lines are counted by its CR, so that a line feed in a cell does not shift row numbers.
const TypedTerminator = "\r\n"

// Transcode returns the content of a file as typed CSV: comma-separated rows in which text
// is quoted, and the other cells are JSON numbers, true, false, or ISO 8601 dates and times.
type Transcode func(ctx context.Context, stream *source.Stream) (io.Reader, error)

// NewTypedRun returns the run of a format that stores rows of typed cells. The rules for headers, footers and null
// markers apply. A text cell is parsed only if an override or the base schema gives its column another type.
func NewTypedRun(settings format.Settings, options *Options, transcode Transcode) format.Run {
	typed := *options
	typed.Delimiter, typed.Quote, typed.Escape, typed.DecimalSeparator, typed.transcode = ",", new(`"`), `"`, ".", transcode
	return Format{Options: &typed}.NewRun(settings)
}

// AppendTypedCell appends one cell of typed CSV.
func AppendTypedCell(out, cell []byte, isText bool) []byte {
	if !isText {
		return append(out, cell...)
	}
	out = append(out, '"')
	for i := bytes.IndexByte(cell, '"'); i >= 0; i = bytes.IndexByte(cell, '"') {
		out, cell = append(append(out, cell[:i+1]...), '"'), cell[i+1:]
	}
	return append(append(out, cell...), '"')
}

func (o *Options) isTyped() bool { return o.transcode != nil }

// openContent returns the CSV text of a file.
func (o *Options) openContent(ctx context.Context, stream *source.Stream) (io.Reader, error) {
	if o.isTyped() {
		return o.transcode(ctx, stream)
	}
	return stream, nil
}
