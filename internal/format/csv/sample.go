package csv

import (
	"bytes"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// head is the first bytes of a file.
type head struct {
	data []byte
	// isComplete is set if data is the entire file.
	isComplete bool
	file       int
	// start is the offset of the first row, after any "sep=" line.
	start      int
	lineEnd    byte
	terminator []byte
	// escaping is set if data has been unescaped.
	escaping *escaping
}

func (h *head) newErrorAt(offset int, cause error) error {
	line := int64(1 + bytes.Count(h.data[:offset], []byte{h.lineEnd}))
	return &chunk.Error{Position: profile.Position{File: h.file, Line: line, Offset: int64(offset)}, Cause: cause}
}

// sampleRow is a row that is not blank.
type sampleRow struct {
	row
	start int
	// number counts all rows from 1, as a load job does.
	number int
	// extent is the number of cells up to the last non-empty one.
	nonEmptyCount, extent int
	followsBlankRow       bool
}

// sample is the first rows of a file in one dialect.
type sample struct {
	*head
	Dialect
	rows []sampleRow
	// width is the most frequent cell count above 1, and consistentRowCount counts the rows that support the dialect.
	width, consistentRowCount       int
	quoteErrorCount, quotedRowCount int
	isTruncated, hasHorizontalRule  bool
	// hasUnpairedQuote is set if a line above the first row that was not parsed as CSV has an odd number of quotes.
	hasUnpairedQuote bool
}

func (h *head) readSample(d Dialect, options *Options) *sample {
	s := &sample{head: h, Dialect: d, rows: make([]sampleRow, 0, tabular.MaxSampleRows)}
	rowNumber, headerLine, followsBlankRow := min(h.start, 1), int64(0), false
	if options.HeaderRow != nil {
		headerLine = *options.HeaderRow
	}
	var r row
	for i, line := h.start, int64(rowNumber+1); i < len(h.data) && len(s.rows) < tabular.MaxSampleRows; i = r.next {
		rowDialect := d
		if line < headerLine {
			// The lines above the header need not be CSV.
			rowDialect.Quote = noQuote
		} else if line == headerLine {
			rowDialect.CommentPrefix = ""
		}
		rowDialect.readRow(&r, h.data, i, schema.MaxColumns+1)
		isPartial, text := r.next == len(h.data) && !h.isComplete, h.data[i:r.next]
		if isPartial && len(s.rows) > 0 {
			break
		}
		s.isTruncated = isPartial
		rowNumber++
		switch {
		case line < headerLine, r.isComment:
			s.hasUnpairedQuote = s.hasUnpairedQuote || len(s.rows) == 0 && bytes.Count(text, []byte{d.Quote})%2 == 1
		case d.isBlank(text):
			repeatCount := countRepeats(h.data[i:], len(text))
			followsBlankRow, rowNumber, r.next = true, rowNumber+repeatCount, r.next+repeatCount*len(text)
		case d.isHorizontalRule(text) && (r.cellCount > 1 || d.Delimiter == '|'):
			s.hasHorizontalRule = true
		default:
			s.addRow(sampleRow{row: r, start: i, number: rowNumber, followsBlankRow: followsBlankRow})
			followsBlankRow = false
		}
		if line <= headerLine {
			line += int64(bytes.Count(text, []byte{h.lineEnd}))
		}
	}
	s.measureWidth()
	return s
}

func (s *sample) addRow(r sampleRow) {
	r.bounds = slices.Clone(r.bounds)
	for i := range len(r.bounds) - 1 {
		if !s.isBlank(r.rawCell(s.data, i)) {
			r.nonEmptyCount, r.extent = r.nonEmptyCount+1, i+1
		}
	}
	s.quoteErrorCount += boolToInt(r.err != nil || r.hasTextAfterQuote)
	s.quotedRowCount += boolToInt(r.quoted)
	s.rows = append(s.rows, r)
}

// measureWidth counts as consistent the rows with the most frequent cell count or,
// if no row is longer than the first, all rows that contain the delimiter.
func (s *sample) measureWidth() {
	rowCounts, delimitedCount := map[int]int{}, 0
	for _, r := range s.rows {
		if r.cellCount == 1 {
			continue
		}
		rowCounts[r.cellCount]++
		delimitedCount++
		if count := rowCounts[r.cellCount]; count > s.consistentRowCount || count == s.consistentRowCount && r.cellCount > s.width {
			s.width, s.consistentRowCount = r.cellCount, count
		}
	}
	if s.width == 0 {
		return
	}
	switch firstWidth := s.rows[0].cellCount; {
	case firstWidth > 1 && !slices.ContainsFunc(s.rows, func(r sampleRow) bool { return r.extent > firstWidth }):
		s.consistentRowCount = delimitedCount
	case firstWidth == 1 && (s.consistentRowCount < 2 || 2*s.consistentRowCount <= len(s.bodyRows())):
		// One column, in which the character occurs now and then.
		s.consistentRowCount = 0
	}
}

// bodyRows returns the rows from the first that has the most frequent cell count.
func (s *sample) bodyRows() []sampleRow {
	return s.rows[max(slices.IndexFunc(s.rows, func(r sampleRow) bool { return r.cellCount == s.width }), 0):]
}

func (s *sample) isUniform() bool {
	return !slices.ContainsFunc(s.bodyRows(), func(r sampleRow) bool { return r.cellCount != s.width })
}

func (s *sample) isMoreUniformThan(other *sample) bool { return s.isUniform() && !other.isUniform() }
