package csv

import (
	"bytes"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
)

// Dialect is the grammar by which a file is split into rows and cells.
//
// A row ends at LF, CR, CR LF or CR CR LF. A quote opens a quoted cell only at the
// start of a cell, after optional spaces. Inside, two quotes denote one, and a
// single quote closes the cell. A quote anywhere else is text.
type Dialect struct {
	Delimiter, Quote byte
	// CommentPrefix, unless empty, starts a line in which quotes and delimiters are text.
	CommentPrefix string
}

// The causes of rows that cannot be parsed.
var (
	errUnclosedQuote = diag.Finding{Cause: "a quote opens in this row and is not closed at the end of a cell, so the file may be truncated"}.
				WithRemedy("If quotes are plain text", diag.Option("csv.quote", `""`)).Err()
	errEscapedQuote = diag.Finding{Cause: "a quote inside a quoted cell is escaped with a backslash, which the first rows do not show"}.
			WithRemedy("To read such escapes", diag.Option("csv.escape", `"\\"`)).
			WithRemedy("If quotes are plain text", diag.Option("csv.quote", `""`)).Err()
)

// row is one row, parsed with the full grammar.
type row struct {
	// bounds has the index before each cell, and the index after the last.
	bounds []int32
	// next is the offset of the following row.
	next int
	// cellCount includes the cells beyond the limit, and overflows is set if one of those has content.
	cellCount int
	overflows bool

	// quoted is set for a quoted cell, and multiline for a line break in one.
	quoted, multiline                        bool
	hasSpaceOutsideQuotes, hasTextAfterQuote bool
	endsInBareCR                             bool
	isComment                                bool
	err                                      error
}

func (r *row) rawCell(data []byte, index int) []byte {
	return data[r.bounds[index]+1 : r.bounds[index+1]]
}

func (d Dialect) endsCell(c byte) bool { return c == d.Delimiter || c == '\n' || c == '\r' }

func (d Dialect) skipSpaces(data []byte, i int) int {
	for i < len(data) && data[i] == ' ' && d.Delimiter != ' ' {
		i++
	}
	return i
}

// findClosingQuote returns the index after the quote that closes the one at open, or -1.
func (d Dialect) findClosingQuote(data []byte, open int) int {
	for i := open + 1; ; i++ {
		n := bytes.IndexByte(data[i:], d.Quote)
		if n < 0 {
			return -1
		}
		i += n + 1
		if i == len(data) || data[i] != d.Quote {
			return i
		}
	}
}

// readRow parses the row at data[i] and stores the bounds of up to limit cells. It reuses r.bounds.
func (d Dialect) readRow(r *row, data []byte, i, limit int) {
	*r = row{bounds: append(r.bounds[:0], int32(i-1)), isComment: d.isComment(data[i:])}
	if r.isComment {
		d.Quote = noQuote
	}
	for ; ; i++ {
		start := i
		if open := d.skipSpaces(data, i); open < len(data) && data[open] == d.Quote {
			i = d.readQuoted(r, data, start, open)
		}
		for i < len(data) && !d.endsCell(data[i]) {
			i++
		}
		r.cellCount++
		if r.cellCount <= limit {
			r.bounds = append(r.bounds, int32(i))
		} else if !d.isBlank(data[start:i]) {
			r.overflows = true
		}
		if i == len(data) || data[i] != d.Delimiter {
			break
		}
	}
	r.next = min(i+1, len(data))
	switch rest := data[i:]; {
	case len(rest) == 0 || rest[0] == '\n':
	case bytes.HasPrefix(rest, []byte("\r\n")):
		r.next++
	case bytes.HasPrefix(rest, []byte("\r\r\n")):
		// Python on Windows writes this unless the file is opened with newline="".
		r.next, r.endsInBareCR = r.next+2, true
	default:
		r.endsInBareCR = true
	}
}

func (d Dialect) isComment(line []byte) bool {
	return d.CommentPrefix != "" && bytes.HasPrefix(line, []byte(d.CommentPrefix))
}

// countRepeats returns how many copies of the row data[:length] follow it. It omits the
// last two, which may be the start of a longer line terminator.
func countRepeats(data []byte, length int) int {
	matched := 0
	for _, step := range [...]int{4096, 64, 1} {
		for matched+length+step <= len(data) && bytes.Equal(data[matched:matched+step], data[matched+length:matched+length+step]) {
			matched += step
		}
	}
	return max(matched/length-2, 0)
}

// readQuoted returns the index after the closing quote.
func (d Dialect) readQuoted(r *row, data []byte, start, open int) int {
	end := d.findClosingQuote(data, open)
	if end < 0 {
		r.err = d.diagnoseUnclosedQuote(data[open:])
		return len(data)
	}
	content, after := data[open+1:end-1], d.skipSpaces(data, end)
	multiline := bytes.IndexByte(content, '\n') >= 0 || bytes.IndexByte(content, '\r') >= 0
	switch {
	case after == len(data) || d.endsCell(data[after]):
		r.quoted, r.multiline, r.hasSpaceOutsideQuotes = true, r.multiline || multiline, r.hasSpaceOutsideQuotes || open > start || after > end
	case r.err != nil:
	case bytes.HasSuffix(content, []byte(`\`)):
		r.err = errEscapedQuote
	case multiline || bytes.IndexByte(content, d.Delimiter) >= 0:
		r.err = d.diagnoseUnclosedQuote(content)
	default:
		r.hasTextAfterQuote = true
	}
	return end
}

func (d Dialect) diagnoseUnclosedQuote(cell []byte) error {
	if bytes.Contains(cell, []byte{'\\', d.Quote}) {
		return errEscapedQuote
	}
	return errUnclosedQuote
}

// isBlankByte includes 0x1A, with which DOS ended files.
func isBlankByte(c byte) bool { return c == ' ' || c == '\t' || c == 0x1A }

// isBlank reports whether a cell or a row has no content.
func (d Dialect) isBlank(raw []byte) bool {
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case d.endsCell(c) || isBlankByte(c):
		case c == d.Quote && i+1 < len(raw) && raw[i+1] == c && (i+2 == len(raw) || raw[i+2] != c):
			i++
		default:
			return false
		}
	}
	return true
}

// isHorizontalRule reports whether a row is a separator line, as database clients and Markdown write them.
func (d Dialect) isHorizontalRule(line []byte) bool {
	for _, c := range line {
		if !d.endsCell(c) && c != '-' && c != '+' && c != '=' && c != ':' && c != ' ' {
			return false
		}
	}
	return bytes.Contains(line, []byte("----")) || d.Delimiter == '|' && bytes.Contains(line, []byte("---"))
}

// unquote returns the content of a cell, which may be stored in scratch. A cell with
// text after its closing quote is not quoted, and is returned unchanged.
func (d Dialect) unquote(raw []byte, scratch *[]byte) (text []byte, quoted bool) {
	open := d.skipSpaces(raw, 0)
	if open == len(raw) || raw[open] != d.Quote {
		return raw, false
	}
	end := d.findClosingQuote(raw, open)
	if end < 0 || d.skipSpaces(raw, end) < len(raw) {
		return raw, false
	}
	text = raw[open+1 : end-1]
	i := bytes.IndexByte(text, d.Quote)
	if i < 0 {
		return text, true
	}
	out := (*scratch)[:0]
	for ; i >= 0; i = bytes.IndexByte(text, d.Quote) {
		out, text = append(out, text[:i+1]...), text[i+2:]
	}
	out = append(out, text...)
	*scratch = out
	return out, true
}
