package rows

import (
	"bytes"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// formulaPattern matches text that a spreadsheet evaluates: a leading =, or a leading +, - or @ that is
// followed by a function call, a pipe (DDE) or a ! (sheet reference). Phone numbers and negative numbers do not match.
var formulaPattern = lazyRegexp(`(?s)^(?:=|[-+@].*(?:[|!]|[\pL_][\pL\pN_.]*\s*\())`)

// CSVEncoder encodes rows as RFC 4180 records below a header. NULL is an empty
// field and the empty string is "", a distinction that encoding/csv cannot write.
type CSVEncoder struct {
	// IsExact disables the escaping of spreadsheet formulas.
	IsExact bool
	// EscapedCount is the number of cells that were prefixed with an apostrophe.
	EscapedCount int64
}

// AppendHeader appends the column names.
func (e *CSVEncoder) AppendHeader(out []byte, columns []Column) []byte {
	for _, column := range columns {
		out = append(appendCSVField(out, e.escapeFormula([]byte(column.Name()))), ',')
	}
	return append(out[:len(out)-1], '\n')
}

// AppendRow appends one record.
func (e *CSVEncoder) AppendRow(out []byte, batch *Batch, row int) []byte {
	for i := range batch.columns {
		if text, ok := batch.Value(row, i); ok {
			if batch.columns[i].field.Type == schema.String {
				text = e.escapeFormula(text)
			}
			out = appendCSVField(out, text)
		} else if len(batch.columns) == 1 {
			// Most readers skip an empty line, which would lose the row.
			out = append(out, `\N`...)
		}
		out = append(out, ',')
	}
	return append(out[:len(out)-1], '\n')
}

// escapeFormula prefixes an apostrophe to a formula. It ignores leading whitespace, which a spreadsheet may trim.
func (e *CSVEncoder) escapeFormula(text []byte) []byte {
	trimmed := bytes.TrimSpace(text)
	if e.IsExact || len(trimmed) == 0 || bytes.IndexByte([]byte("=+-@"), trimmed[0]) < 0 || !formulaPattern().Match(trimmed) {
		return text
	}
	e.EscapedCount++
	return append([]byte{'\''}, text...)
}

func appendCSVField(out, text []byte) []byte {
	// Unquoted, surrounding spaces would be trimmed, and the empty string and \N would be read as NULL.
	if len(text) > 0 && !bytes.ContainsAny(text, "\",\r\n") && len(bytes.TrimSpace(text)) == len(text) && string(text) != `\N` {
		return append(out, text...)
	}
	return value.AppendCSVQuoted(out, text)
}
