package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
)

// Sniff reads more than headSize bytes, up to maxHeadSize, only while they contain fewer than minSampleRows rows.
const (
	headSize      = 32 << 10
	maxHeadSize   = 8 << 20
	minSampleRows = 20
)

// The delimiters that are detected. Of two that are equally consistent, the first is chosen.
// The rare ones are tried only if no common one is consistent.
const (
	commonDelimiters = "\t;,|\x1f\x01"
	rareDelimiters   = "~^"
	delimiters       = commonDelimiters + rareDelimiters
)

// sniffLayout detects the layout of the file with the given index. The options have been validated.
// The reader that it returns starts at the beginning of the content.
func sniffLayout(content io.Reader, file int, options *Options) (*fileLayout, io.Reader, error) {
	var buffer bytes.Buffer
	for size := headSize; ; size *= 4 {
		_, err := io.CopyN(&buffer, content, int64(size-buffer.Len()))
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, nil, err
		}
		h := &head{data: buffer.Bytes(), isComplete: err != nil, file: file}
		h.detectTerminator()
		if options.isTyped() {
			h.terminator, h.lineEnd = []byte(TypedTerminator), TypedTerminator[0]
		}
		if s := h.chooseEscaping(options); h.isComplete || len(s.rows) >= minSampleRows || size >= maxHeadSize {
			layout, err := s.buildLayout(options)
			return layout, io.MultiReader(&buffer, content), err
		}
	}
}

func (h *head) detectTerminator() {
	h.terminator = []byte("\n")
	if bytes.Contains(h.data, []byte("\r\n")) {
		h.terminator = []byte("\r\n")
	} else if count := bytes.Count(h.data, []byte("\r")); count > 0 && count >= bytes.Count(h.data, []byte("\n")) {
		h.terminator = []byte("\r")
	}
	h.lineEnd = h.terminator[len(h.terminator)-1]
}

// readSeparatorLine returns the delimiter that Excel's "sep=" line declares, and moves h.start past that line.
func (h *head) readSeparatorLine() string {
	line := bytes.TrimPrefix(h.data, []byte(`"`))
	if len(line) <= len("sep=") || !bytes.EqualFold(line[:4], []byte("sep=")) {
		return ""
	}
	delimiter, restOffset := string(line[4:5]), len(h.data)-len(line)+len("sep=;")
	var r row
	Dialect{Delimiter: line[4], Quote: noQuote}.readRow(&r, h.data, 0, 0)
	rest := h.data[restOffset:max(r.next, restOffset)]
	if len(bytes.Trim(rest, "\"\r\n ,"+delimiter)) > 0 || !isSyntaxCharacter(delimiter) || delimiter == `"` {
		return ""
	}
	h.start = r.next
	return delimiter
}

// chooseDialect tries each delimiter that occurs in the head.
func (h *head) chooseDialect(options *Options) *sample {
	if declared := cmp.Or(options.Delimiter, h.readSeparatorLine()); declared != "" {
		return h.chooseQuote(declared[0], options)
	}
	best := h.chooseQuote(',', options)
	for _, delimiter := range []byte(delimiters) {
		isRare := strings.IndexByte(rareDelimiters, delimiter) >= 0
		if delimiter == ',' || isRare && (best.consistentRowCount > 0 || delimiter == best.Quote) || bytes.IndexByte(h.data, delimiter) < 0 {
			continue
		}
		next := h.chooseQuote(delimiter, options)
		if next.consistentRowCount > 0 && next.isBetterThan(best) && (!isRare || next.rows[0].nonEmptyCount > 1) {
			best = next
		}
	}
	if best.isColumnOfDecimals() {
		return h.chooseQuote(';', options)
	}
	return best
}

func (s *sample) isBetterThan(other *sample) bool {
	score := func(s *sample) int { return s.consistentRowCount - s.quoteErrorCount }
	if order := cmp.Or(cmp.Compare(score(s), score(other)), cmp.Compare(other.quoteErrorCount, s.quoteErrorCount)); order != 0 {
		return order > 0
	}
	rank := func(s *sample) int { return strings.IndexByte(delimiters, s.Delimiter) }
	// Splitting at a character inside values, as in "1,5;2,5" or "1,a;b", leaves more untyped text.
	return cmp.Or(cmp.Compare(other.countTextBytes(), s.countTextBytes()), cmp.Compare(rank(other), rank(s))) > 0
}

// countTextBytes returns the size of the sample's untyped cells.
func (s *sample) countTextBytes() (count int) {
	classify := newTabularClassifier(&Options{NullMarkers: []string{}})
	for i := range s.rows {
		for _, cell := range s.splitCells(&s.rows[i].row, s.data) {
			if classify(cell.Text) == tabular.Text {
				count += len(cell.Text) + 1
			}
		}
	}
	return count
}

// isColumnOfDecimals distinguishes one named column of numbers with a decimal comma from two columns under a title.
func (s *sample) isColumnOfDecimals() bool {
	if s.Delimiter != ',' || s.width == 0 || s.rows[0].cellCount > 1 {
		return false
	}
	var c classifier
	return !slices.ContainsFunc(s.rows[1:], func(r sampleRow) bool {
		return c.readNumber(trimSpace(s.data[r.start:r.bounds[len(r.bounds)-1]]), decimalComma).LoadableTypes == 0
	})
}

func (h *head) chooseQuote(delimiter byte, options *Options) *sample {
	readWithQuote := func(quote byte) *sample {
		return h.readSample(Dialect{Delimiter: delimiter, Quote: quote, CommentPrefix: options.CommentPrefix}, options)
	}
	if configured := options.Quote; configured != nil {
		return readWithQuote((*configured + "\xFF")[0])
	}
	double := readWithQuote('"')
	switch {
	case delimiter == '\t' && (double.quoteErrorCount > 0 || slices.ContainsFunc(double.rows, func(r sampleRow) bool { return r.multiline })):
		// Most programs write tab-separated files without quoting.
		if none := readWithQuote(noQuote); none.consistentRowCount >= double.consistentRowCount && none.isUniform() {
			return none
		}
	case double.quotedRowCount == 0 && bytes.IndexByte(h.data, '\'') >= 0:
		// Apostrophes are text, unless the header has them too or the rows are uniform only with them as quotes.
		single := readWithQuote('\'')
		isConsistent := single.quoteErrorCount == 0 && single.consistentRowCount >= double.consistentRowCount && single.quotedRowCount > 0
		if isConsistent && (single.bodyRows()[0].quoted || single.isMoreUniformThan(double)) {
			return single
		}
	}
	return double
}

func (s *sample) buildLayout(options *Options) (*fileLayout, error) {
	l := &fileLayout{
		Dialect: s.Dialect, Options: options, Markers: options.listMarkers(),
		escaping: s.escaping, lineEnd: s.lineEnd, terminator: s.terminator, dataOffset: s.start,
	}
	switch {
	case len(s.rows) == 0 && options.HeaderRow != nil && *options.HeaderRow > 1:
		return nil, fmt.Errorf("csv.header_row is %d, but there is no text from that line on", *options.HeaderRow)
	case len(s.rows) == 0 && !s.isComplete:
		return nil, fmt.Errorf("the first %d MB contain no data row", maxHeadSize>>20)
	case len(s.rows) == 0:
		l.dataOffset = len(s.data)
		return l, nil
	case s.isTruncated:
		errTooLong := fmt.Errorf("the first row is longer than %d MB, so the file is not CSV: set format", maxHeadSize>>20)
		return nil, s.newErrorAt(s.rows[0].start, cmp.Or(s.rows[0].err, errTooLong))
	}
	return l, s.detectHeader(l)
}
