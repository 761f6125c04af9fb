package csv

import (
	"bytes"
	"io"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
)

// backslash is the value of Options.Escape for the files of MySQL, Hive and Spark.
const backslash = `\`

// escaping is how a file uses backslash escapes.
type escaping struct {
	// Dialect is that of the file as it is stored.
	Dialect
	// inUnquotedCells is false if a backslash outside quotes is text, as Spark writes it.
	inUnquotedCells bool
}

// outputQuote returns the quote of the unescaped text.
func (e *escaping) outputQuote() byte {
	if e.Quote == noQuote && e.inUnquotedCells {
		return '"'
	}
	return e.Quote
}

// unescaper rewrites backslash escapes as quoting, so that only one grammar is parsed. Line numbers do not change.
//
//	"a \"b\" c\\"   becomes   "a ""b"" c\"
//	a\, b           becomes   "a, b"
type unescaper struct {
	*escaping
	source io.Reader
	input  []byte
	output bytes.Buffer
	err    error

	isInQuotes, followsBackslash bool
	// cell buffers an unquoted cell, which needsQuotes if it has an escape.
	cell        []byte
	needsQuotes bool
}

func newUnescaper(source io.Reader, e *escaping) *unescaper {
	return &unescaper{escaping: e, source: source, input: make([]byte, headSize)}
}

func (u *unescaper) Read(buffer []byte) (int, error) {
	for u.output.Len() == 0 && u.err == nil {
		var n int
		n, u.err = u.source.Read(u.input)
		for _, c := range u.input[:n] {
			u.unescapeByte(c)
		}
		if u.err != nil && u.followsBackslash {
			u.cell = append(u.cell, '\\')
		}
		if u.err != nil || len(u.cell) > chunk.MaxRecordSize {
			u.flushCell()
		}
	}
	if u.output.Len() == 0 {
		return 0, u.err
	}
	return u.output.Read(buffer)
}

func (u *unescaper) unescapeByte(c byte) {
	isEscaped, isBuffered := u.followsBackslash, u.inUnquotedCells && !u.isInQuotes
	u.followsBackslash = false
	switch {
	case !isEscaped && c == '\\' && (u.isInQuotes || u.inUnquotedCells):
		u.followsBackslash = true
	case isEscaped && isBuffered && (u.endsCell(c) || c == '\\' || c == u.Quote):
		u.cell, u.needsQuotes = append(u.cell, c), true
	case isEscaped && isBuffered:
		u.cell = append(u.cell, '\\', c)
	case isEscaped && c == u.Quote:
		u.output.Write([]byte{c, c})
	case isEscaped && c != '\\' && c != '\n':
		u.output.Write([]byte{'\\', c})
	case isBuffered && !u.endsCell(c) && (c != u.Quote || len(u.cell) > 0):
		u.cell, u.needsQuotes = append(u.cell, c), u.needsQuotes || c == u.outputQuote()
	default:
		u.flushCell()
		u.isInQuotes = u.isInQuotes != (c == u.Quote)
		u.output.WriteByte(c)
	}
}

func (u *unescaper) flushCell() {
	if u.needsQuotes {
		quote := []byte{u.outputQuote()}
		u.cell = slices.Concat(quote, bytes.ReplaceAll(u.cell, quote, bytes.Repeat(quote, 2)), quote)
	}
	u.output.Write(u.cell)
	u.cell, u.needsQuotes = u.cell[:0], false
}

// chooseEscaping reads the head with backslash escapes if Options.Escape selects them, or if the rows are consistent only with them.
func (h *head) chooseEscaping(options *Options) *sample {
	best, isConfigured := h.chooseDialect(options), options.Escape == backslash
	if !isConfigured && (options.Escape != "" || bytes.IndexByte(h.data, '\\') < 0) {
		return best
	}
	dialect := best.Dialect
	if isConfigured || bytes.Contains(h.data, []byte{'\\', dialect.Quote}) {
		escaped := h.unescape(&escaping{Dialect: dialect}).chooseDialect(options)
		if isConfigured || escaped.quoteErrorCount == 0 && (best.quoteErrorCount > 0 || escaped.isMoreUniformThan(best)) {
			best, dialect.Delimiter = escaped, escaped.Delimiter
		}
	}
	if best.isRectangular() && (!isConfigured || best.quotedRowCount > 0) {
		return best
	}
	everywhere := &escaping{Dialect: dialect, inUnquotedCells: true}
	dialect.Quote = everywhere.outputQuote()
	if escaped := h.unescape(everywhere).readSample(dialect, options); escaped.isRectangular() || isConfigured && best.quotedRowCount == 0 {
		return escaped
	}
	return best
}

func (h *head) unescape(e *escaping) *head {
	unescaped := *h
	unescaped.escaping = e
	unescaped.data, _ = io.ReadAll(newUnescaper(bytes.NewReader(h.data), e)) // Reading from memory cannot fail.
	return &unescaped
}

// isRectangular reports whether the rows from the first with a delimiter all have the same number of cells.
func (s *sample) isRectangular() bool {
	first := slices.IndexFunc(s.rows, func(r sampleRow) bool { return r.cellCount > 1 })
	return first >= 0 && s.quoteErrorCount == 0 &&
		!slices.ContainsFunc(s.rows[first:], func(r sampleRow) bool { return r.cellCount != s.width })
}
