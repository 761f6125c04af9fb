package xlsx

import (
	"bytes"
	"fmt"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/csv"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
)

// transcoder reads a worksheet as the typed CSV of csv.NewTypedRun. Each row of the sheet is one line.
type transcoder struct {
	rows          *sheetReader
	commentPrefix []byte
	// firstColumn and lastColumn bound the values of the first rows. Each line is padded to them, as Excel saves CSV.
	firstColumn, lastColumn int

	output    bytes.Buffer
	lineCount int
	size      int64
	err       error
}

func newTranscoder(book *workbook, sheet worksheet, options *csv.Options) (*transcoder, error) {
	t := &transcoder{commentPrefix: []byte(options.CommentPrefix), firstColumn: maxColumnCount}
	sample, err := book.openSheet(sheet)
	if err != nil {
		return nil, err
	}
	// The transcoder reports an invalid row when it reaches it.
	for count := 0; count < tabular.MaxSampleRows && sample.readRow() == nil; {
		if options.HeaderRow == nil || int64(sample.rowNumber) >= *options.HeaderRow {
			t.firstColumn, t.lastColumn = min(t.firstColumn, sample.cells[0].column), max(t.lastColumn, sample.cells[len(sample.cells)-1].column)
			count++
		}
	}
	t.firstColumn = min(t.firstColumn, t.lastColumn)
	t.rows, err = book.openSheet(sheet)
	return t, err
}

func (t *transcoder) Read(buffer []byte) (int, error) {
	for t.output.Len() < len(buffer) && t.err == nil {
		t.err = t.rows.readRow()
		if t.err != nil {
			break
		}
		line := t.appendRow(t.output.AvailableBuffer())
		t.output.Write(line)
		// Shared strings and padding can make the values far larger than the XML.
		t.size += int64(len(line))
		if t.size > maxSheetSize {
			t.err = fmt.Errorf("sheet %q: the values exceed the limit of %d MB: split the workbook, or export it as CSV", t.rows.sheet.name,
				maxSheetSize>>20)
		}
	}
	if t.output.Len() == 0 {
		return 0, t.err
	}
	return t.output.Read(buffer)
}

func (t *transcoder) appendRow(out []byte) []byte {
	r := t.rows
	for t.lineCount++; t.lineCount < r.rowNumber; t.lineCount++ {
		out = append(out, csv.TypedTerminator...)
	}
	if first := r.cells[0]; len(t.commentPrefix) > 0 && first.isText && bytes.HasPrefix(r.values[first.start:first.end], t.commentPrefix) {
		return append(append(out, t.commentPrefix...), csv.TypedTerminator...)
	}
	column := t.firstColumn
	for _, c := range r.cells {
		// A value to the left of the table is moved behind it, where it makes the row invalid as one to its right does.
		if c.column < t.firstColumn {
			c.column = t.lastColumn + 1
		}
		for c.column = max(c.column, column); column < c.column; column++ {
			out = append(out, ',')
		}
		out, column = append(csv.AppendTypedCell(out, r.values[c.start:c.end], c.isText), ','), column+1
	}
	for ; column <= t.lastColumn; column++ {
		out = append(out, ',')
	}
	return append(out[:len(out)-1], csv.TypedTerminator...)
}
