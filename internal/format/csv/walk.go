package csv

import (
	"bytes"
	"slices"
	"unicode/utf8"

	simdutf8 "github.com/segmentio/asm/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
)

// irregularities are the properties of rows that need a load option, or that a load job cannot read. Positions are the first such row.
type irregularities struct {
	// Quoted is set for a quoted cell, and Multiline for a line break in one.
	Quoted, Multiline, HasControlCharacter bool
	// ShortRow has too few cells, and LongRow has extra empty ones.
	ShortRow, LongRow                  profile.Position
	SpaceOutsideQuotes, TextAfterQuote profile.Position
	// BareCR ends in a carriage return without a line feed.
	BareCR profile.Position
	// SkippedRow is neither a record nor an empty line.
	SkippedRow profile.Position
	// EmptyLine is an empty line that is a NULL record, in a table of one column.
	EmptyLine profile.Position
	// PossibleComment is a record that starts with # and is not shaped like the others.
	PossibleComment profile.Position
}

func (q *irregularities) merge(other irregularities) {
	q.Quoted, q.Multiline = q.Quoted || other.Quoted, q.Multiline || other.Multiline
	q.HasControlCharacter = q.HasControlCharacter || other.HasControlCharacter
	for _, pair := range [...][2]*profile.Position{
		{&q.ShortRow, &other.ShortRow}, {&q.LongRow, &other.LongRow}, {&q.SpaceOutsideQuotes, &other.SpaceOutsideQuotes},
		{&q.TextAfterQuote, &other.TextAfterQuote}, {&q.BareCR, &other.BareCR}, {&q.SkippedRow, &other.SkippedRow},
		{&q.EmptyLine, &other.EmptyLine}, {&q.PossibleComment, &other.PossibleComment},
	} {
		*pair[0] = profile.FindEarliest(*pair[0], *pair[1])
	}
}

// batch is consecutive rows with the same number of cells.
type batch struct {
	*chunk.Chunk
	// bounds has the index before each cell, and the index after the last.
	bounds          []int32
	rowCount, width int
	// strict is set when every cell that starts with a quote ends with its closing one.
	strict bool
}

// rawCell returns the cell at an index of bounds, with its quotes.
func (b *batch) rawCell(index int) []byte {
	cell := b.Data[b.bounds[index]+1 : b.bounds[index+1]]
	if n := len(cell); n > 0 && cell[n-1] == '\r' {
		return cell[:n-1]
	}
	return cell
}

// walker finds the records in the chunks of one file, given in reading order.
type walker struct {
	irregularities irregularities
	recordCount    int64

	layout     *fileLayout
	batchBytes int
	// width is the number of cells in a regular row.
	width int
	// mayStartNonRecord is set for the bytes that a skipped row may start with.
	mayStartNonRecord [256]bool
	bounds            []int32
	row               row
	// These are false if the current chunk has no such byte to search for.
	hasQuotes, hasReturns bool
}

// maxExtraCells is the number of empty cells that a regular row may have after the last column.
const maxExtraCells = 64

func newWalker(layout *fileLayout, bounds []int32) walker {
	const bytesPerColumn = 256
	w := walker{layout: layout, width: len(layout.Names), batchBytes: max(batchBytes, bytesPerColumn*len(layout.Names))}
	for _, c := range []byte{layout.Delimiter, layout.Quote, ' ', '\t', '\r', '\n', '#', '-', '+', '=', ':', 0x1A} {
		w.mayStartNonRecord[c] = true
	}
	if layout.CommentPrefix != "" {
		w.mayStartNonRecord[layout.CommentPrefix[0]] = true
	}
	if size := batchCells + len(layout.Names) + maxExtraCells + 2*blockSize; cap(bounds) < size {
		bounds = make([]int32, size)
	}
	w.bounds = bounds
	return w
}

func (w *walker) mayBeNonRecord(line []byte) bool {
	return w.layout.isFiller(line) || w.layout.isComment(line) || bytes.HasPrefix(line, []byte("# "))
}

// walkChunk visits the records of a chunk. It returns the rows that max_bad_records may skip,
// up to maxBadRecords+1 of them, and the first error that it may not.
func (w *walker) walkChunk(c *chunk.Chunk, maxBadRecords int64, visit func(*batch) error) (bad []*chunk.Error, err error) {
	data, invalid := c.Data, findInvalidUTF8(c.Data)
	w.hasQuotes, w.hasReturns = bytes.IndexByte(data, w.layout.Quote) >= 0, bytes.IndexByte(data, '\r') >= 0
	b, r := &batch{Chunk: c}, &w.row
	// After an irregular row, the next is seldom regular.
	for i, isRegular := 0, true; i < len(data) && int64(len(bad)) <= maxBadRecords; {
		b.rowCount = 0
		if isRegular {
			b.rowCount = w.findRegularRows(data[:invalid], i)
		}
		if b.rowCount > 0 {
			b.bounds, b.width, b.strict = w.bounds, w.width, true
			i = int(b.bounds[len(b.bounds)-1]) + 1
		} else {
			start, previousCellCount := i, r.cellCount
			w.layout.readRow(r, data, start, len(w.layout.Names))
			i, isRegular = r.next, r.cellCount == w.width && !r.hasSpaceOutsideQuotes || r.cellCount == 1
			switch {
			case r.err != nil && (invalid >= i || data[invalid] != noQuote):
				return bad, c.ErrorAt(start, r.err)
			case invalid < i:
				return bad, c.ErrorAt(invalid, chunk.ErrEncoding)
			case i-start > chunk.MaxRecordSize:
				return bad, c.ErrorAt(start, chunk.ErrRecordTooLarge)
			case r.overflows && !w.layout.isSkipped(r, data[start:i]):
				bad = append(bad, c.ErrorAt(start, w.layout.newTooManyCellsError(r.cellCount, data[start:i])))
			default:
				i = w.batchIrregularRow(b, start, previousCellCount)
			}
		}
		if b.rowCount == 0 {
			continue
		}
		w.recordCount += int64(b.rowCount)
		if err := visit(b); err != nil {
			return bad, err
		}
	}
	return bad, nil
}

// batchIrregularRow puts w.row into b if it is a record, and returns the offset of the next row to read.
// A run of empty or skipped rows is consumed at once.
func (w *walker) batchIrregularRow(b *batch, start, previousCellCount int) int {
	r, at, line := &w.row, b.LocateLazily(start), b.Data[start:w.row.next]
	if r.endsInBareCR {
		w.irregularities.BareCR.SetOnce(at)
	}
	isEmpty, isSkipped := line[0] == '\n' || line[0] == '\r', w.layout.isSkipped(r, line)
	if !isEmpty && !isSkipped {
		w.recordIrregularities(line, at)
		if r.cellCount == previousCellCount && 1 < r.cellCount && r.cellCount <= len(w.layout.Names)+maxExtraCells {
			// Rows that all lack a cell, or all end in a delimiter, are regular at that width.
			w.width = r.cellCount
		}
		b.bounds, b.rowCount, b.width, b.strict = r.bounds, 1, len(r.bounds)-1, !r.hasSpaceOutsideQuotes && !r.hasTextAfterQuote
		return r.next
	}
	rowCount := 1 + countRepeats(b.Data[start:], len(line))
	if !isSkipped {
		w.irregularities.EmptyLine.SetOnce(at)
		b.bounds, b.rowCount, b.width = r.bounds[:1], rowCount, 0
	} else if !isEmpty {
		w.irregularities.SkippedRow.SetOnce(at)
	}
	return start + rowCount*len(line)
}

// hasControlCharacter reports whether line has a byte below 0x20 other than a tab, a line terminator or the delimiter.
func (d Dialect) hasControlCharacter(line []byte) bool {
	return slices.ContainsFunc(line, func(c byte) bool { return c < ' ' && c != '\t' && !d.endsCell(c) })
}

func findInvalidUTF8(data []byte) int {
	if simdutf8.Valid(data) {
		return len(data)
	}
	for i := 0; ; {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
}

func (w *walker) recordIrregularities(line []byte, at profile.LazyPosition) {
	r, q := &w.row, &w.irregularities
	q.Quoted, q.Multiline = q.Quoted || r.quoted, q.Multiline || r.multiline
	q.HasControlCharacter = q.HasControlCharacter || w.layout.hasControlCharacter(line)
	if r.hasSpaceOutsideQuotes {
		q.SpaceOutsideQuotes.SetOnce(at)
	}
	if line[0] == '#' && (r.cellCount < len(w.layout.Names) || bytes.HasPrefix(line, []byte("# "))) {
		q.PossibleComment.SetOnce(at)
	}
	if r.hasTextAfterQuote {
		q.TextAfterQuote.SetOnce(at)
	}
	if width := len(w.layout.Names); r.cellCount < width {
		q.ShortRow.SetOnce(at)
	} else if r.cellCount > width {
		q.LongRow.SetOnce(at)
	}
}
