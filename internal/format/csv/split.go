package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
)

// splitter divides the records of a file into chunks of whole rows.
type splitter struct {
	// footer is known once readChunk has returned io.EOF.
	footer tabular.Footer

	reader *chunk.Reader
	layout *fileLayout
	// preambleSize is the number of bytes that are yet to be skipped.
	preambleSize int
	isAtEnd      bool
	footerErr    error
}

// newSplitter reads the file with the given index from its start, in chunks of about size bytes.
func newSplitter(content io.Reader, layout *fileLayout, file, size int) *splitter {
	if layout.escaping != nil {
		content = newUnescaper(content, layout.escaping)
	}
	reader := chunk.NewReader(newTrailingLineTrimmer(content, layout.terminator), file, size)
	reader.SetLineTerminator(layout.lineEnd)
	return &splitter{reader: reader, layout: layout, preambleSize: layout.dataOffset, isAtEnd: len(layout.Names) == 0}
}

// readChunk fills c, or returns io.EOF.
func (s *splitter) readChunk(c *chunk.Chunk) error {
	if s.isAtEnd {
		return io.EOF
	}
	if s.preambleSize > 0 {
		if err := s.cutChunk(c, s.findPreambleEnd); err != nil {
			return err
		}
		s.preambleSize = 0
	}
	return cmp.Or(s.cutChunk(c, s.findRecordsEnd), s.footerErr)
}

func (s *splitter) findPreambleEnd(c *chunk.Chunk) int {
	if len(c.Data) < s.preambleSize && !c.IsLast {
		return 0
	}
	return min(s.preambleSize, len(c.Data))
}

// findRecordsEnd leaves the rows that could be a footer to the next chunk.
func (s *splitter) findRecordsEnd(c *chunk.Chunk) (end int) {
	if !c.IsLast {
		return s.layout.findTail(c.Data[:s.layout.findLastRowEnd(c.Data)])
	}
	s.isAtEnd = true
	s.footer, end, s.footerErr = s.layout.detectFooter(c)
	return end
}

// cutChunk ends the next chunk at the offset that find returns, which is 0 if it needs more data.
func (s *splitter) cutChunk(c *chunk.Chunk, find func(*chunk.Chunk) int) error {
	err := s.reader.Fill(c)
	for ; err == nil; err = s.reader.Grow(c, 0) {
		if end := find(c); end > 0 || c.IsLast {
			s.reader.Cut(c, end)
			return nil
		}
	}
	if errors.Is(err, chunk.ErrRecordTooLarge) && bytes.IndexByte(c.Data, s.layout.Quote) >= 0 {
		return c.ErrorAt(0, fmt.Errorf("%w; or %w", chunk.ErrRecordTooLarge, errUnclosedQuote))
	}
	return err
}

// findLastRowEnd returns the index after the last complete row of data, which starts at a row.
// It scans backwards only as far as necessary.
func (d Dialect) findLastRowEnd(data []byte) int {
	// These may be the start of a longer line terminator.
	data = bytes.TrimSuffix(bytes.TrimSuffix(data, []byte{'\r'}), []byte{'\r'})
	if bytes.IndexByte(data, d.Quote) < 0 {
		return findLastLineEnd(data)
	}
	if d.CommentPrefix != "" {
		return d.parseToLastRowEnd(data)
	}
	for back := 256; ; back *= 4 {
		from := d.findUnquotedIndex(data, len(data)-back)
		if end := d.findLastRowEndFrom(data, from); end > 0 || from == 0 {
			return end
		}
		back = max(back, len(data)-from)
	}
}

// parseToLastRowEnd parses every row, because a quote in a comment cannot be recognized backwards.
func (d Dialect) parseToLastRowEnd(data []byte) (end int) {
	// The padding byte makes a row that ends with the data differ from one that is incomplete.
	padded := slices.Concat(data, []byte{0})
	for r := new(row); ; end = r.next {
		d.readRow(r, padded, end, 0)
		if r.next == len(padded) {
			return end
		}
	}
}

func findLastLineEnd(data []byte) int {
	end := len(data)
	for end > 0 && data[end-1] != '\n' && data[end-1] != '\r' {
		end--
	}
	return end
}

// findUnquotedIndex returns an index, at most before, that is outside quotes. An odd run of quotes in the middle
// of a cell gives one: whether it closes a quoted cell or is text in an unquoted one, what follows it is outside.
func (d Dialect) findUnquotedIndex(data []byte, before int) int {
	for before > 0 {
		last := bytes.LastIndexByte(data[:before], d.Quote)
		if last < 0 {
			break
		}
		first := last
		for first > 0 && data[first-1] == d.Quote {
			first--
		}
		if (last-first)%2 == 0 && data[last+1] != d.Quote && !d.startsCell(data, first) {
			return last + 1
		}
		before = first
	}
	return 0
}

func (d Dialect) startsCell(data []byte, i int) bool {
	for i > 0 && data[i-1] == ' ' && d.Delimiter != ' ' {
		i--
	}
	return i == 0 || d.endsCell(data[i-1])
}

// findLastRowEndFrom scans from quote to quote, starting at an index i outside quotes.
func (d Dialect) findLastRowEndFrom(data []byte, i int) (end int) {
	for i >= 0 {
		n := bytes.IndexByte(data[i:], d.Quote)
		if n < 0 {
			n = len(data) - i
		}
		if line := findLastLineEnd(data[i : i+n]); line > 0 {
			end = i + line
		}
		i += n
		switch {
		case i == len(data):
			return end
		case d.startsCell(data, i):
			i = d.findClosingQuote(data, i)
		default:
			i++
		}
	}
	return end
}
